"""edit.py EDITS FOLDER: changes files by position, so that EDITS need not quote them.

In EDITS, `file PATH SHA256` opens a file, which must have that hash. Each line after it is
`LINE:COLUMN LINE:COLUMN TEXT`, and replaces what lies from the first position up to the second.
Positions count from 1, and refer to the unchanged file. Lines that start with # are comments.
"""

import hashlib
import sys
from itertools import accumulate
from pathlib import Path


def main(edits: Path, folder: Path) -> None:
    files: list[tuple[str, str, list[str]]] = []
    for line in edits.read_text().splitlines():
        if line.startswith("file "):
            _, name, digest = line.split()
            files.append((name, digest, []))
        elif line and not line.startswith("#"):
            files[-1][2].append(line)
    for name, digest, changes in files:
        path = folder / name
        original = path.read_bytes()
        if hashlib.sha256(original).hexdigest() != digest:
            sys.exit(f"{path} is not the version that {edits} was written for")
        path.write_bytes(apply(original, changes))


def apply(original: bytes, changes: list[str]) -> bytes:
    line_starts = [0, *accumulate(map(len, original.splitlines(keepends=True)))]

    def offset(position: str) -> int:
        line, column = map(int, position.split(":"))
        return line_starts[line - 1] + column - 1

    result, copied = b"", 0
    for change in changes:
        start, end, *text = change.split(" ", 2)
        if not copied <= offset(start) <= offset(end):
            sys.exit(f"out of order: {change}")
        result += original[copied : offset(start)] + "".join(text).encode()
        copied = offset(end)
    return result + original[copied:]


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
