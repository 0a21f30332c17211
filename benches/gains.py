"""Prints what Dexhone takes off programs that R8 has compiled."""

import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dex
from corpus import Case, Dexhone
from measuring import Failure, heading, measure, row, saved

Ratios = tuple[float, float]  # Of the raw and of the deflated size.


def run(dexhone: Dexhone, cases: list[Case], scratch: Path) -> None:
    programs = built_by_r8(cases)
    columns = {
        "No flags": ("default", []),
        "`size`, mapping": ("mapped", ["--goal=size"]),
        "`size`, mapping, rules": ("closed", ["--goal=size"]),
        "`balanced`, mapping, rules": ("closed", []),
    }
    results = [ratios(dexhone, programs, mode, options, scratch) for mode, options in columns.values()]
    heading("Percent of R8's dex saved, raw / deflated", "Program", "R8's dex bytes", *columns)
    for case, *cells in zip(programs, *results, strict=True):
        row(case.name, f"{dex.raw_bytes(dex.read(case.archive)):,}", *map(percentages, cells))
    row("Geometric mean", "", *(percentages(mean(column)) for column in results))


def built_by_r8(cases: list[Case]) -> list[Case]:
    programs = [case for case in cases if case.group == "programs" and case.archive.stem == "r8"]
    if not programs:
        sys.exit("this needs --programs")
    return programs


def ratios(dexhone: Dexhone, cases: list[Case], mode: str, options: list[str], scratch: Path) -> list[Ratios]:
    def of_case(case: Case) -> Ratios:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            output = Path(folder) / "dex"
            try:
                measure([*dexhone.command(case, mode, output), *options], output)
            except Failure as failure:
                sys.exit(f"{case}: {failure}")
            return size_ratios(dex.read(case.archive), dex.read(output))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(of_case, cases))


def size_ratios(before: dex.Files, after: dex.Files) -> Ratios:
    raw = dex.raw_bytes(after) / dex.raw_bytes(before)
    return raw, dex.deflated_bytes(after) / dex.deflated_bytes(before)


def mean(results: list[Ratios]) -> Ratios:
    raw, deflated = (statistics.geometric_mean(column) for column in zip(*results, strict=True))
    return raw, deflated


def percentages(result: Ratios) -> str:
    return " / ".join(map(saved, result))
