"""Counts the machine instructions that programs take on ART once they are compiled, before and after Dexhone.

Unlike time, the count hardly depends on what else the machine does.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import allocation
from builds import GOALS
from corpus import Case, Dexhone, art_home
from machine_code import tool
from measuring import Failure, heading, measure, row

# ART touches the very end of its stack, which valgrind would not have mapped.
VALGRIND = [
    "valgrind",
    "--tool=cachegrind",
    "--cache-sim=no",
    "--trace-children=yes",
    "--main-stacksize=67108864",
]


def run(dexhone: Dexhone, cases: list[Case], scratch: Path) -> None:
    if not shutil.which("valgrind"):
        sys.exit("valgrind is not installed")
    heading("Instructions, compiled ahead of time, as a share of R8's", "Program", "R8, millions", *GOALS)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case in [it for it in cases if it.expected and it.archive.stem == "r8"]:
            archives = list(pool.map(partial(compiled, dexhone, case, scratch), [None, *GOALS]))
            is_kernels = str(case) == allocation.NAME
            # A kernel is too short for ART's own start to be left in.
            start = count(archives[0], (*case.main, "none"), b"") if is_kernels else 0
            for name, main, expected in runs(case, is_kernels):
                counts = pool.map(partial(count, main=main, expected=expected), archives)
                base, *others = (it - start for it in counts)
                row(name, f"{base / 1e6:,.0f}", *(f"{it / base:.3f}" for it in others))


def runs(case: Case, is_kernels: bool) -> list[tuple[str, tuple[str, ...], bytes]]:
    """The name of each run, its arguments, and what it prints. Each kernel prints one line."""
    expected = case.expected.read_bytes() if case.expected else b""
    if not is_kernels:
        return [(case.name, case.main, expected)]
    lines = {line.split()[0].decode(): line for line in expected.splitlines(keepends=True)}
    return [(name, (*case.main, name), line) for name, line in lines.items()]


def compiled(dexhone: Dexhone, case: Case, scratch: Path, goal: str | None) -> Path:
    """An archive with its machine code beside it. Without a goal, the input."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    archive = folder / case.archive.name
    # Every build is packed by Dexhone, so that ART has the same work to open it.
    command = dexhone.command(case, "closed" if goal else "none", archive)
    try:
        measure([*command, f"--goal={goal or 'size'}"], folder)
    except Failure as failure:
        sys.exit(f"{case}: {failure}")
    case.copy_data(folder)
    (folder / "oat/x86_64").mkdir(parents=True)
    tool(folder, "dex2oat", f"--dex-file={archive}", f"--oat-file=oat/x86_64/{archive.stem}.odex")
    return archive


def count(archive: Path, main: tuple[str, ...], expected: bytes) -> int:
    heap = ["-Xms256m", "-Xmx256m"]  # It keeps the collector quiet.
    command = [*VALGRIND, str(art_home() / "bin/dalvikvm"), *heap, "-cp", str(archive), *main]
    environment = {**os.environ, "ART_MODE": "oat"}
    result = subprocess.run(command, cwd=archive.parent, env=environment, capture_output=True, check=False)
    if result.stdout != expected:
        sys.exit(f"{archive} does not print what it should:\n{result.stderr.decode(errors='replace')}")
    # The launcher's own processes are counted apart, and are the small ones.
    return max(int(it.replace(b",", b"")) for it in re.findall(rb"I\s+refs:\s+([\d,]+)", result.stderr))
