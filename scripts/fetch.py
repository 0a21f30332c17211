#!/usr/bin/env python3
"""Takes files out of PyPI, npm and Maven packages, and checks their hashes. Runs no code of theirs.

LIST has tab-separated columns: file, registry, package, version, part and sha256. The part is a
path inside a wheel or an npm package, or a Maven classifier.
"""

import argparse
import csv
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

Row = dict[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", metavar="LIST", type=Path)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("prefixes", metavar="PREFIX", nargs="+", help="fetch the files whose names start so")
    arguments = parser.parse_args()
    with arguments.list.open(newline="") as listing:
        for row in csv.DictReader(listing, delimiter="\t"):
            if row["file"].startswith(tuple(arguments.prefixes)):
                fetch(row, arguments.folder / row["file"])


def fetch(row: Row, target: Path) -> None:
    if target.exists() and sha256(target.read_bytes()) == row["sha256"]:
        return
    print(f"fetching {row['file']} from {row['package']} {row['version']}", file=sys.stderr)
    download = {"pypi": from_pypi, "npm": from_npm, "maven": from_maven}[row["registry"]]
    with tempfile.TemporaryDirectory() as scratch:
        data = download(row, Path(scratch))
    if sha256(data) != row["sha256"]:
        sys.exit(f"{row['file']}: the SHA-256 is {sha256(data)}, but {row['sha256']} is pinned")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)


def from_pypi(row: Row, scratch: Path) -> bytes:
    # Nothing is installed, so the wheel may be meant for a newer Python than this one.
    options = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.14"]
    command = [sys.executable, "-m", "pip", "download", *options, f"{row['package']}=={row['version']}"]
    with zipfile.ZipFile(run_client(command, scratch)) as wheel:
        return wheel.read(row["part"])


def from_npm(row: Row, scratch: Path) -> bytes:
    command = ["npm", "pack", "--ignore-scripts", f"{row['package']}@{row['version']}"]
    with tarfile.open(run_client(command, scratch)) as package:
        member = package.extractfile(row["part"])
        return member.read() if member else b""


def from_maven(row: Row, scratch: Path) -> bytes:
    artifact = f"{row['package']}:{row['version']}:jar:{row['part']}".rstrip(":")
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
    # One download is too short a run for the optimizing JIT to repay its cost.
    os.environ.setdefault("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    command = ["mvn", "--batch-mode", goal, f"-Dartifact={artifact}", f"-DoutputDirectory={scratch}"]
    return run_client(command, scratch).read_bytes()


def run_client(command: list[str], scratch: Path) -> Path:
    """Runs a registry's client in an empty folder, and returns the one file that it leaves there."""
    if not shutil.which(command[0]):
        sys.exit(f"{command[0]} is not installed")
    result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    (file,) = scratch.iterdir()
    return file


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


if __name__ == "__main__":
    main()
