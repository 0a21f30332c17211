"""Makes a large app out of a small one: its code several times over, each copy in packages of its own."""

import re
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

import dex
from builds import BUNDLED_MAPPING, Build
from corpus import CACHE, ROOT

DEXLIB = "/usr/share/java/dexlib2.jar:/usr/share/java/guava.jar"
# Stands for the package of a copy.
MARK = "\0"
CLASS_LINE = re.compile(r"^([^\s#]\S*) -> (\S+):$", re.MULTILINE)
# The mapping's id and hash, and the classes that Copies.java drops.
LEFT_OUT = re.compile(r"^(?:# pg_map_.*\n|android\.(?!support\.).*\n(?:[ #].*\n)*)", re.MULTILINE)
DESCRIPTOR = re.compile(r"L([\w/$-]+);")
OF_THE_DEX = re.compile(r"\.(dex|profm?|map)$|r8\.json$")
# Apps and the platform both have packages below these.
SHARED_ROOTS = ("android", "com", "org")


def copy_dex(app: Path, count: int, folder: Path) -> None:
    subprocess.run(["java", "-cp", DEXLIB, ROOT / "benches/Copies.java", app, str(count), folder], check=True)


def copy_build(build: Build, count: int) -> Build:
    """With the mapping, rules, seeds and profile of each copy. The dex loses R8's marker."""
    folder = CACHE / "copies" / f"{build.name}-{count}"
    if folder.exists():
        return Build(folder)
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    copy_dex(build.app, count, partial)
    with zipfile.ZipFile(partial / "dex.zip", "w") as archive:
        for file in partial.glob("*.dex"):
            archive.write(file, file.name)
            file.unlink()

    def repeat(name: str, mark: Callable[[str], str]) -> None:
        text = mark((build.folder / name).read_text())
        with (partial / name).open("w") as file:
            file.writelines(text.replace(MARK, f"copy{copy}") + "\n" for copy in range(count))

    classes = CLASS_LINE.findall(LEFT_OUT.sub("", build.mapping.read_text()))
    defined = {name.replace(".", "/") for _, name in classes}
    roots = {root(source) for source, _ in classes}
    in_source = re.compile(rf"(?<![\w.$/\0])(?=(?:{'|'.join(map(re.escape, sorted(roots)))})\.)")

    def mark_sources(text: str) -> str:
        return in_source.sub(f"{MARK}.", text)

    def mark_descriptors(text: str) -> str:
        return DESCRIPTOR.sub(lambda it: f"L{MARK}/{it[1]};" if it[1] in defined else it[0], text)

    def mark_mapping(text: str) -> str:
        text = CLASS_LINE.sub(lambda it: f"{it[1]} -> {MARK}.{it[2]}:", LEFT_OUT.sub("", text))
        return mark_descriptors(mark_sources(text)).replace(f'"id":"{MARK}.', '"id":"')

    repeat("mapping.txt", mark_mapping)
    repeat("baseline-prof.txt", mark_descriptors)
    for name in ("configuration.txt", "aapt_rules.txt", "seeds.txt"):
        repeat(name, mark_sources)
    partial.rename(folder)
    return Build(folder)


def pack_copies(copies: Build, shell: Path) -> Build:
    """The copies in an APK or a bundle, which has the manifest and resources of the app `shell`."""
    folder = copies.folder.with_name(f"{copies.name}-{shell.suffix[1:]}")
    if folder.exists():
        return Build(folder)
    partial = folder.with_suffix(".partial")
    partial.mkdir(exist_ok=True)
    is_bundle = shell.suffix == ".aab"
    with (
        zipfile.ZipFile(shell) as old,
        zipfile.ZipFile(partial / shell.name, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for entry in (it for it in old.infolist() if not OF_THE_DEX.search(it.filename)):
            new.writestr(entry, old.read(entry))
        for name, content in dex.read(copies.app).items():
            new.writestr(f"base/dex/{name}" if is_bundle else name, content)
        if is_bundle:
            new.write(copies.mapping, BUNDLED_MAPPING)
    for file in copies.folder.glob("*.txt"):
        (partial / file.name).unlink(missing_ok=True)
        (partial / file.name).hardlink_to(file)
    partial.rename(folder)
    return Build(folder)


def root(name: str) -> str:
    parts = name.split(".")
    return ".".join(parts[: 2 if parts[0] in SHARED_ROOTS else 1])
