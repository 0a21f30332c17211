"""pack.py COMMAND ARGUMENTS...: file conversions for the build of the host ART."""

import re
import struct
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path


def sources(libcore: Path) -> None:
    """Prints the Java sources of core-oj and core-libart."""
    text = "".join((libcore / f"{part}_java_files.bp").read_text() for part in ("openjdk", "non_openjdk"))
    skip = r"Java9LanguageFeatures|/lambda/.*/(CallSite|LambdaConversionException|Method\w+)\.java"
    for name in sorted(set(re.findall(r'^\s*"([^"*]+\.java)"', text, re.MULTILINE))):
        if not re.search(skip, name):
            print(name)


def icu4j(source: Path, target: Path) -> None:
    """Moves ICU4J to android.icu (both names have 11 bytes), with only the data that ICU4C lacks."""
    data_files = ("/nfc.nrm", "/pnames.icu", "/ubidi.icu", "/ucase.icu", "/uprops.icu")
    with zipfile.ZipFile(source) as stock, zipfile.ZipFile(target, "w") as moved:
        for name in stock.namelist():
            if name.startswith("com/ibm/icu/") and name.endswith(
                (".class", ".properties", ".lst", *data_files)
            ):
                data = stock.read(name).replace(b"com/ibm/icu", b"android/icu")
                data = data.replace(b"com.ibm.icu", b"android.icu")
                moved.writestr(name.replace("com/ibm/icu", "android/icu"), data)


def jar(target: Path, *roots: Path) -> None:
    """Stores files uncompressed and aligned, so that ART maps the dex files in place."""
    header_size = 36  # A local header, and the fixed part of the alignment field.
    with target.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        for root in roots:
            for path in sorted(root.rglob("*")):
                if path.suffix in (".dex", ".properties", ".types", ".lst", ".nrm", ".icu"):
                    info = zipfile.ZipInfo(str(path.relative_to(root)))
                    padding = -(file.tell() + header_size + len(info.filename)) % 4
                    info.extra = struct.pack("<3H", 0xD935, 2 + padding, 4) + bytes(padding)
                    archive.writestr(info, path.read_bytes())


def tzdata(zoneinfo: Path, target: Path) -> None:
    """Packs TZif files in Android's tzdata format."""
    rules = (zoneinfo / "tzdata.zi").read_text()
    index = data = b""
    for name in sorted(re.findall(r"^(?:Z|L \S+) (\S+)", rules, re.MULTILINE)):
        zone = (zoneinfo / name).read_bytes()
        index += struct.pack(">40siii", name.encode(), len(data), len(zone), 0)
        data += zone
    version = b"tzdata" + rules.split()[2].encode()[:5]
    start = 24 + len(index)
    header = struct.pack(">12siii", version, 24, start, start + len(data))
    target.write_bytes(header + index + data + (zoneinfo / "zone.tab").read_bytes())


COMMANDS: dict[str, Callable[..., None]] = {"sources": sources, "icu4j": icu4j, "jar": jar, "tzdata": tzdata}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*map(Path, sys.argv[2:]))
