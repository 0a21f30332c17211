"""Prints Dexhone's time and memory on the real builds, with all that the Gradle plugin gives it."""

import re
import statistics
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import dex
from builds import Build, Optimizer
from copies import copy_build, pack_copies
from measuring import Cost, heading, measure, row
from speed import cells, compiler, medians

LARGE_BYTES = 1_000_000
# The build that is copied, and that gets more rules.
SPECIMEN = "hydra"
MIN_API = "26"
# The memory that a run on copies may take.
LIMIT_BYTES = 4 * 10**9
# Small apps, as an APK and as a bundle. The second also lends its shell to the large bundle.
SMALL_APK, SMALL_BUNDLE = "jcrguide", "desviae"
# D8 reads dex 039, which some builds have, only from this level on.
D8_MIN_API = "28"
ACTIVITY = re.compile(r"(\S+\.MainActivity) -> ")
RULE_FILES = {
    "300 rules with an annotation": [
        f"-keepclassmembers class * {{ @com.example.Marker{it} <methods>; }}" for it in range(300)
    ],
    "3,000 rules with wildcards": [f"-keep class **.feature{it}.**.*Model* {{ *; }}" for it in range(3000)],
}


def run(optimizer: Optimizer, builds: list[Build], runs: int) -> None:
    large = [it for it in builds if dex.raw_bytes(dex.read(it.app)) > LARGE_BYTES]
    against_d8(optimizer, large, runs)
    by_name = {build.name: build for build in builds}
    for name in sorted(by_name.keys() & {SMALL_APK, SMALL_BUNDLE}):
        commands(optimizer, by_name[name], runs)
    if specimen := by_name.get(SPECIMEN):
        variations(optimizer, specimen, runs)
        copies(optimizer, specimen, runs)
        for shell in (specimen, *(it for it in builds if it.name == SMALL_BUNDLE)):
            commands(optimizer, pack_copies(copy_build(specimen, 10), shell.app), 1)


def as_plugin(optimizer: Optimizer, build: Build, goal: str = "balanced") -> list[str]:
    output = optimizer.scratch / "timed"
    reports = [f"--report={output / name}" for name in ("report.json", "report.html")]
    return [*optimizer.command(build, goal, output), *reports]


def against_d8(optimizer: Optimizer, builds: list[Build], runs: int) -> None:
    output, merged = optimizer.scratch / "timed", optimizer.scratch / "merged.zip"
    title = f"Medians of {runs} runs; in brackets, as a share of D8's merge of the same dex"
    heading(title, "Build", "Goal", "Wall s", "CPU s", "Peak MB")
    for build in builds:
        ours = {goal: as_plugin(optimizer, build, goal) for goal in ("balanced", "size")}
        with zipfile.ZipFile(merged, "w") as archive:
            for name, content in dex.read(build.app).items():
                archive.writestr(Path(name).name, content)
        costs = medians(
            {"D8": [*compiler("D8", output), "--min-api", D8_MIN_API, str(merged)], **ours}, runs, output
        )
        for goal in ours:
            row(build.name, f"`{goal}`", *cells(costs[goal], costs["D8"]))


def variations(optimizer: Optimizer, build: Build, runs: int) -> None:
    output, usual = optimizer.scratch / "timed", as_plugin(optimizer, build)
    all_commands = {
        "As the plugin runs it": usual,
        "One thread": [*usual, "--threads=1"],
        "No reports": optimizer.command(build, "balanced", output),
    }
    for number, (name, rules) in enumerate(RULE_FILES.items()):
        file = optimizer.scratch / f"rules-{number}.pro"
        file.write_text("\n".join(rules))
        all_commands[name] = [*usual, f"--keep-rules={file}"]
    # These differ by less than one run does from the next.
    runs *= 3
    compare(f"{build.name}: medians of {runs} runs", medians(all_commands, runs, output))


def copies(optimizer: Optimizer, build: Build, runs: int) -> None:
    """One copy counts by the mean of ten runs, which meet as much of the machine's noise as ten copies do."""

    def cost(count: int) -> Cost:
        command = [*as_plugin(optimizer, copy_build(build, count)), f"--min-api={MIN_API}"]
        return measure(["prlimit", f"--data={LIMIT_BYTES}", *command], optimizer.scratch / "timed")

    def summary(by: Callable[[Iterable[float]], float], costs: Iterable[Cost]) -> Cost:
        return Cost(*map(by, zip(*costs, strict=True)))

    rounds = [(summary(statistics.mean, [cost(1) for _ in range(10)]), cost(10)) for _ in range(runs)]
    one, ten = (summary(statistics.median, it) for it in zip(*rounds, strict=True))
    title = f"Renamed copies of {build.name}: medians of {runs} runs, and one run of the last"
    compare(title, {"1 of them": one, "10 of them": ten, "20 of them": cost(20)})


def compare(title: str, costs: dict[str, Cost]) -> None:
    heading(f"{title}; in brackets, as a multiple of the first", "Run", "Wall s", "CPU s", "Peak MB")
    first = next(iter(costs.values()))
    for name, cost in costs.items():
        row(name, *cells(cost, None if cost is first else first))


def commands(optimizer: Optimizer, build: Build, runs: int) -> None:
    """Each command of the tool."""
    output, result = optimizer.scratch / "timed", optimizer.run(build, "balanced")
    binary, optimize = str(optimizer.dexhone.binary), optimizer.command(build, "balanced", output)
    inputs = [
        it for it in optimize if it.startswith(("--keep-rules", "--mapping-in", "--lib", "--profile-in"))
    ]
    with build.mapping.open() as lines:
        activity = next(match[1] for line in lines if (match := ACTIVITY.match(line)))
    mappings = [f"--before-mapping={build.mapping}", f"--after-mapping={result.mapping}"]
    all_commands = {
        "`optimize`": as_plugin(optimizer, build),
        "`explain`": [binary, "explain", activity, str(build.app), *inputs],
        "`diff`": [binary, "diff", str(build.app), str(result.app), *mappings],
        "`verify`": [binary, "verify", str(build.app)],
    }
    compare(f"{build.name}, {build.app.name}: medians of {runs} runs", medians(all_commands, runs, output))
