#!/usr/bin/env python3
"""Packs a release: the command for each target, the source, its entry for a Bazel registry, and checksums.

The project's address and the releaser come from the variables of GitHub Actions. See docs/releasing.md.
"""

import argparse
import base64
import gzip
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[2]
GITHUB = "https://github.com"
MODULE = "bazel/MODULE.bazel"
METADATA_TEMPLATE = ".bcr/metadata.template.json"
SOURCE_TEMPLATE = ".bcr/source.template.json"


@dataclass(frozen=True)
class File:
    data: bytes
    is_executable: bool = False


# The contents of an archive, by path.
Files = dict[str, File]


@dataclass(frozen=True)
class Release:
    version: str
    server: str
    repository: str
    releaser: str
    releaser_id: int

    def fill(self, template: File) -> File:
        """Substitutes what Publish to BCR does, and names the server if it is not GitHub's own."""
        text = template.data.decode()
        if self.server != GITHUB:
            text = text.replace('"github:', f'"{GITHUB}/').replace(GITHUB, self.server)
        values = {"{OWNER}/{REPO}": self.repository, "{TAG}": f"v{self.version}", "{VERSION}": self.version}
        for variable, value in values.items():
            text = text.replace(variable, value)
        return File(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("native", type=Path, help="has a folder for each target, from build-native")
    parser.add_argument("out", type=Path, help="gets the files; SHA256SUMS also lists those that it has")
    arguments = parser.parse_args()

    source = tracked_files()
    release = describe_release(source)
    stem = f"dexhone-{release.version}"
    origin = json.loads(release.fill(source[SOURCE_TEMPLATE]).data)
    downloads, _, source_name = origin["url"].rpartition("/")

    archives: dict[str, bytes] = {}
    released = {}
    licenses = {path: file for path, file in source.items() if path.startswith("LICENSE-")}
    for target, command in find_commands(arguments.native).items():
        name = f"{stem}-{target}.tar.gz"
        archives[name] = archive(licenses | {command.name: File(command.read_bytes(), is_executable=True)})
        released[target] = {"sha256": sha256(archives[name]), "url": f"{downloads}/{name}"}

    source["bazel/private/released.bzl"] = list_archives(source["bazel/private/released.bzl"], released)
    # Publish to BCR substitutes nothing in this template, so the release's copy is complete.
    metadata = json.loads(release.fill(source[METADATA_TEMPLATE]).data)
    if not metadata["maintainers"]:
        metadata["maintainers"] = [{"github": release.releaser, "github_user_id": release.releaser_id}]
    source[METADATA_TEMPLATE] = as_json(metadata)
    archives[source_name] = archive({f"{stem}/{path}": file for path, file in source.items()})

    digest = base64.b64encode(hashlib.sha256(archives[source_name]).digest()).decode()
    entry = f"modules/dexhone/{release.version}"
    archives[f"{stem}-bazel-registry.tar.gz"] = archive(
        {
            "modules/dexhone/metadata.json": as_json(metadata | {"versions": [release.version]}),
            f"{entry}/MODULE.bazel": source[MODULE],
            f"{entry}/presubmit.yml": source[".bcr/presubmit.yml"],
            f"{entry}/source.json": as_json(origin | {"integrity": f"sha256-{digest}"}),
        }
    )
    write(arguments.out, archives)


def tracked_files() -> Files:
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, stdout=subprocess.PIPE, check=False)
    if listing.returncode or not listing.stdout:
        fail(f"git lists no files in {ROOT}. Pack from a clone")
    paths = os.fsdecode(listing.stdout).split("\0")[:-1]
    return {path: File((ROOT / path).read_bytes(), os.access(ROOT / path, os.X_OK)) for path in paths}


def describe_release(source: Files) -> Release:
    version = version_in(source, "Cargo.toml")
    if version_in(source, MODULE) != version:
        fail(
            f"{MODULE} has version {version_in(source, MODULE)}, but Cargo.toml has {version}. Make them agree"
        )
    if os.environ.get("GITHUB_REF_TYPE") == "tag" and variable("GITHUB_REF_NAME") != f"v{version}":
        fail(
            f"the tag is {variable('GITHUB_REF_NAME')}, but Cargo.toml has version {version}. Tag v{version}"
        )
    return Release(
        version,
        server=variable("GITHUB_SERVER_URL"),
        repository=variable("GITHUB_REPOSITORY"),
        releaser=variable("GITHUB_ACTOR"),
        releaser_id=int(variable("GITHUB_ACTOR_ID")),
    )


def version_in(source: Files, path: str) -> str:
    found = re.search(r'^ *version = "(.+)"', source[path].data.decode(), re.MULTILINE)
    return found[1] if found else fail(f"{path} has no version")


def variable(name: str) -> str:
    return os.environ.get(name) or fail(f"{name} is not set. docs/releasing.md lists the variables")


def find_commands(native: Path) -> dict[str, Path]:
    commands = {
        folder.name: folder / ("dexhone.exe" if "windows" in folder.name else "dexhone")
        for folder in sorted(native.glob("*-*-*"))
    }
    for command in commands.values() or [native / "TARGET/dexhone"]:
        if not command.is_file():
            fail(f"{command} is missing. scripts/release/build-native makes it")
    return commands


def list_archives(released_bzl: File, archives: dict[str, dict[str, str]]) -> File:
    # JSON's objects and strings are Starlark's too.
    head, name, _ = released_bzl.data.partition(b"\nARCHIVES = ")
    return File(head + name + as_json(archives).data)


def as_json(value: object) -> File:
    return File(json.dumps(value, indent=4).encode() + b"\n")


def archive(files: Files) -> bytes:
    """Returns a .tar.gz without times or owners, so that packing again gives the same checksum."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, file in sorted(files.items()):
            member = tarfile.TarInfo(path)
            member.size = len(file.data)
            member.mode = 0o755 if file.is_executable else 0o644
            tar.addfile(member, io.BytesIO(file.data))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


def write(out: Path, archives: dict[str, bytes]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name, data in archives.items():
        (out / name).write_bytes(data)
    lines = [f"{sha256(file.read_bytes())}  {file.name}\n" for file in sorted(out.glob("dexhone-*"))]
    (out / "SHA256SUMS").write_text("".join(lines))


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fail(message: str) -> NoReturn:
    sys.exit(f"{sys.argv[0]}: {message}")


if __name__ == "__main__":
    main()
