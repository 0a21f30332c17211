#!/usr/bin/python3
"""Joins the keep rules that libraries carry inside a jar."""

import argparse
import zipfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input_jar", type=Path, required=True)
    parser.add_argument("--output_proguard_file", type=Path, required=True)
    arguments = parser.parse_args()
    with zipfile.ZipFile(arguments.input_jar) as jar:
        rules = [jar.read(name) for name in jar.namelist() if name.startswith("META-INF/proguard/")]
    arguments.output_proguard_file.write_bytes(b"\n".join(rules))


if __name__ == "__main__":
    main()
