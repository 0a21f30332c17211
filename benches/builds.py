"""Real release builds, from public repositories that hold their build folder, and Dexhone's run on one."""

import csv
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from corpus import Dexhone, library_options
from measuring import measure

GOALS = ["size", "balanced", "speed"]
EVIDENCE = ["seeds", "rules", "aapt", "none"]
BUNDLED_MAPPING = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map"

Row = dict[str, str]


@dataclass(frozen=True)
class Build:
    """A folder with an app and its mapping.txt: R8's, with the other files of the build, or Dexhone's."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def app(self) -> Path:
        files = (self.folder / name for name in ("app.apk", "app.aab", "classes.dex", "dex.zip"))
        return next(file for file in files if file.exists())

    @property
    def mapping(self) -> Path:
        return self.folder / "mapping.txt"

    def is_optimized(self) -> bool:
        return not re.search(
            rb"^\s*-dontoptimize", (self.folder / "configuration.txt").read_bytes(), re.MULTILINE
        )


@dataclass(frozen=True)
class Optimizer:
    dexhone: Dexhone
    evidence: str
    scratch: Path

    def run(self, build: Build, goal: str) -> Build:
        """Raises `Failure` if Dexhone fails."""
        output = self.scratch / f"{build.name}-{goal}"
        measure(self.command(build, goal, output), output)
        return Build(output)

    def command(self, build: Build, goal: str, output: Path) -> list[str]:
        """Gives Dexhone what the Gradle plugin would, but for the reports."""
        source = build.folder
        self.scratch.mkdir(exist_ok=True)
        app = output / ("dex.zip" if build.app.suffix == ".dex" else build.app.name)
        command = [str(self.dexhone.binary), "optimize", str(build.app), "-o", str(app), f"--goal={goal}"]
        for flag, name in (
            ("mapping", "mapping.txt"),
            ("profile", "baseline-prof.txt"),
            ("metadata", "r8.json"),
        ):
            if (source / name).exists():
                command += [f"--{flag}-in={source / name}", f"--{flag}-out={output / name}"]
        if (source / "java-res.jar").exists():
            command.append(f"--resources={source / 'java-res.jar'}")
        command += [f"--keep-rules={file}" for file in self.rules(build, output.with_suffix(".pro"))]
        return [*command, *library_options(), *self.dexhone.options]

    def rules(self, build: Build, copy: Path) -> list[Path]:
        # Dexhone finds the seeds.txt beside a configuration.txt.
        configuration, aapt = build.folder / "configuration.txt", build.folder / "aapt_rules.txt"
        if self.evidence == "rules":
            return [shutil.copyfile(configuration, copy), aapt]
        return {"seeds": [configuration, aapt], "aapt": [aapt], "none": []}[self.evidence]


def find(table: Path, folder: Path, select: str) -> list[Build]:
    rows: dict[str, list[Row]] = {}
    with table.open(newline="") as listing:
        for row in csv.DictReader(listing, delimiter="\t"):
            rows.setdefault(row["app"], []).append(row)
    builds = [Build(folder.resolve() / name) for name in rows if re.search(select, f"builds/{name}")]
    for build in builds:
        fetch([row for row in rows[build.name] if not (build.folder / row["file"]).exists()], build.folder)
        if not build.mapping.exists():
            write_whole(build.mapping, recover_mapping(build.folder))
    return builds


def fetch(rows: list[Row], folder: Path) -> None:
    """Downloads the listed files of one repository, and none of its others. The commit pins them."""
    if not rows:
        return
    print(f"fetching {folder.name} from {rows[0]['repo']}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as clone:

        def git(*arguments: str) -> bytes:
            result = subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=False)
            if result.returncode != 0:
                cure = "--builds names a folder that has the files, and --select leaves a build out"
                sys.exit(f"git {' '.join(arguments)} failed:\n{result.stderr.decode(errors='replace')}{cure}")
            return result.stdout

        git("init", "--bare")
        git("remote", "add", "origin", f"https://github.com/{rows[0]['repo']}")
        git("fetch", "--depth=1", "--filter=blob:none", "origin", *{row["commit"] for row in rows})
        for row in rows:
            write_whole(folder / row["file"], git("cat-file", "blob", f"{row['commit']}:{row['path']}"))


def write_whole(path: Path, data: bytes) -> None:
    """A file that exists is not fetched again, so an interrupted write must leave none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(data)
    unfinished.replace(path)


def recover_mapping(folder: Path) -> bytes:
    """For a repository without mapping.txt. R8's mapping.prt has the same lines, in an entry for each class."""
    if not (folder / "mapping.prt").exists():
        with zipfile.ZipFile(folder / "app.aab") as bundle:
            return bundle.read(BUNDLED_MAPPING)
    with zipfile.ZipFile(folder / "mapping.prt") as parts:
        header = re.search(
            rb"# compiler: R8.*?# pg_map_hash: SHA-256 (\w+)", parts.read("METADATA"), re.DOTALL
        )
        entries = [parts.read(name) for name in parts.namelist() if name != "METADATA"]
    lines = (line for entry in entries for line in entry.splitlines() if line)
    body = b"".join(line + b"\n" for line in lines if not line.startswith(b'# {"id":"partitionSourceFiles"'))
    if not header or header[1].decode() != hashlib.sha256(body).hexdigest():
        sys.exit(f"the mapping in {folder / 'mapping.prt'} does not have the hash that it states")
    return header[0].replace(b"\r\n", b"\n") + b"\n" + body
