#!/usr/bin/python3
"""Merges zips, folders and single files into one zip, whose bytes depend on their contents alone."""

import argparse
import zipfile
from collections.abc import Iterator
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--store", action="append", default=[], help="do not compress names that end so")
    parser.add_argument("--no-classes", action="store_true", help="leave class files out")
    parser.add_argument("--only-dex", action="store_true", help="number the dex files, and drop the rest")
    arguments = parser.parse_args()

    files = [file for path in arguments.inputs for file in read(path)]
    if arguments.no_classes:
        files = [(name, data) for name, data in files if not name.endswith(".class")]
    if arguments.only_dex:
        dexes = [data for name, data in files if name.endswith(".dex")]
        files = [(f"classes{number + 1 if number else ''}.dex", data) for number, data in enumerate(dexes)]
    with zipfile.ZipFile(arguments.output, "w") as output:
        for name, data in dict(files).items():
            method = zipfile.ZIP_STORED if name.endswith(tuple(arguments.store)) else zipfile.ZIP_DEFLATED
            output.writestr(zipfile.ZipInfo(name), data, method)


def read(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        yield from ((str(file.relative_to(path)), file.read_bytes()) for file in files)
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist() if not name.endswith("/"))
    else:
        yield path.name, path.read_bytes()


if __name__ == "__main__":
    main()
