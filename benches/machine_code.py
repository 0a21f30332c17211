"""Compiles the real builds as a device does when it installs them, before and after Dexhone."""

import os
import statistics
import struct
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dex
from builds import Build, Optimizer
from corpus import art_home
from measuring import change, heading, row

PROFILE = "baseline-prof.txt"


def run(optimizer: Optimizer, builds: list[Build], goals: list[str]) -> None:
    builds = [build for build in builds if (build.folder / PROFILE).exists() and build.is_optimized()]

    def sizes(build: Build) -> list[int]:
        return [compiled_bytes(it) for it in (build, *(optimizer.run(build, goal) for goal in goals))]

    heading("Machine code by the baseline profile, x86_64: change in percent", "Build", "R8, kB", *goals)
    ratios = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for build, (before, *after) in zip(builds, pool.map(sizes, builds), strict=True):
            ratios.append([size / before for size in after])
            row(build.name, f"{before / 1e3:,.0f}", *map(change, ratios[-1]))
    row("Mean", "", *(change(statistics.geometric_mean(column)) for column in zip(*ratios, strict=True)))


def compiled_bytes(build: Build) -> int:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with zipfile.ZipFile(folder / "app.apk", "w") as archive:
            for name, content in dex.read(build.app).items():
                archive.writestr(Path(name).name, content)
        profile = [f"--create-profile-from={build.folder / PROFILE}", "--reference-profile-file=app.prof"]
        tool(folder, "profman", *profile, "--apk=app.apk", "--dex-location=app.apk")
        files = [f"--dex-file={folder}/app.apk", "--dex-location=app.apk", "--oat-file=app.odex"]
        by_profile = ["--compiler-filter=speed-profile", "--profile-file=app.prof"]
        tool(folder, "dex2oat", "--android", *files, *by_profile)
        return text_bytes((folder / "app.odex").read_bytes())


def tool(folder: Path, name: str, *arguments: str) -> None:
    command = [str(art_home() / "bin" / name), *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{name} has failed:\n{result.stderr.decode(errors='replace')}")


def text_bytes(elf: bytes) -> int:
    """The size of the executable sections of a 64-bit ELF file."""
    executable = 4
    table, entry_size, count = struct.unpack_from("<Q10xHH", elf, 0x28)
    sections = (struct.unpack_from("<8xQ16xQ", elf, table + index * entry_size) for index in range(count))
    return sum(size for flags, size in sections if flags & executable)
