"""Prints Dexhone's time and memory: beside D8's and R8's, and as threads and input grow."""

import os
import shlex
import shutil
import statistics
import sys
from dataclasses import replace
from pathlib import Path

from copies import copy_dex
from corpus import CACHE, Case, Dexhone, r8_jar
from measuring import Cost, Failure, heading, measure, row

COPIES = 10
PROJECTED_CORES = 16
PROGRAMS_MIN_API = 26


def against_d8(dexhone: Dexhone, cases: list[Case], runs: int, scratch: Path) -> None:
    apps = [case for case in cases if case.group == "apps"]
    if not apps:
        return
    output = scratch / "timed"
    title = f"Medians of {runs} runs on {os.cpu_count()} cores; in brackets, as a share of D8's"
    heading(title, "App", "Command", "Wall s", "CPU s", "Peak MB")
    for case in apps:
        commands = {
            "D8 merge": [*compiler("D8", output), *case.min_api_options(), str(case.archive)],
            "`--only none`": dexhone.command(case, "none", output),
            "default": dexhone.command(case, "default", output),
            "`--goal size`": [*dexhone.command(case, "default", output), "--goal=size"],
        }
        try:
            measure(commands["D8 merge"], output)
        except Failure as failure:
            # D8 refuses to merge an app that holds its desugared library.
            row(case.name, "D8 merge", f"refused: {str(failure).splitlines()[0][:60]}", "", "")
            del commands["D8 merge"]
        costs = medians(commands, runs, output)
        for name, cost in costs.items():
            row(case.name, name, *cells(cost, None if name == "D8 merge" else costs.get("D8 merge")))


def against_r8(dexhone: Dexhone, cases: list[Case], runs: int, scratch: Path) -> None:
    programs = [case for case in cases if case.mapping and case.archive.with_name("jars").is_dir()]
    if not programs:
        sys.exit("this needs --programs, with R8's inputs in NAME/jars")
    output = scratch / "timed"
    jdk = Path(shutil.which("java") or sys.exit("java is not installed")).resolve().parent.parent
    heading(f"CPU seconds: medians of {runs} runs", "Program", "R8", "Dexhone, rules and mapping", "Percent")
    for case in programs:
        r8 = [*compiler("R8", output), "--min-api", str(PROGRAMS_MIN_API), "--lib", str(jdk)]
        r8 += ["--pg-conf", str(case.rules), "--pg-map-output", str(scratch / "r8-mapping.txt")]
        r8 += map(str, sorted(case.archive.parent.glob("jars/*.jar")))
        commands = {"R8": r8, "Dexhone": dexhone.command(case, "closed", output)}
        theirs, ours = (cost.cpu for cost in medians(commands, runs, output).values())
        row(case.name, f"{theirs:.1f}", f"{ours:.2f}", f"{100 * ours / theirs:.1f}")


def scaling(dexhone: Dexhone, cases: list[Case], runs: int, scratch: Path) -> None:
    output = scratch / "timed"
    for case in (case for case in cases if case.group == "apps"):
        command = dexhone.command(case, "default", output)
        many = dexhone.command(replace(case, archive=copies_of(case)), "default", output)
        other = dexhone.command(case, "default", scratch / "other")
        commands = {
            "One thread": [*command, "--threads=1"],
            "Two threads": [*command, "--threads=2"],
            "Two runs at once, one thread each": at_once([*command, "--threads=1"], [*other, "--threads=1"]),
            f"{COPIES} copies, two threads": [*many, "--threads=2"],
        }
        costs = medians(commands, runs, output)
        one, two, pair, _ = costs.values()
        title = f"{case.name}: medians of {runs} runs; in brackets, as a multiple of two threads"
        heading(title, "Run", "Wall s", "CPU s", "Peak MB")
        for name, cost in costs.items():
            row(name, *cells(cost, None if cost is two else two))
        # Two virtual cores may be halves of one, and then no program runs twice as fast on them.
        print(f"\nTwo threads are {one.wall / two.wall:.2f} times as fast as one.", end=" ")
        print(f"Runs that share nothing get {2 * one.wall / pair.wall:.2f} out of this machine.")
        # While one of two cores is idle, the other does work that more cores could not share.
        serial = (2 * two.wall - two.cpu) / two.cpu
        projected = 1 / (serial + (1 - serial) / PROJECTED_CORES)
        print(f"Serial share {serial:.1%}. By Amdahl's law, {PROJECTED_CORES} cores would be", end=" ")
        print(f"{projected:.1f} times as fast as one, and take {one.wall / projected:.1f} s.")


def at_once(first: list[str], second: list[str]) -> list[str]:
    return ["sh", "-c", f"{shlex.join(first)} & {shlex.join(second)} && wait $!"]


def copies_of(case: Case) -> Path:
    """The app's dex several times over, each copy in packages of its own."""
    folder = CACHE / "copies" / f"{case.name}-{COPIES}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        copy_dex(case.archive, COPIES, partial)
        partial.rename(folder)
    return folder


def compiler(name: str, output: Path) -> list[str]:
    return [
        "java",
        "-cp",
        str(r8_jar()),
        f"com.android.tools.r8.{name}",
        "--release",
        "--output",
        str(output),
    ]


def medians(commands: dict[str, list[str]], runs: int, output: Path) -> dict[str, Cost]:
    """Runs the commands in turn, so that a busy machine slows all of them alike."""
    try:
        rounds = [[measure(command, output) for command in commands.values()] for _ in range(runs)]
    except Failure as failure:
        sys.exit(str(failure))
    return {
        name: Cost(*map(statistics.median, zip(*costs, strict=True)))
        for name, costs in zip(commands, zip(*rounds, strict=True), strict=True)
    }


def cells(cost: Cost, base: Cost | None) -> list[str]:
    figures = [f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}"]
    if base is None:
        return figures
    return [
        f"{figure} ({ours / theirs:.2f})" for figure, ours, theirs in zip(figures, cost, base, strict=True)
    ]
