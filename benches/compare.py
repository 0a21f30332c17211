"""Prints Markdown tables that compare Dexhone with D8 and R8."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import dex
from corpus import Case, Dexhone, r8_jar


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


class Failure(Exception):
    """A command's output, when its exit status is not 0."""


def speed(dexhone: Dexhone, cases: list[Case], runs: int, scratch: Path) -> None:
    """Runs the commands in turn, so that a busy machine slows all of them alike."""
    apps = [case for case in cases if case.group == "apps"]
    if not apps:
        return
    output = scratch / "timed"
    d8 = ["java", "-cp", str(r8_jar()), "com.android.tools.r8.D8", "--release", "--output", str(output)]
    title = f"Medians of {runs} runs on {os.cpu_count()} cores; in brackets, D8's cost as a multiple"
    heading(title, "App", "Command", "Wall s", "CPU s", "Peak MB")
    for case in apps:
        commands = {
            "D8 merge": [*d8, *case.min_api_options(), str(case.archive)],
            "--only none": dexhone.command(case, "none", output),
            "default": dexhone.command(case, "default", output),
        }
        samples: dict[str, list[Cost]] = {name: [] for name in commands}
        for _ in range(runs):
            for name, command in list(commands.items()):
                try:
                    samples[name].append(measure(command, output))
                except Failure as failure:
                    if name != "D8 merge":
                        sys.exit(f"{case}: {failure}")
                    # D8 refuses to merge an app that holds its desugared library.
                    row(case.name, name, f"refused: {str(failure).splitlines()[0][:60]}", "", "")
                    del commands[name], samples[name]
        medians = {
            name: Cost(*map(statistics.median, zip(*costs, strict=True))) for name, costs in samples.items()
        }
        for name, cost in medians.items():
            cells = [f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}"]
            if name != "D8 merge" and (base := medians.get("D8 merge")):
                cells = [f"{cell} ({b / c:.1f}x)" for cell, b, c in zip(cells, base, cost, strict=True)]
            row(case.name, name, *cells)


def size(dexhone: Dexhone, cases: list[Case], scratch: Path) -> None:
    def cells(case: Case) -> list[str]:
        before = dex.read(case.archive)
        raw, deflated = dex.raw_bytes(before), dex.deflated_bytes(before)
        result = [case.name, f"{raw:,} / {deflated:,}"]
        for mode in ("none", "default"):
            after = optimize(dexhone, case, mode, scratch)
            result.append(
                f"{saved(dex.raw_bytes(after) / raw)} / {saved(dex.deflated_bytes(after) / deflated)}"
            )
        return result

    heading(
        "Dex bytes, raw / deflated by zlib at level 9", "Input", "Before", "% saved, --only none", "% saved"
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(cells, [case for case in cases if case.group != "art-tests"]):
            row(*result)


def code_size(dexhone: Dexhone, cases: list[Case], scratch: Path) -> None:
    built_by_r8 = [case for case in cases if case.group == "programs" and case.archive.stem == "r8"]
    if not built_by_r8:
        print("\nComparing the code generator with R8's needs --programs.")
        return
    heading("Bytes of code items", "Program", "R8", "--force-codegen", "% saved")
    ratios = []
    for case in built_by_r8:
        before = dex.code_bytes(dex.read(case.archive))
        after = dex.code_bytes(optimize(dexhone, case, "forced", scratch))
        ratios.append(after / before)
        row(case.name, f"{before:,}", f"{after:,}", saved(after / before))
    row("Geometric mean", "", "", saved(statistics.geometric_mean(ratios)))


def optimize(dexhone: Dexhone, case: Case, mode: str, scratch: Path) -> dex.Files:
    output = scratch / f"{case.name}-{mode}"
    try:
        measure(dexhone.command(case, mode, output), output)
    except Failure as failure:
        sys.exit(f"{case}: {failure}")
    return dex.read(output)


def measure(command: list[str], output: Path) -> Cost:
    """Runs a command that writes into the directory `output`, which starts empty."""
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            raise Failure(log.read() or f"exit status {process.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def saved(ratio: float) -> str:
    return f"{100 * (1 - ratio):.2f}"


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
