"""Checks Dexhone's output on the corpus, with dexdump and ART as the judges."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import dex
from corpus import Case, Dexhone, art_home

MOST_LEFT_ALONE = 0.001  # The share of methods that may be skipped or reverted.
DEFAULT_MODES = ["none", "default", "forced"]
TIMEOUT_SECONDS = 600
COUNTS = ("total", "changed", "skipped", "reverted")


@dataclass
class Outcome:
    mode: str
    methods: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def run(dexhone: Dexhone, cases: list[Case], modes: list[str], scratch: Path) -> bool:
    """Prints each fault, then totals by group and mode. Returns whether all is well."""
    if not shutil.which("dexdump"):
        sys.exit("dexdump is not installed: run scripts/setup")

    def check_case(case: Case) -> list[Outcome]:
        known = findings(case.archive, case.group == "apps")
        outcomes = [check(dexhone, case, mode, known, scratch / f"{case}-{mode}") for mode in modes]
        for outcome in outcomes:
            # The run-tests are many, so they speak up only with something to say.
            left_alone = outcome.methods["skipped"] + outcome.methods["reverted"]
            if outcome.faults or left_alone or case.group != "art-tests":
                verdict = "FAIL" if outcome.faults else "ok  "
                lines = [f"{verdict} {case} {outcome.mode}: {describe(outcome.methods)}", *outcome.faults]
                print("\n       ".join(lines) + "\n", end="", flush=True)
        return outcomes

    largest_first = sorted(cases, key=lambda case: -case.archive.stat().st_size)
    groups: dict[str, list[Outcome]] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case, outcomes in zip(largest_first, pool.map(check_case, largest_first), strict=True):
            for outcome in outcomes:
                groups.setdefault(f"{case.group} {outcome.mode}", []).append(outcome)

    print()
    failed = 0
    for name, outcomes in sorted(groups.items()):
        good = sum(not outcome.faults for outcome in outcomes)
        methods = sum((outcome.methods for outcome in outcomes), Counter[str]())
        print(f"{name}: {good} of {len(outcomes)} pass; {describe(methods)}")
        failed += len(outcomes) - good
    print(f"{len(cases) * len(modes) - failed} passed, {failed} failed")
    return failed == 0


def check(dexhone: Dexhone, case: Case, mode: str, known: set[str], folder: Path) -> Outcome:
    outcome = Outcome(mode)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # Some run-tests open their own archive by name.
    output, serial, report = folder / case.archive.name, folder / "one-thread.zip", folder / "report.json"
    for command in (
        [*dexhone.command(case, mode, output), "--threads", "2", "--report", str(report)],
        [*dexhone.command(case, mode, serial), "--threads", "1"],
    ):
        status, text = execute(command, folder)
        if status != 0:
            outcome.faults.append(f"exit status {status}: {' '.join(command)}\n{text[-1000:]}")
            return outcome

    methods = json.loads(report.read_text())["methods"]
    outcome.methods.update({key: methods[key] for key in COUNTS})
    # One method is more than that share of a run-test, and some hold broken code on purpose.
    if (
        case.group != "art-tests"
        and methods["skipped"] + methods["reverted"] > MOST_LEFT_ALONE * methods["total"]
    ):
        outcome.faults.append(f"over {MOST_LEFT_ALONE:.1%} of the methods are skipped or reverted")
    if output.read_bytes() != serial.read_bytes():
        outcome.faults.append("1 and 2 threads give different bytes")
    may_grow = mode == "forced" or "--goal=speed" in dexhone.options
    outcome.faults += file_faults(dex.read(case.archive), dex.read(output), mode, may_grow, folder)
    if new := sorted(findings(output, case.group == "apps") - known):
        outcome.faults += [f"art-verify has {len(new)} new findings", *(line[:400] for line in new[:5])]
    outcome.faults += behaviour_faults(case, output)
    return outcome


def file_faults(
    before: dex.Files, after: dex.Files, mode: str, may_grow: bool, folder: Path
) -> Iterator[str]:
    if mode != "closed" and before.keys() != after.keys():
        yield f"the dex files were {sorted(before)}, and are {sorted(after)}"
        return
    for name, data in after.items():
        (folder / name).write_bytes(data)
        status, text = execute(["dexdump", "-c", name], folder)
        if status != 0:
            yield f"dexdump -c refuses {name}: {text.strip()[-400:]}"
        if not may_grow and mode != "closed" and len(data) > len(before[name]):
            yield f"{name} grows from {len(before[name])} to {len(data)} bytes"
    if mode != "none" and not may_grow:
        for kind, size in (("raw", dex.raw_bytes), ("deflated", dex.deflated_bytes)):
            if (growth := size(after) - size(before)) > 0:
                yield f"the {kind} dex grows by {growth} bytes"


def findings(archive: Path, is_app: bool) -> set[str]:
    """The lines of art-verify, without the addresses, registers and paths that may change."""
    options = ["--android"] if is_app else []
    status, text = execute([str(art_home() / "bin/art-verify"), *options, archive.name], archive.parent)
    lines = text.splitlines()
    if status not in (0, 1) or not any(line.startswith("SUMMARY") for line in lines):
        return {f"art-verify ends with status {status} on {archive}: {text[-300:]}"}
    incidental = r"\[0x[0-9A-Fa-f]+\]|\bv\d+\b|Allocation PC: \d+"
    return {re.sub(incidental, "_", line) for line in lines if not line.startswith("SUMMARY")}


def behaviour_faults(case: Case, output: Path) -> Iterator[str]:
    if not case.expected:
        return
    case.copy_data(output.parent)
    status, text = execute([str(art_home() / "bin/dalvikvm"), "-cp", output.name, *case.main], output.parent)
    expected = case.expected.read_bytes().decode(errors="backslashreplace")
    for number, (want, got) in enumerate(zip_longest(expected.split("\n"), text.split("\n")), 1):
        if want != got:
            yield f"line {number} of what it prints is {got!r:.300}, not {want!r:.300}"
            break
    if status != 0:
        yield f"dalvikvm ends with status {status}"


def execute(command: list[str], folder: Path) -> tuple[int | None, str]:
    """Returns the exit status, which is None after a time-out, and both output streams as one."""
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, "ART_LOG": "f", "DEX_LOCATION": "."},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None, f"no end after {TIMEOUT_SECONDS} seconds"
    return result.returncode, result.stdout.decode(errors="backslashreplace")


def describe(methods: Counter[str]) -> str:
    return "methods " + ", ".join(f"{methods[key]} {key}" for key in COUNTS)
