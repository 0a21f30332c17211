"""Measures Dexhone inside Gradle and Bazel, on a warm daemon or server, beside the command alone.

Each gets R8's files of a real build. All that comes before Dexhone is up to date in each timed build,
so the difference between a build that runs it and one that does not is Dexhone's.
"""

import hashlib
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import dex
from builds import Build
from copies import copy_build
from corpus import CACHE, ROOT
from measuring import Cost, heading, measure, row

SMALL, LARGE, COPIES = "jcrguide", "hydra", 10
MIN_API = 28
# Builds after which the daemon has compiled its own code.
WARM_UPS = 2
POLL_SECONDS = 0.01
OPTIONS_PREFIX = "Dexhone's options: "
R8_FILES = ("mapping.txt", "configuration.txt", "aapt_rules.txt", "seeds.txt", "baseline-prof.txt")
BAZEL_TARGET = f"""load("@dexhone//:defs.bzl", "dexhone_optimize")

dexhone_optimize(
    name = "optimized",
    src = "dex.zip",
    keep_rules = ["configuration.txt", "aapt_rules.txt"],
    libs = ["android.jar", "java-base.jar"],
    mapping = "mapping.txt",
    min_api = {MIN_API},
    profile = "baseline-prof.txt",
    seeds = "seeds.txt",
)
"""

Command = list[str | Path]


class Case(NamedTuple):
    without: Command
    """A build in which Dexhone has nothing to do."""
    with_dexhone: Command
    alone: list[str]
    """The `dexhone` command that does the same."""


def run_gradle(dexhone: Path, builds: list[Build], runs: int, scratch: Path) -> None:
    """DEXHONE_JNI names a library to use in place of a release build. It should be built as the command is."""
    if "DEXHONE_JNI" not in os.environ:
        execute(["cargo", "build", "--release", "--locked", "--package=dexhone-jni"])
        os.environ["DEXHONE_JNI"] = str(ROOT / "target/release/libdexhone_jni.so")
    os.environ["GRADLE_SESSION"] = str(scratch)
    try:
        execute([ROOT / "samples/gradle/demo", scratch / "demo"])
        table("Gradle", builds, lambda build: gradle_case(dexhone, build, scratch), runs, scratch)
    finally:
        execute(gradle("--stop"))


def gradle_case(dexhone: Path, build: Build, scratch: Path) -> Case:
    folder = scratch / build.name
    (folder / "dex").mkdir(parents=True)
    files = {Path(name).name: content for name, content in dex.read(build.app).items()}
    for name, content in files.items():
        (folder / "dex" / name).write_bytes(content)
    checksums = [{"checksum": hashlib.sha256(it).hexdigest(), "startup": False} for it in files.values()]
    (folder / "r8.json").write_text(json.dumps({"dexFiles": checksums}))
    link_r8_files(build, folder)

    def command(project: str, *arguments: str) -> Command:
        # The plugin moves R8's outputs, so the two builds would make each other's stale in one folder.
        script = shutil.copytree(ROOT / "samples/gradle", folder / project) / "app/build.gradle.kts"
        script.write_text(script.read_text().split("\ndexhone {")[0])
        scripts = (ROOT / "gradle-plugin/src/standIn/init.gradle", ROOT / "benches/real-build.gradle")
        flags = [f"--init-script={it}" for it in scripts] + ["--offline", f"-PrealBuild={folder}"]
        return gradle(*flags, "--project-dir", folder / project, *arguments)

    plugin = command("with", "dexhonePaidRelease", "--rerun")
    without = command("without", "minifyPaidReleaseWithR8", "-Pdexhone.enabled=false")
    config = config_of(execute([*plugin, "--info"]), folder)
    return Case(without, plugin, [str(dexhone), "optimize", f"--config={config}"])


def config_of(log: str, folder: Path) -> Path:
    """The options that the plugin has logged. Their values are TOML as much as JSON."""
    (line,) = (line for line in log.splitlines() if line.startswith(OPTIONS_PREFIX))
    options = json.loads(line.removeprefix(OPTIONS_PREFIX))
    config = folder / "dexhone.toml"
    config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items()))
    return config


def gradle(*arguments: str | Path) -> Command:
    return ["bash", "-c", '. scripts/gradle.sh && gradle "$@"', "gradle", *arguments]


def run_bazel(dexhone: Path, builds: list[Build], runs: int, scratch: Path) -> None:
    execute([ROOT / "tests/bazel/setup"])
    os.environ.update(DEXHONE=str(dexhone), BAZEL_STATE=str(scratch / "state"))
    workspace = scratch / "workspace"
    workspace.mkdir()
    shutil.copy(ROOT / "samples/bazel/MODULE.bazel", workspace)
    try:
        table("Bazel", builds, lambda build: bazel_case(dexhone, build, workspace), runs, scratch)
    finally:
        execute(bazel(workspace, "shutdown"))


def bazel_case(dexhone: Path, build: Build, workspace: Path) -> Case:
    package, output = workspace / build.name, workspace.parent / "timed"
    package.mkdir()
    (package / "BUILD.bazel").write_text(BAZEL_TARGET)
    link_r8_files(build, package)
    with zipfile.ZipFile(package / "dex.zip", "w") as archive:
        for name, content in dex.read(build.app).items():
            archive.writestr(Path(name).name, content)
    for jar in ("android.jar", "java-base.jar"):
        (package / jar).symlink_to(CACHE / jar)

    command = bazel(workspace, "build", "--disk_cache=", f"//{build.name}:optimized")
    result = workspace.parent / "state/bazel-bin" / build.name / "optimized.zip"
    inputs = {
        "keep-rules": ["configuration.txt", "aapt_rules.txt"],
        "lib": ["android.jar", "java-base.jar"],
        "mapping-in": ["mapping.txt"],
        "profile-in": ["baseline-prof.txt"],
    }
    outputs = {
        "output": ["dex.zip"],
        "mapping-out": ["mapping.txt"],
        "profile-out": ["profile.txt"],
        "report": ["report.json", "report.html"],
    }
    alone = [str(dexhone), "optimize", str(package / "dex.zip"), "--hermetic", f"--min-api={MIN_API}"]
    for folder, flags in ((package, inputs), (output, outputs)):
        alone += [f"--{flag}={folder / name}" for flag, names in flags.items() for name in names]
    # Bazel runs an action again if its output is gone.
    return Case(command, ["bash", "-c", f'rm -f {shlex.quote(str(result))} && "$@"', "-", *command], alone)


def bazel(workspace: Path, *arguments: str) -> Command:
    return ["env", "--chdir", workspace, ROOT / "tests/bazel/offline", *arguments]


def link_r8_files(build: Build, folder: Path) -> None:
    for name in R8_FILES:
        (folder / name).symlink_to(build.folder / name)


def table(tool: str, builds: list[Build], case_of: Callable[[Build], Case], runs: int, scratch: Path) -> None:
    by_name = {build.name: build for build in builds}
    title = f"{tool}: medians of {runs} runs. The peak is that of the process that Dexhone runs in"
    heading(title, "Input", "Build without, s", "Build with, s", "Peak MB", "Command, s", "Its peak MB")
    for build in (by_name[SMALL], by_name[LARGE], copy_build(by_name[LARGE], COPIES)):
        case = case_of(build)
        peak = max(peak_megabytes(case.with_dexhone) for _ in range(WARM_UPS))
        execute(case.without)
        # The three take turns, so that a busy machine slows all of them alike.
        rounds = [
            (wall_time(case.without), wall_time(case.with_dexhone), *measure(case.alone, scratch / "timed"))
            for _ in range(runs)
        ]
        without, with_dexhone, *alone = map(statistics.median, zip(*rounds, strict=True))
        cost = Cost(*alone)
        figures = f"{without:.2f} {with_dexhone:.2f} {peak:.0f} {cost.wall:.2f} {cost.megabytes:.0f}"
        row(build.name, *figures.split())


def peak_megabytes(command: Command) -> float:
    """The process is the daemon's child, not ours, so this watches for it while the build runs."""
    kilobytes = 0
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as build:
        while build.poll() is None:
            kilobytes = max([kilobytes, *map(peak_of_dexhone, Path("/proc").glob("[0-9]*"))])
            time.sleep(POLL_SECONDS)
    if build.returncode != 0 or kilobytes == 0:
        sys.exit(f"Dexhone did not run in {shlex.join(map(str, command))}:\n{execute(command)}")
    return kilobytes * 1024 / 1e6


def peak_of_dexhone(process: Path) -> int:
    """In kB. 0 for another process, and for one that has ended."""
    with suppress(OSError):
        arguments = (process / "cmdline").read_text().split("\0")
        if arguments[1:2] == ["optimize"] or "dev.dexhone.gradle.Worker" in arguments:
            lines = (process / "status").read_text().splitlines()
            return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))
    return 0


def wall_time(command: Command) -> float:
    start = time.perf_counter()
    execute(command)
    return time.perf_counter() - start


def execute(command: Command) -> str:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout
