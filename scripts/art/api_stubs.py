"""api_stubs.py OUT_JAR FILE...: turns Android API signature files (*.txt) into stub classes.

The first file that defines a class wins. A *.jar among the files only claims its classes' names.
Every method body is `throw null`.
"""

import re
import struct
import sys
import zipfile
from collections.abc import Iterable
from pathlib import Path

PRIMITIVES = {
    "void": "V", "boolean": "Z", "byte": "B", "char": "C", "short": "S",
    "int": "I", "long": "J", "float": "F", "double": "D",
}  # fmt: skip
PUBLIC, STATIC, FINAL, INTERFACE, ABSTRACT = 0x1, 0x8, 0x10, 0x200, 0x400
FLAGS = {
    "public": PUBLIC, "private": 0x2, "protected": 0x4, "static": STATIC, "final": FINAL,
    "volatile": 0x40, "transient": 0x80, "abstract": ABSTRACT,
    "synchronized": 0, "default": 0, "native": 0, "strictfp": 0, "deprecated": 0,
}  # fmt: skip

Bounds = dict[str, str]  # From a type variable to its erasure.
Members = dict[tuple[str, str], int]  # From a name and a descriptor to access flags.


def main(target: Path, *files: Path) -> None:
    seen: set[str] = set()
    with zipfile.ZipFile(target, "w") as stubs:
        for path in files:
            if path.suffix == ".jar":
                with zipfile.ZipFile(path) as jar:
                    seen.update(jar.namelist())
                continue
            for stub in parse(path):
                if (name := stub.name + ".class") not in seen:
                    seen.add(name)
                    stubs.writestr(name, stub.class_file())


class Class:
    def __init__(self, package: str, header: str, classes: dict[str, "Class"]) -> None:
        words, flags, rest = modifiers(header)
        kind, name, rest = groups(r"(\S+) ([\w.]+)(.*) \{$", rest)
        self.name = binary_name(f"{package}.{name}")
        outer = classes.get(self.name.rpartition("$")[0])
        self.outer_parameter = (
            f"L{outer.name};" if outer and kind == "class" and "static" not in words else ""
        )
        self.bounds: Bounds = dict(outer.bounds) if outer else {}
        extends, _, implements = erase(rest, self.bounds).replace(",", " ").partition("implements ")
        extended = extends.split()[1:]
        self.interfaces = implements.split()
        self.flags = PUBLIC | flags & (ABSTRACT | FINAL)
        self.superclass = "Object"
        self.fields: Members = {}
        self.methods: Members = {}
        if "interface" in kind:
            self.flags |= INTERFACE | ABSTRACT
            self.interfaces += extended
            if kind == "@interface":
                self.interfaces.append("java.lang.annotation.Annotation")
        elif kind == "enum":
            self.superclass = "Enum"
            self.methods["values", f"()[L{self.name};"] = PUBLIC | STATIC
            self.methods["valueOf", f"(Ljava/lang/String;)L{self.name};"] = PUBLIC | STATIC
        elif extended:
            self.superclass = extended[0]

    def add(self, kind: str, text: str) -> None:
        words, flags, rest = modifiers(text)
        bounds = dict(self.bounds)
        if kind in ("field", "enum_constant"):
            type_, name = erase(re.split("[=;]", rest)[0], bounds).split()
            self.fields[name, descriptor(type_, bounds)] = flags
            return
        head, parameters = groups(r"(.*?)\((.*?)\)", erase(rest, bounds))
        parameters = "".join(descriptor(p.strip(), bounds) for p in parameters.split(",") if p)
        if kind == "ctor":
            self.methods["<init>", f"({self.outer_parameter}{parameters})V"] = flags
            return
        type_, name = head.split()
        if self.flags & INTERFACE and not words & {"default", "static"}:
            flags |= ABSTRACT
        self.methods[name, f"({parameters}){descriptor(type_, bounds)}"] = flags

    def class_file(self) -> bytes:
        pool: dict[bytes, int] = {}

        def entry(data: bytes) -> int:
            return pool.setdefault(data, len(pool) + 1)

        def utf8(text: str) -> int:
            return entry(struct.pack(">BH", 1, len(text)) + text.encode())

        def class_(name: str) -> int:
            return entry(struct.pack(">BH", 7, utf8(name)))

        superclass = class_(binary_name(self.superclass))
        body = struct.pack(">4H", self.flags, class_(self.name), superclass, len(self.interfaces))
        body += b"".join(struct.pack(">H", class_(binary_name(name))) for name in self.interfaces)
        for members in (self.fields, self.methods):
            body += struct.pack(">H", len(members))
            for (name, type_), flags in members.items():
                has_code = members is self.methods and not flags & ABSTRACT
                body += struct.pack(">4H", flags, utf8(name), utf8(type_), has_code)
                if has_code:
                    body += struct.pack(">HIHHI2sHH", utf8("Code"), 14, 1, 255, 2, b"\x01\xbf", 0, 0)
        return struct.pack(">IHHH", 0xCAFEBABE, 0, 52, len(pool) + 1) + b"".join(pool) + body + bytes(2)


def parse(path: Path) -> Iterable[Class]:
    classes: dict[str, Class] = {}
    package = current = ""
    for line in path.read_text().splitlines():
        line = re.sub(r'"(\\.|[^"\\])*"', "", line)
        line = re.sub(r"@(?!interface)[\w.]+(\((?:[^()]|\([^()]*\))*\))? ?", "", line).strip()
        kind, _, rest = line.partition(" ")
        if kind == "package":
            package = rest.split()[0]
        elif kind in ("ctor", "method", "field", "enum_constant"):
            classes[current].add(kind, rest)
        elif line.endswith("{"):
            stub = Class(package, line, classes)
            current = stub.name
            classes[current] = stub
    return classes.values()


def modifiers(text: str) -> tuple[set[str], int, str]:
    """Splits off the leading modifiers, as words and as access flags."""
    words = set()
    while (parts := text.split(" ", 1))[0] in FLAGS:
        words.add(parts[0])
        text = parts[1]
    return words, sum(FLAGS[word] for word in words), text


def erase(text: str, bounds: Bounds) -> str:
    """Drops the <...> groups. Adds the type variables of a leading group to `bounds`."""
    text = text.strip()
    if text.startswith("<"):
        end = next(i for i in range(1, len(text) + 1) if text.count("<", 0, i) == text.count(">", 0, i))
        for variable in erase(text[1 : end - 1], {}).split(","):
            words = variable.split()
            bounds[words[0]] = words[2] if len(words) > 1 else "Object"
        text = text[end:]
    while "<" in text:
        text = re.sub(r"<[^<>]*>", "", text)
    return text


def descriptor(type_: str, bounds: Bounds) -> str:
    type_ = type_.replace("...", "[]")
    base = type_.replace("[]", "")
    while base in bounds:
        base = bounds[base]
    return "[" * type_.count("[") + (PRIMITIVES.get(base) or f"L{binary_name(base)};")


def binary_name(name: str) -> str:
    """Turns android.app.Notification.Builder into android/app/Notification$Builder."""
    package, class_ = groups(r"((?:[a-z_]\w*\.)*)(.+)", name)
    return (package.replace(".", "/") or "java/lang/") + class_.replace(".", "$")


def groups(pattern: str, text: str) -> tuple[str, ...]:
    match = re.match(pattern, text)
    if not match:
        sys.exit(f"not an API signature: {text}")
    return match.groups()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
