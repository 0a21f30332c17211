"""Reads and measures dex files without Dexhone's help."""

import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DEX_NAME = re.compile(r"(\w+/dex/)?classes\d*\.dex")  # A bundle has them in its modules.
MAP_OFFSET_FIELD = 0x34
ID_SECTIONS_FIELD = 0x38
CODE_ITEM = 0x2001
PRIMITIVES = {
    "V": "void",
    "Z": "boolean",
    "B": "byte",
    "C": "char",
    "S": "short",
    "I": "int",
    "J": "long",
    "F": "float",
    "D": "double",
}

Files = dict[str, bytes]


def read(path: Path) -> Files:
    """Reads the dex files of an archive or a directory, or a single one."""
    if path.suffix == ".dex":
        return {path.name: path.read_bytes()}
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


class Item(NamedTuple):
    """A class, or a member of one. Types are spelled as in Java."""

    holder: str
    name: str = ""
    type: str = ""  # A field's, or a method's result.
    parameters: tuple[str, ...] | None = None  # Only a method has them.

    def __str__(self) -> str:
        parameters = "" if self.parameters is None else f"({','.join(self.parameters)})"
        return f"{self.holder}: {self.type} {self.name}{parameters}" if self.name else self.holder


def java_name(descriptor: str) -> str:
    element = descriptor.lstrip("[")
    return (PRIMITIVES.get(element) or element[1:-1].replace("/", ".")) + "[]" * descriptor.count("[")


def definitions(file: bytes) -> Iterator[Item]:
    """The classes, fields and methods that a file defines."""

    def table(index: int, layout: str) -> list[tuple[int, ...]]:
        count, start = struct.unpack_from("<II", file, ID_SECTIONS_FIELD + 8 * index)
        return list(struct.iter_unpack(layout, file[start : start + count * struct.calcsize(layout)]))

    def string(index: int) -> str:
        start = next(numbers(file, string_ids[index][0]))[1]
        return file[start : file.index(0, start)].decode(errors="surrogateescape")

    def type_list(start: int) -> tuple[str, ...]:
        (count,) = struct.unpack_from("<I", file, start) if start else (0,)
        return tuple(types[index] for index in struct.unpack_from(f"<{count}H", file, start + 4))

    string_ids = table(0, "<I")
    types = [java_name(string(index)) for (index,) in table(1, "<I")]
    protos, field_ids, method_ids = table(2, "<4xII"), table(3, "<2xHI"), table(4, "<2xHI")
    for holder, class_data in table(5, "<I20xI4x"):
        yield Item(types[holder])
        stream = (number for number, _ in numbers(file, class_data))
        counts = [next(stream) for _ in range(4)] if class_data else []
        # Two lists of fields, then two of methods. An entry has a step in the ids, flags, and a method's code.
        for kind, count in enumerate(counts):
            index = 0
            for _ in range(count):
                index += next(stream)
                next(stream)
                if kind < 2:
                    field_type, name = field_ids[index]
                    yield Item(types[holder], string(name), types[field_type])
                else:
                    next(stream)
                    proto, name = method_ids[index]
                    result, parameters = protos[proto]
                    yield Item(types[holder], string(name), types[result], type_list(parameters))


def numbers(file: bytes, position: int) -> Iterator[tuple[int, int]]:
    """Unsigned LEB128 numbers, each with the position after it."""
    value = shift = 0
    for end in range(position + 1, len(file) + 1):
        value |= (file[end - 1] & 0x7F) << shift
        shift += 7
        if file[end - 1] < 0x80:
            yield value, end
            value = shift = 0
