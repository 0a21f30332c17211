"""Measures what the Gradle plugin costs on a warm daemon, beyond the time of the command itself.

It builds samples/gradle with the stand-in for AGP. R8 and all before it are up to date in each
timed build, so the difference between a build with Dexhone and one without is the plugin's.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpus import ROOT
from measuring import heading, row

TARGET_SECONDS = 1.0
# Builds after which the daemon has compiled its own code.
WARM_UPS = 3
OPTIONS_PREFIX = "Dexhone's options: "


def run(dexhone: Path, runs: int) -> None:
    """DEXHONE_JNI names a library to use in place of a release build. It should be built as the command is."""
    if "DEXHONE_JNI" not in os.environ:
        subprocess.run(
            ["cargo", "build", "--release", "--locked", "--package=dexhone-jni"], cwd=ROOT, check=True
        )
        os.environ["DEXHONE_JNI"] = str(ROOT / "target/release/libdexhone_jni.so")
    with tempfile.TemporaryDirectory() as session:
        os.environ["GRADLE_SESSION"] = session
        try:
            without, plugin, command = measure(dexhone, runs, Path(session))
        finally:
            execute(gradle("--stop"))
    overhead = plugin - without - command
    title = f"Wall seconds of the sample's paidRelease on a warm daemon: medians of {runs} runs"
    heading(title, "Build without", "Build with", "The command", "Overhead", f"Under {TARGET_SECONDS} s")
    verdict = "yes" if overhead < TARGET_SECONDS else "no"
    row(*(f"{seconds:.2f}" for seconds in (without, plugin, command, overhead)), verdict)


def measure(dexhone: Path, runs: int, session: Path) -> list[float]:
    """Runs the three in turn, so that a busy machine slows all of them alike."""
    execute([ROOT / "samples/gradle/demo", session / "demo"])
    # The plugin moves R8's outputs, so the two builds would make each other's stale in one folder.
    execute(["cp", "-r", session / "shop", session / "without"])
    stand_in = str(ROOT / "gradle-plugin/src/standIn/init.gradle")
    common = ["--offline", "--init-script", stand_in, "--project-dir"]
    plugin = gradle(*common, session / "shop", "dexhonePaidRelease", "--rerun")
    commands: list[list[str | Path]] = [
        gradle(*common, session / "without", "minifyPaidReleaseWithR8", "-Pdexhone.enabled=false"),
        plugin,
        [dexhone, "optimize", "--config", config_of(execute([*plugin, "--info"]), session)],
    ]
    rounds = [[wall_time(command) for command in commands] for _ in range(WARM_UPS + runs)]
    return [statistics.median(samples) for samples in zip(*rounds[WARM_UPS:], strict=True)]


def config_of(log: str, session: Path) -> Path:
    """The options that the plugin has logged. Their values are TOML as much as JSON."""
    (line,) = (line for line in log.splitlines() if line.startswith(OPTIONS_PREFIX))
    options = json.loads(line.removeprefix(OPTIONS_PREFIX))
    config = session / "dexhone.toml"
    config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items()))
    return config


def gradle(*arguments: str | Path) -> list[str | Path]:
    return ["bash", "-c", '. scripts/gradle.sh && gradle "$@"', "gradle", *arguments]


def wall_time(command: list[str | Path]) -> float:
    start = time.perf_counter()
    execute(command)
    return time.perf_counter() - start


def execute(command: list[str | Path]) -> str:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout
