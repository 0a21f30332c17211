"""Says what the classes and members of a dex file were in the source, without Dexhone's help."""

import json
import re
from collections import defaultdict
from pathlib import Path

from dex import Item, java_name

CLASS = re.compile(r"(\S+) -> (\S+):")
MEMBER = re.compile(
    r"\s+(?P<range>\d+:\d+:)?(?P<type>\S+) (?:(?P<holder>[^ (]+)\.)?(?P<name>[^ (.]+)"
    r"(?:\((?P<parameters>.*)\))?(?P<lines>[:\d]*) -> (?P<new>\S+)"
)
DESCRIPTOR = re.compile(r"\[*(?:L[^;]*;|\w)")


class Mapping:
    def __init__(self, path: Path) -> None:
        self.classes: dict[str, str] = {}  # By the name in the dex, as are the next two.
        self.members: dict[tuple[str, str], set[Item]] = defaultdict(set)
        # Each source method that has code in a method, be it inlined.
        self.frames: dict[tuple[str, str], set[str]] = defaultdict(set)
        # The types of a member in the dex, where they are not the source's under their new names.
        self.residual: dict[tuple[tuple[str, str], Item], list[str]] = {}
        self.read(path)

    def read(self, path: Path) -> None:
        source = holder = ""
        last: tuple[tuple[str, str], Item] | None = None  # Waits to be seen as an inlined frame.
        last_range = None
        # The stacks that an outline's lines select may lack their method's frame, and declare no member.
        selected: set[tuple[tuple[str, str], str]] = set()
        for line in [*path.read_text(errors="surrogateescape").splitlines(), "end -> end:"]:
            if line.lstrip().startswith("#"):
                if last and "r8.residualsignature" in line:
                    signature = json.loads(line.partition("#")[2])["signature"]
                    self.residual[last] = [java_name(it) for it in DESCRIPTOR.findall(signature)]
                elif last and "r8.outlineCallsite" in line:
                    positions = json.loads(line.partition("#")[2])["positions"]
                    selected.update((last[0], f"{it}:{it}:") for it in positions.values())
            elif member := MEMBER.fullmatch(line):
                key = (holder, member["new"])
                is_caller = (
                    member["range"] and member["range"] == last_range and member["lines"].count(":") == 1
                )
                if last and not (is_caller and last[0] == key):
                    self.members[last[0]].add(last[1])
                parameters = None if member["parameters"] is None else split(member["parameters"])
                item = Item(member["holder"] or source, member["name"], member["type"], parameters)
                self.frames[key].add(f"{item.holder}.{item.name}")
                last_range = member["range"]
                last = None if (key, last_range) in selected else (key, item)
            elif names := CLASS.fullmatch(line):
                if last:
                    self.members[last[0]].add(last[1])
                source, holder, last = names[1], names[2], None
                self.classes[holder] = source

    def source_type(self, name: str) -> str:
        element = name.rstrip("[]")
        return self.classes.get(element, element) + name[len(element) :]

    def sources(self, item: Item) -> list[Item]:
        """What an item of the dex stands for. The mapping leaves out some members that keep their name."""
        holder = self.source_type(item.holder)
        if not item.name:
            return [Item(holder)]
        key, types = (item.holder, item.name), types_of(item)
        *parameters, result = source_types = [self.source_type(it) for it in types]

        def fits(source: Item) -> bool:
            residual = self.residual.get((key, source))
            is_same_kind = (source.parameters is None) == (item.parameters is None)
            return is_same_kind and (residual == types if residual else types_of(source) == source_types)

        unlisted = Item(holder, item.name, result, None if item.parameters is None else tuple(parameters))
        return list(filter(fits, self.members.get(key, ()))) or [unlisted]

    def origins(self, holder: str, method: str) -> set[str]:
        return self.frames.get((holder, method)) or {f"{self.source_type(holder)}.{method}"}


def types_of(item: Item) -> list[str]:
    return [*(item.parameters or ()), item.type]


def split(parameters: str) -> tuple[str, ...]:
    return tuple(filter(None, parameters.split(",")))
