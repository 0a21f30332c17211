"""The inputs and tools of the benchmarks."""

import csv
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"
LOWEST_MIN_API = 21
# "mapped" writes a mapping, and "closed" also reads the keep rules, where the input has any.
MODES = {"none": ["--only", "none"], "default": [], "forced": ["--force-codegen"], "mapped": [], "closed": []}


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    archive: Path
    min_api: int | None = None  # None leaves it to the dex marker.
    main: tuple[str, ...] = ()  # The class to run, and its arguments.
    expected: Path | None = None
    rules: Path | None = None
    mapping: Path | None = None

    def __str__(self) -> str:
        return f"{self.group}/{self.name}"

    def copy_data(self, folder: Path) -> None:
        """Copies the files that the program's arguments name to where it is to run."""
        for argument in self.main[1:]:
            if (data := self.archive.parent / argument).is_file():
                shutil.copy(data, folder)

    def min_api_options(self) -> list[str]:
        return ["--min-api", str(self.min_api)] if self.min_api else []


@dataclass(frozen=True)
class Dexhone:
    binary: Path
    options: list[str]

    def command(self, case: Case, mode: str, output: Path) -> list[str]:
        files = [str(self.binary), "optimize", str(case.archive), "-o", str(output)]
        if mode in ("mapped", "closed"):
            files.append(f"--mapping-out={output}.mapping.txt")
            files += [f"--mapping-in={case.mapping}"] if case.mapping else []
        if mode == "closed" and case.rules:
            files.append(f"--keep-rules={case.rules}")
        return [*files, *case.min_api_options(), *MODES[mode], *self.options]


def apps(folder: Path, select: str) -> list[Case]:
    listing = ROOT / "benches/apps.tsv"
    cases = []
    with listing.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            archive = folder.resolve() / row["file"]
            cases.append(Case("apps", archive.stem, archive, max(int(row["min_sdk"]), LOWEST_MIN_API)))
    cases = selected(cases, select, folder)
    for case in cases:
        fetch(listing, case.archive)
    return cases


def programs(folder: Path, select: str) -> list[Case]:
    cases = []
    for archive in sorted(folder.resolve().glob("*/[dr]8.zip")):
        program = archive.parent
        main = tuple((program / "args").read_text().split())
        name, expected = f"{program.name}-{archive.stem}", program / "expected.txt"
        mapping = program / "mapping.txt" if archive.stem == "r8" else None
        cases.append(Case("programs", name, archive, None, main, expected, program / "keep.pro", mapping))
    return selected(cases, select, folder)


def art_tests(folder: Path, select: str) -> list[Case]:
    jars = sorted(folder.resolve().glob("*.jar"))
    cases = [Case("art-tests", jar.stem, jar, None, ("Main",), jar.with_suffix(".expected")) for jar in jars]
    return selected(cases, select, folder)


def selected(cases: list[Case], select: str, folder: Path) -> list[Case]:
    if not cases:
        sys.exit(f"{folder} holds no inputs; --help shows the layout")
    return [case for case in cases if re.search(select, str(case))]


def r8_jar() -> Path:
    if override := os.environ.get("R8_JAR"):
        return Path(override).resolve()
    fetch(ROOT / "scripts/tools.tsv", CACHE / "r8.jar")
    return CACHE / "r8.jar"


def art_home() -> Path:
    home = Path(os.environ.get("ART_HOME") or CACHE / "art-host").resolve()
    if not (home / "bin/dalvikvm").exists():
        sys.exit(f"{home} holds no host ART: run scripts/setup, or set ART_HOME")
    return home


def library_options() -> list[str]:
    return [f"--lib={art_home()}/framework/{name}.jar" for name in ("core", "android-api")]


def fetch(listing: Path, file: Path) -> None:
    command = [sys.executable, str(ROOT / "scripts/fetch.py"), str(listing), str(file.parent), file.name]
    if subprocess.run(command, check=False).returncode != 0:
        sys.exit(1)
