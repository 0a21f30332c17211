"""Runs the JUnit suites of third-party libraries on ART, before and after Dexhone.

A library, its tests and JUnit are compiled into one app by D8. A test counts if it passes before. The
builds and their results are kept, so a second run costs only Dexhone's time and ART's on its outputs.
"""

import hashlib
import json
import re
import subprocess
import sys
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import dex
from check import execute, findings
from corpus import CACHE, ROOT, Case, Dexhone, art_home, fetch, library_options, r8_jar, selected
from measuring import heading, row, saved

SOURCES = ROOT / "benches/suites"
JARS = CACHE / "suites"
MIN_API = 26
# A name, the mode and the goal. The closed world also writes a mapping.
BUILDS = [
    ("open", "default", "balanced"),
    ("closed, size", "closed", "size"),
    ("closed, speed", "closed", "speed"),
]


@dataclass(frozen=True)
class Suite:
    name: str
    needs: tuple[str, ...] = ()
    left_out: str = "$^"  # Test classes that take too long on an interpreter, or depend on timing or chance.

    def jars(self) -> list[Path]:
        names = (f"{self.name}-tests", self.name, *self.needs, "junit", "hamcrest")
        return [JARS / f"{name}.jar" for name in names]


SUITES = [
    Suite("cli"),
    Suite("codec", ("lang",), r"\.bm\.|DigestUtils|MessageDigestAlgorithms|PureJavaCrc32"),
    Suite("collections", (), r"\.(bidimap|trie|sequence)\.|MapUtils|TreeList|(LRU|Reference.*|Sorted)Map"),
    Suite("lang", (), r"\.(time|concurrent)\.|Concurrency|Random|Thread|StringEscape|ExtendedMessage"),
]


def run(dexhone: Dexhone, select: str, scratch: Path) -> bool:
    """Returns whether every test that passed before passes in every build."""
    suites = {case_of(suite): suite for suite in SUITES}
    heading(
        "Tests that pass on ART", "Suite", "Build", "Before", "After", "Methods changed", "% of dex saved"
    )
    faults = []
    for case in selected(list(suites), select, JARS):
        suite = suites[case]
        before = baseline(suite, case)
        known = rejections(case.archive)
        for name, mode, goal in BUILDS:
            output, report = scratch / f"{case.name}-{mode}-{goal}.zip", scratch / "report.json"
            options = [f"--goal={goal}", f"--report={report}", *library_options()]
            if mode == "closed":
                options += [f"--keep-rules={it}" for it in SOURCES.glob(f"{suite.name}.pro")]
            status, text = execute([*dexhone.command(case, mode, output), *options], scratch)
            if status != 0:
                sys.exit(f"{case}: {text}")
            results = test(suite, output, scratch)
            lost = before - passed(results)
            outcomes = dict(line.split("\t", 1) for line in results if not line.endswith("\tpassed"))
            problems = [f"{it}: {outcomes.get(it, 'did not run'):.300}" for it in lost]
            problems += sorted(rejections(output) - known)
            faults += [f"{case} {name}: {problem}" for problem in problems]
            methods = json.loads(report.read_text())["methods"]
            share = dex.raw_bytes(dex.read(output)) / dex.raw_bytes(dex.read(case.archive))
            counts = (before.total(), before.total() - lost.total(), methods["changed"])
            row(suite.name, name, *(f"{count:,}" for count in counts), saved(share))
    print("", *faults, sep="\n")
    return not faults


def case_of(suite: Suite) -> Case:
    recipe = b"".join((SOURCES / name).read_bytes() for name in ("jars.tsv", "SuiteRunner.java"))
    folder = JARS / hashlib.sha256(recipe + repr((suite.needs, MIN_API)).encode()).hexdigest()[:16]
    return Case("suites", suite.name, folder / f"{suite.name}.zip", rules=SOURCES / "common.pro")


def baseline(suite: Suite, case: Case) -> Counter[str]:
    """Builds the suite and runs it, unless that has been done."""
    for jar in suite.jars():
        fetch(SOURCES / "jars.tsv", jar)
    folder = case.archive.parent
    if not case.archive.exists():
        javac = ["javac", "--release", "8", "-cp", str(JARS / "junit.jar"), "-d", str(folder)]
        subprocess.run([*javac, str(SOURCES / "SuiteRunner.java")], check=True)
        d8 = ["java", "-XX:TieredStopAtLevel=1", "-cp", str(r8_jar()), "com.android.tools.r8.D8", "--release"]
        inputs = [*suite.jars(), *folder.glob("SuiteRunner*.class")]
        subprocess.run([*d8, "--min-api", str(MIN_API), "--output", case.archive, *inputs], check=True)
    results = folder / f"{suite.name}-{hashlib.sha256(suite.left_out.encode()).hexdigest()[:8]}.txt"
    if not results.exists():
        results.write_text("\n".join(test(suite, case.archive, folder)))
    if not (tests := passed(results.read_text().split("\n"))):
        sys.exit(f"{case}: no test passes; see {results}")
    return tests


def test(suite: Suite, archive: Path, folder: Path) -> list[str]:
    """The runner's lines. The jars follow on the class path for their resources."""
    with zipfile.ZipFile(suite.jars()[0]) as jar:
        names = [
            it.removesuffix(".class").replace("/", ".") for it in jar.namelist() if it.endswith("Test.class")
        ]
    wanted = [it for it in sorted(names) if not re.search(rf"\$|\.Abstract|{suite.left_out}", it)]
    (folder / "classes.txt").write_text("\n".join(wanted))
    class_path = ":".join(map(str, [archive, *suite.jars()]))
    command = [str(art_home() / "bin/dalvikvm"), "-Xmx512m", "-cp", class_path, "SuiteRunner", "classes.txt"]
    status, text = execute(command, folder)
    if status != 0:
        sys.exit(f"{archive}: dalvikvm ends with status {status}\n{text[-1000:]}")
    return [line for line in text.split("\n") if "\t" in line]


def passed(results: list[str]) -> Counter[str]:
    """Several tests may have one name."""
    return Counter(line.removesuffix("\tpassed") for line in results if line.endswith("\tpassed"))


def rejections(archive: Path) -> set[str]:
    return {line for line in findings(archive, is_app=False) if not line.startswith(("SOFT", "UNRESOLVED"))}
