"""Counts the machine instructions that programs take on ART, before and after Dexhone.

Unlike time, the count hardly depends on what else the machine does.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import Case, Dexhone, art_home
from gains import built_by_r8
from measuring import Failure, heading, measure, row

MODES = {"No flags": "default", "Mapping and rules": "closed"}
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
    programs = built_by_r8(cases)
    heading(
        "Instructions on the host ART's interpreter, as a share of R8's", "Program", "R8, millions", *MODES
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            [pool.submit(count, dexhone, it, mode, scratch) for mode in (None, *MODES.values())]
            for it in programs
        ]
        for case, futures in zip(programs, jobs, strict=True):
            base, *counts = (future.result() for future in futures)
            row(case.name, f"{base / 1e6:,.0f}", *(f"{it / base:.3f}" for it in counts))


def count(dexhone: Dexhone, case: Case, mode: str | None, scratch: Path) -> int:
    """Without a mode, of the input."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    archive = folder / case.archive.name
    try:
        # Every build is packed by Dexhone, so that ART has the same work to open it.
        measure(dexhone.command(case, mode or "none", archive), folder)
    except Failure as failure:
        sys.exit(f"{case}: {failure}")
    case.copy_data(folder)
    command = [*VALGRIND, str(art_home() / "bin/dalvikvm"), "-cp", archive.name, *case.main]
    result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if not case.expected or result.stdout != case.expected.read_bytes():
        sys.exit(f"{archive} does not print what {case} should:\n{result.stderr.decode(errors='replace')}")
    # The launcher's own processes are counted apart, and are the small ones.
    return max(int(it.replace(b",", b"")) for it in re.findall(rb"I\s+refs:\s+([\d,]+)", result.stderr))
