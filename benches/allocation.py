"""Measures what programs allocate on ART, and how long they run, before and after Dexhone.

The kernels in kernels/ are everyday Kotlin and Java, compiled by R8 in full mode.
"""

import hashlib
import re
import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from corpus import CACHE, ROOT, Case, Dexhone, art_home, fetch, r8_jar
from measuring import heading, row

NAME = "generated/kernels"
SOURCES = ROOT / "benches/kernels"
MIN_API = "26"
STEPS = "100000"
RULES = """-keep class Allocation { public static void main(java.lang.String[]); }
-allowaccessmodification
-dontwarn org.jetbrains.annotations.**
"""
KOTLIN = ["compiler", "stdlib", "reflect", "script-runtime", "trove4j", "annotations"]


class Run(NamedTuple):
    allocated: int
    seconds: float


def run(dexhone: Dexhone, cases: list[Case], runs: int, scratch: Path) -> None:
    """Runs the builds in turn, so that a busy machine slows all of them alike."""
    meter = compiled() / "meter.zip"
    title = f"--goal speed on the host ART's interpreter: medians of {runs} runs, as a share of R8's"
    heading(title, "Program", "Build", "Bytes allocated", "Share", "CPU s", "Share")
    for case in [case for case in cases if case.expected and case.archive.stem == "r8"]:
        builds = {"R8": case.archive, **optimized(dexhone, case, scratch)}
        samples: dict[str, list[Run]] = {name: [] for name in builds}
        for _ in range(runs):
            for name, archive in builds.items():
                samples[name].append(measure(case, archive, meter, scratch))
        medians = {
            name: Run(*map(statistics.median_low, zip(*it, strict=True))) for name, it in samples.items()
        }
        base = medians["R8"]
        for name, it in medians.items():
            bytes_cells = [f"{it.allocated:,}", f"{it.allocated / base.allocated:.3f}"]
            row(case.name, name, *bytes_cells, f"{it.seconds:.2f}", f"{it.seconds / base.seconds:.3f}")


def optimized(dexhone: Dexhone, case: Case, scratch: Path) -> dict[str, Path]:
    inputs = case.archive.parent
    mapped = [f"--mapping-in={inputs}/mapping.txt", f"--mapping-out={scratch}/{case.name}.map"]
    builds = {"open world": [], "rules and mapping": [f"--keep-rules={inputs}/keep.pro", *mapped]}
    outputs = {name: scratch / f"{case.name}-{name.split()[0]}.zip" for name in builds}
    for name, options in builds.items():
        command = [*dexhone.command(case, "default", outputs[name]), "--goal=speed", *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"{case}: {result.stderr}")
    return outputs


def measure(case: Case, archive: Path, meter: Path, scratch: Path) -> Run:
    case.copy_data(scratch)
    command = [str(art_home() / "bin/dalvikvm"), "-cp", f"{meter}:{archive}", "Meter", *case.main]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    allocated = re.search(rb"bytes allocated: (\d+)", result.stderr)
    if not allocated or not case.expected or result.stdout != case.expected.read_bytes():
        sys.exit(f"{archive} does not print what {case} should:\n{result.stderr.decode(errors='replace')}")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(int(allocated[1]), seconds)


def case() -> Case:
    folder = compiled()
    files = (folder / name for name in ("expected.txt", "keep.pro", "mapping.txt"))
    return Case("generated", "kernels", folder / "r8.zip", None, ("Allocation", STEPS), *files)


def compiled() -> Path:
    """Compiles the kernels and the meter, unless the cache has these very sources."""
    sources = sorted(SOURCES.iterdir())
    key = b"".join([RULES.encode(), STEPS.encode(), *(source.read_bytes() for source in sources)])
    folder = CACHE / "generated" / hashlib.sha256(key).hexdigest()[:16]
    if not (folder / "expected.txt").exists():
        (folder / "expected.txt").write_bytes(build(folder))
    return folder


def build(folder: Path) -> bytes:
    """Returns what the kernels print on the JVM."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "keep.pro").write_text(RULES)
    jars = {name: CACHE / f"kotlin/{name}.jar" for name in KOTLIN}
    fetch(ROOT / "scripts/tools.tsv", CACHE / "kotlin")
    library = str(jars["stdlib"])

    def run(*command: str | Path) -> bytes:
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    def java(class_path: list[Path], *arguments: str | Path) -> bytes:
        return run("java", "-XX:TieredStopAtLevel=1", "-cp", ":".join(map(str, class_path)), *arguments)

    kotlinc = ["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect", "-cp", library]
    java(list(jars.values()), *kotlinc, "-d", "classes", SOURCES / "Kernels.kt")
    run("javac", "--release", "11", "-cp", f"classes:{library}", "-d", "classes", SOURCES / "Allocation.java")
    run("javac", "--release", "11", "-d", ".", SOURCES / "Meter.java")
    run("jar", "cfM", "classes.jar", "-C", "classes", ".")
    common = [
        "--min-api",
        MIN_API,
        "--lib",
        str(Path(shutil.which("javac") or "javac").resolve().parent.parent),
    ]
    files = ["--pg-conf", "keep.pro", "--pg-map-output", "mapping.txt", "--output", "r8.zip", "classes.jar"]
    java([r8_jar()], "com.android.tools.r8.R8", *common, *files, library)
    java([r8_jar()], "com.android.tools.r8.D8", *common, "--output", "meter.zip", "Meter.class")
    return java([folder / "classes.jar", jars["stdlib"]], "Allocation", STEPS)
