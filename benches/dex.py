"""Measures dex files without Dexhone's help."""

import re
import struct
import zipfile
import zlib
from pathlib import Path

DEX_NAME = re.compile(r"classes\d*\.dex")
MAP_OFFSET_FIELD = 0x34
CODE_ITEM = 0x2001

Files = dict[str, bytes]


def read(path: Path) -> Files:
    """Reads the dex files of an archive or a directory."""
    if path.is_dir():
        return {file.name: file.read_bytes() for file in path.iterdir() if DEX_NAME.fullmatch(file.name)}
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if DEX_NAME.fullmatch(name)}


def raw_bytes(files: Files) -> int:
    return sum(map(len, files.values()))


def deflated_bytes(files: Files) -> int:
    return sum(len(zlib.compress(file, 9)) for file in files.values())


def code_bytes(files: Files) -> int:
    """The size of the code sections: headers, instructions, try tables and alignment."""
    total = 0
    for file in files.values():
        (map_offset,) = struct.unpack_from("<I", file, MAP_OFFSET_FIELD)
        (count,) = struct.unpack_from("<I", file, map_offset)
        sections = list(struct.iter_unpack("<H6xI", file[map_offset + 4 : map_offset + 4 + 12 * count]))
        ends = [start for _, start in sections[1:]] + [len(file)]
        total += sum(
            end - start for (kind, start), end in zip(sections, ends, strict=True) if kind == CODE_ITEM
        )
    return total
