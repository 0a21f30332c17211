"""Prints Markdown tables that compare the size of Dexhone's output with that of its input."""

import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dex
from corpus import Case, Dexhone
from measuring import Failure, heading, measure, row, saved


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
