"""Launches the real builds before and after Dexhone, and compares what they do. See launch/README.md."""

import hashlib
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus
import dex
from builds import Build, Optimizer
from measuring import Failure, change, heading, row

HARNESS = corpus.ROOT / "benches/launch"
HARNESS_BUILD = Path(os.environ.get("LAUNCH_BUILD") or corpus.CACHE / "launch").resolve()
BUNDLETOOL = corpus.CACHE / "bundletool.jar"
COUNTS = {
    "Objects": ("run", "objects"),
    "Their bytes": ("run", "bytes"),
    "Calls": ("run", "calls"),
    "Field accesses": ("run", "fields"),
    "Instructions": ("run", "instructions"),
    "Instructions at start": ("start", "instructions"),
    "Classes loaded at start": ("start", "loaded"),
    "Initializers at start": ("start", "initialized"),
}


def run(optimizer: Optimizer, builds: list[Build], goals: list[str], seeds: list[int], steps: int) -> bool:
    """Prints a line for each pair of launches, and returns whether all are the same."""
    for build in builds:
        if not has_resources(build):
            print(f"{build.name} has no resources, and cannot be launched")
    builds = list(filter(has_resources, builds))
    if not builds:
        return False
    if subprocess.run([HARNESS / "setup"], check=False).returncode != 0:
        sys.exit("the harness cannot be built")
    if any(build.app.suffix == ".aab" for build in builds):
        corpus.fetch(corpus.ROOT / "scripts/tools.tsv", BUNDLETOOL)

    pairs: dict[str, tuple[Path, Path]] = {}

    def of_goal(build: Build, goal: str) -> list[bool]:
        try:
            output = optimizer.run(build, goal)
        except Failure as failure:
            print(f"FAIL {build.name} {goal}: {str(failure).strip()}", flush=True)
            return [False] * len(seeds)
        apk, results = package(build, output, output.folder), []
        for seed in seeds:
            before = launch_input(build, seed, steps, output.folder)
            after = launch(apk, output, seed, steps, output.folder / f"seed-{seed}")
            title = f"{build.name} {goal} seed {seed}"
            results.append(compare(title, before, after))
            if results[-1]:
                pairs[title] = (before, after)
        return results

    def of_build(build: Build) -> list[bool]:
        return [result for goal in goals for result in of_goal(build, goal)]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = [result for part in pool.map(of_build, builds) for result in part]
    heading("What the app's dex executes: change in percent", "Launch", *COUNTS)
    for title, pair in sorted(pairs.items()):
        counts = ([read_count(folder, *key) for folder in pair] for key in COUNTS.values())
        row(title, *(change(after / before) if before else "" for before, after in counts))
    print(f"\n{sum(results)} of {len(results)} launches are the same")
    return all(results)


def read_count(folder: Path, file: str, key: str) -> int:
    return int(dict(line.split() for line in (folder / f"{file}.txt").read_text().splitlines())[key])


def has_resources(build: Build) -> bool:
    return build.app.suffix != ".dex" or (build.folder / "resources.ap_").exists()


def package(source: Build, build: Build, folder: Path) -> Path:
    """An APK with the code of `build`, which is `source` or Dexhone's output for it."""
    if build.app.suffix == ".apk":
        return build.app
    apk = folder / f"{build.name}.apk"
    if build.app.suffix == ".aab":
        apks = apk.with_suffix(".apks")
        command = [
            "java",
            "-XX:TieredStopAtLevel=1",
            "-jar",
            str(BUNDLETOOL),
            "build-apks",
            "--mode=universal",
        ]
        command += [f"--bundle={build.app}", f"--output={apks}", "--overwrite"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"bundletool refuses {build.app}:\n{result.stderr}")
        with zipfile.ZipFile(apks) as archive:
            apk.write_bytes(archive.read("universal.apk"))
        return apk
    shutil.copyfile(source.folder / "resources.ap_", apk)
    files = dex.read(build.app)
    if (source.folder / "java-res.jar").exists():
        with zipfile.ZipFile(source.folder / "java-res.jar") as jar:
            files |= {name: jar.read(name) for name in jar.namelist()}
    with zipfile.ZipFile(apk, "a") as archive:
        for name in sorted(files.keys() - set(archive.namelist())):
            archive.writestr(name, files[name])
    return apk


def launch_input(build: Build, seed: int, steps: int, scratch: Path) -> Path:
    """The transcript is kept for as long as the app and the harness stay the same."""
    version = hashlib.sha256(build.app.read_bytes() + (HARNESS_BUILD / "version").read_bytes()).hexdigest()
    folder = corpus.CACHE / "transcripts" / f"{build.name}-{version[:8]}-seed-{seed}-steps-{steps}"
    if not (folder / "coverage.txt").exists():
        launch(package(build, build, scratch), build, seed, steps, folder)
    return folder


def launch(apk: Path, build: Build, seed: int, steps: int, folder: Path) -> Path:
    # `compare` reports a run that has not finished.
    subprocess.run([HARNESS / "launch", apk, folder, build.mapping, str(seed), str(steps)], check=False)
    return folder


def compare(title: str, before: Path, after: Path) -> bool:
    result = subprocess.run([HARNESS / "compare", before, after], capture_output=True, check=False)
    lines = [f"{'FAIL' if result.returncode else 'same'} {title}: {progress(before)}; then {progress(after)}"]
    if result.returncode:
        lines += [f"in {before} and {after}", *result.stdout.decode(errors="replace").splitlines()]
    print("\n       ".join(lines) + "\n", end="", flush=True)
    return result.returncode == 0


def progress(folder: Path) -> str:
    """An app that crashes at once is also the same before and after, so this says how far it got."""
    if not (folder / "coverage.txt").exists():
        return "no end"
    lines = (folder / "steps.txt").read_text(errors="replace").splitlines()
    steps, crashes = (sum(line.startswith(start) for line in lines) for start in ("== ", "crash "))
    screens = len({line for line in lines if line.startswith("pixels ")})
    return f"{steps} steps, {screens} screens, {crashes} crashes, {(folder / 'coverage.txt').read_text().strip()}"
