"""Prints what Dexhone takes off the real builds, and checks that they still verify and have their seeds."""

import os
import re
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import check
import dex
from builds import Build, Optimizer
from dex import Item
from gains import Ratios, mean, percentages, size_ratios
from mappings import Mapping, split
from measuring import Failure, heading, measure, row

SEED = re.compile(r"(?P<holder>[^:]+)(?:: (?:(?P<type>\S+) )?(?P<name>[^ (]+)(?:\((?P<parameters>.*)\))?)?")
FINDING_IN_METHOD = re.compile(r"(SOFT \S+) \S+ ([^ (]+)\.([^ (.]+)\(.*?\): _ ?(.*)")
# The class that makes an access is another one once code has moved.
REFERRER = re.compile(r"'[^']*' -> | from [\w ]*Reference: \S+")
# Seeds do not tell what their rule allows. A method that R8 has renamed is not called by its name, so
# it may go with its last caller.
UNUSED = "unused, which is no fault"
MOST_SHOWN = 20


class Outcome(NamedTuple):
    ratios: Ratios | None  # None if Dexhone has failed.
    summary: str
    remarks: list[str]

    def is_well(self) -> bool:
        return all(remark.startswith(UNUSED) for remark in self.remarks)

    def shown(self) -> list[str]:
        ordered = sorted(self.remarks, key=lambda remark: remark.startswith(UNUSED))
        more = len(ordered) - MOST_SHOWN
        return ordered[:MOST_SHOWN] + ([f"and {more} more, in remarks.txt under --keep"] if more > 0 else [])


class Survey:
    """What an app has, in the names of the source."""

    def __init__(self, build: Build) -> None:
        self.files, self.mapping = dex.read(build.app), Mapping(build.mapping)
        items = (item for file in self.files.values() for item in dex.definitions(file))
        self.items: dict[Item, set[Item]] = {}  # What stands for each in the dex.
        for item in items:
            for source in self.mapping.sources(item):
                self.items.setdefault(source, set()).add(item)
        # The source methods whose code is somewhere in the app.
        methods = (item for items in self.items.values() for item in items if item.parameters is not None)
        self.code = {origin for item in methods for origin in self.mapping.origins(item.holder, item.name)}
        self.findings = verify(self.files)

    def complaints(self) -> Iterator[tuple[str, str, set[str]]]:
        """Each finding, what it says without its place, and the source methods that have code there."""
        for finding in sorted(self.findings):
            if match := FINDING_IN_METHOD.fullmatch(finding):
                kind, holder, method, message = match.groups()
                yield finding, f"{kind} {REFERRER.sub('', message)}", self.mapping.origins(holder, method)
            else:
                yield finding, finding, set()


def run(optimizer: Optimizer, builds: list[Build], goals: list[str]) -> bool:
    """Returns whether all is well."""
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(builds, pool.map(partial(examine, optimizer, goals), builds), strict=True))

    def cells(build: Build) -> list[str]:
        savings = (percentages(it.ratios) if it.ratios else "failed" for it in results[build])
        return [f"{dex.raw_bytes(dex.read(build.app)):,}", *savings]

    heading(
        "Percent of R8's dex saved, raw / deflated", "Build", "R8's dex bytes", *(f"`{it}`" for it in goals)
    )
    optimized = [build for build in builds if build.is_optimized()]
    for build in optimized:
        row(build.name, *cells(build))
    if optimized:
        # A run that has failed saves nothing.
        columns = zip(
            *([it.ratios or (1.0, 1.0) for it in results[build]] for build in optimized), strict=True
        )
        row("Geometric mean", "", *(percentages(mean(list(column))) for column in columns))
    for build in builds:
        if build not in optimized:
            row(f"{build.name}, with `-dontoptimize`", *cells(build))

    print()
    for build, outcomes in results.items():
        for goal, outcome in zip(goals, outcomes, strict=True):
            verdict = "ok  " if outcome.is_well() else "FAIL"
            print(f"{verdict} {build.name} {goal}: {outcome.summary}", *outcome.shown(), sep="\n       ")
    return all(outcome.is_well() for outcomes in results.values() for outcome in outcomes)


def passes(optimizer: Optimizer, builds: list[Build]) -> None:
    optimized = [build for build in builds if build.is_optimized()]

    def of_build(options: list[str], build: Build) -> Ratios:
        output = optimizer.scratch / build.name
        measure([*optimizer.command(build, "size", output), *options], output)
        return size_ratios(dex.read(build.app), dex.read(Build(output).app))

    def of_all(*options: str) -> Ratios:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return mean(list(pool.map(partial(of_build, list(options)), optimized)))

    listing = subprocess.run([optimizer.dexhone.binary, "passes"], check=True, capture_output=True, text=True)
    whole = of_all()
    heading("Points of the mean that are lost without each pass, under `size`", "Pass", "Raw", "Deflated")
    for name in (line.split()[0] for line in listing.stdout.splitlines()):
        without = of_all(f"--disable={name}")
        row(f"`{name}`", *(f"{100 * (part - best):.2f}" for part, best in zip(without, whole, strict=True)))


def examine(optimizer: Optimizer, goals: list[str], build: Build) -> list[Outcome]:
    before = Survey(build)
    seeds = sorted({seed for seed in read_seeds(build.folder / "seeds.txt") if seed in before.items}, key=str)

    def of_goal(goal: str) -> Outcome:
        try:
            output = optimizer.run(build, goal)
        except Failure as failure:
            return Outcome(None, "Dexhone fails", [str(failure).strip()])
        after = Survey(output)
        new, lost = list(new_findings(before, after)), list(lost_seeds(seeds, before, after))
        summary = (
            f"{len(new)} of {len(after.findings)} findings are new (the input has {len(before.findings)}), "
            f"{len(lost)} of {len(seeds)} seeds are gone or changed"
        )
        remarks = new + lost + ([] if seeds else ["the input has none of its seeds"])
        (output.folder / "remarks.txt").write_text("".join(f"{remark}\n" for remark in remarks))
        return Outcome(size_ratios(before.files, after.files), summary, remarks)

    return list(map(of_goal, goals))


def verify(files: dex.Files) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        # art-verify cannot read a bundle.
        with zipfile.ZipFile(Path(folder) / "app.zip", "w") as archive:
            for number, name in enumerate(sorted(files, key=lambda it: (len(it), it)), 1):
                archive.writestr(f"classes{number if number > 1 else ''}.dex", files[name])
        return check.findings(Path(folder) / "app.zip", is_app=True)


def new_findings(before: Survey, after: Survey) -> Iterator[str]:
    """A finding is old if the input has the same one in code of the same source method."""
    known: dict[str, set[str]] = {}
    for _, complaint, origins in before.complaints():
        known.setdefault(complaint, set()).update(origins)
    for finding, complaint, origins in after.complaints():
        # A helper of Dexhone's has no source.
        is_elsewhere = origins & before.code and not origins & known.get(complaint, set())
        if (
            complaint not in known
            or is_elsewhere
            or not finding.startswith(("SOFT", "UNRESOLVED", "DUPLICATE"))
        ):
            yield finding[:400]


def read_seeds(path: Path) -> Iterator[Item]:
    for line in path.read_text(errors="surrogateescape").splitlines():
        if not (seed := SEED.fullmatch(line)):
            raise ValueError(f"{path} has a line that is no seed: {line}")
        if not seed["name"]:
            yield Item(seed["holder"])
            continue
        # A constructor goes by the name of its class, and neither it nor an initializer has a type.
        name = seed["name"] if seed["type"] or seed["name"] == "<clinit>" else "<init>"
        parameters = None if seed["parameters"] is None else split(seed["parameters"])
        yield Item(seed["holder"], name, seed["type"] or "void", parameters)


def lost_seeds(seeds: list[Item], before: Survey, after: Survey) -> Iterator[str]:
    for seed in seeds:
        old, new = before.items[seed], after.items.get(seed, set())
        if old & new:
            continue
        if new:
            yield f"changed: {seed} was {min(map(str, old))}, and is {min(map(str, new))}"
        elif f"{seed.holder}.{seed.name}" in after.code:
            yield f"inlined: {seed}"
        elif seed.parameters is not None and all(item.name != seed.name for item in old):
            yield f"{UNUSED}: {seed}"
        else:
            yield f"gone: {seed}"
