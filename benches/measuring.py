"""Runs a command for its cost, and prints figures as Markdown tables."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


class Failure(Exception):
    """A command's output, when its exit status is not 0."""


def measure(command: list[str], output: Path) -> Cost:
    """Runs a command that writes into the directory `output`, which starts empty."""
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            raise Failure(log.read() or f"exit status {process.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def saved(ratio: float) -> str:
    return f"{100 * (1 - ratio):.2f}"


def change(ratio: float) -> str:
    return f"{100 * (ratio - 1):+.2f}"


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
