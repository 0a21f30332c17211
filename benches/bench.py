#!/usr/bin/env python3
"""Measures and checks Dexhone on real apps, which it fetches by pinned commit or hash into .cache."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import allocation
import build_tools
import builds
import check
import compare
import corpus
import gains
import instructions
import launches
import machine_code
import release_speed
import releases
import screens
import speed
import stress
import suites


def main() -> None:
    arguments = parse_arguments()
    if not arguments.dexhone:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=corpus.ROOT, check=True)
    binary = (arguments.dexhone or corpus.ROOT / "target/release/dexhone").resolve()
    if not binary.is_file():
        sys.exit(f"{binary} does not exist")
    dexhone = corpus.Dexhone(binary, arguments.option + (corpus.library_options() if arguments.lib else []))

    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        if own_inputs := {"stress": stress.run, "suites": suites.run}.get(arguments.command):
            sys.exit(0 if own_inputs(dexhone, arguments.select, scratch) else 1)
        if tool := {"gradle": build_tools.run_gradle, "bazel": build_tools.run_bazel}.get(arguments.command):
            wanted = f"{build_tools.SMALL}|{build_tools.LARGE}"
            found = builds.find(corpus.ROOT / "benches/builds.tsv", arguments.builds, wanted)
            tool(binary, found, arguments.runs, scratch)
            return
        if arguments.command in ("all", "builds", "passes", "launch", "machine-code", "release-speed"):
            is_well = run_builds(dexhone, arguments, scratch)
            if arguments.command != "all" or not is_well:
                sys.exit(0 if is_well else 1)
        cases = find_cases(arguments)
        if arguments.command == "check":
            sys.exit(0 if check.run(dexhone, cases, arguments.mode or check.DEFAULT_MODES, scratch) else 1)
        if arguments.command == "allocation":
            allocation.run(dexhone, cases, arguments.runs, scratch)
        if arguments.command == "instructions":
            instructions.run(dexhone, cases, scratch)
        if arguments.command == "gains":
            gains.run(dexhone, cases, scratch)
        if arguments.command in ("all", "speed"):
            speed.against_d8(dexhone, cases, arguments.runs, scratch)
        if arguments.command == "r8":
            speed.against_r8(dexhone, cases, arguments.runs, scratch)
        if arguments.command == "scaling":
            speed.scaling(dexhone, cases, arguments.runs, scratch)
        if arguments.command in ("all", "size"):
            compare.size(dexhone, cases, scratch)
        if arguments.command in ("all", "code-size"):
            compare.code_size(dexhone, cases, scratch)


def run_builds(dexhone: corpus.Dexhone, arguments: argparse.Namespace, scratch: Path) -> bool:
    listing = "held-out.tsv" if arguments.held_out else "builds.tsv"
    found = builds.find(corpus.ROOT / "benches" / listing, arguments.builds, arguments.select)
    if not found and arguments.command == "all":
        return True  # Its other inputs may still match.
    if not found:
        sys.exit("--select matches no build")
    optimizer = builds.Optimizer(dexhone, arguments.evidence, scratch / "builds")
    if arguments.command == "launch":
        return launches.run(
            optimizer, found, arguments.goal or ["size"], arguments.seed or [1], arguments.steps
        )
    if arguments.command == "machine-code":
        machine_code.run(optimizer, found, arguments.goal or builds.GOALS)
        return True
    if arguments.command == "passes":
        releases.passes(optimizer, found)
        return True
    if arguments.command == "release-speed":
        release_speed.run(optimizer, found, arguments.runs)
        return True
    return releases.run(optimizer, found, arguments.goal or builds.GOALS)


def find_cases(arguments: argparse.Namespace) -> list[corpus.Case]:
    cases = corpus.apps(arguments.apps, arguments.select)
    if arguments.programs:
        cases += corpus.programs(arguments.programs, arguments.select)
    if arguments.art_tests:
        cases += corpus.art_tests(arguments.art_tests, arguments.select)
    if re.search(arguments.select, screens.NAME):
        cases.append(screens.case())
    if re.search(arguments.select, allocation.NAME):
        cases.append(allocation.case())
    if not cases:
        sys.exit("--select matches nothing")
    return cases


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "command",
        nargs="?",
        default="all",
        choices=[
            "all",
            "builds",
            "launch",
            "machine-code",
            "release-speed",
            "speed",
            "r8",
            "scaling",
            "gradle",
            "bazel",
            "size",
            "code-size",
            "gains",
            "passes",
            "instructions",
            "allocation",
            "check",
            "suites",
            "stress",
        ],
        help="builds: bytes saved on real release builds, and whether they verify and have their seeds. "
        "launch: whether they behave the same on Robolectric, and what they execute. machine-code: what "
        "dex2oat makes of them by their profiles. passes: what each pass earns on them. release-speed: time and "
        "memory on them, as the plugin runs, and with copies, rule files and the other commands. speed: time and memory against D8's merge. size: dex bytes saved. code-size: the code "
        "generator against R8's, on --programs. all (the default): builds and those three. r8: CPU time against "
        "R8's, on --programs. scaling: time and memory on more threads, and on ten copies of an app. gradle, bazel: "
        "time and memory inside those, beside the command's. gains: bytes saved after R8, "
        "by goal and with rules. instructions: how many the kernels and --programs "
        "run once they are compiled, by valgrind. allocation: bytes allocated and time "
        "on ART, of generated/kernels and --programs. check: correctness, by ART. suites: the JUnit tests of "
        "four libraries on ART, before and after. stress: time on very long, deep and nested code",
    )
    add(
        "--dexhone",
        metavar="FILE",
        type=Path,
        default=os.environ.get("DEXHONE_BINARY") or None,
        help="the binary (default: $DEXHONE_BINARY, or else build one for release)",
    )
    add(
        "--builds",
        metavar="DIR",
        type=Path,
        default=corpus.CACHE / "builds",
        help="holds NAME/FILE for each line of builds.tsv; what is missing is fetched",
    )
    add("--held-out", action="store_true", help="take the builds of held-out.tsv, which guide no change")
    add("--apps", metavar="DIR", type=Path, default=corpus.CACHE / "apps", help="where the apps are kept")
    add(
        "--programs",
        metavar="DIR",
        type=Path,
        help="holds NAME/{d8.zip,r8.zip,args,expected.txt,keep.pro,mapping.txt}, and for r8 NAME/jars/*.jar",
    )
    add("--art-tests", metavar="DIR", type=Path, help="holds NAME.jar and NAME.expected")
    add(
        "--select",
        metavar="REGEX",
        default="",
        help="search in names such as builds/hydra, apps/apidemos, programs/rhino-r8, generated/screens and art-tests/015-switch",
    )
    add("--mode", action="append", choices=corpus.MODES, help="check only this mode (repeatable)")
    add(
        "--goal",
        action="append",
        choices=builds.GOALS,
        help="for builds and machine-code (default: all), and launch (default: size); repeatable",
    )
    add(
        "--evidence",
        choices=builds.EVIDENCE,
        default="seeds",
        help="what builds and launch give Dexhone: all rules and seeds.txt (the default), all rules, aapt_rules.txt alone, or no rules",
    )
    add(
        "--seed",
        metavar="N",
        action="append",
        type=int,
        help="of the taps in launch (default: 1); repeatable",
    )
    add("--steps", metavar="N", type=int, default=60, help="taps in each launch (default: 60)")
    add("--lib", action="store_true", help="give Dexhone the host ART's libraries")
    add("--option", action="append", default=[], help="pass to Dexhone, as in --option=--check-passes")
    add("--runs", metavar="N", type=int, default=3, help="timed runs of each command (default: 3)")
    add("--keep", metavar="DIR", type=Path, help="leave the outputs here")
    return parser.parse_args()


if __name__ == "__main__":
    main()
