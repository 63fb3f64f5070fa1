"""What an area works with: commands, cases, and a folder for what it generates."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

Word = str | Path


class Failure(Exception):
    """A command failed, or a tool is missing."""


def run(*argv: Word, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> bytes:
    """Runs a command that is not being timed, and gives its standard output."""
    try:
        result = subprocess.run(
            argv,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError as error:
        raise Failure(f"{argv[0]} is missing; run scripts/setup") from error
    if result.returncode:
        raise Failure(f"{argv[0]} failed: {result.stderr.decode(errors='replace')[-2000:]}")
    return result.stdout


@dataclass(frozen=True)
class Command:
    """A process to time. It starts in an empty folder, so it can write to a bare file name.

    Its standard output goes to a file there. All that it leaves in the folder is its output.
    """

    argv: Sequence[Word]
    stdin: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    open_files: int | None = None  # A limit.


@dataclass(frozen=True)
class Case:
    ours: Command
    peer: Command | None = None
    # What must be read whole. With the size of our output, these make the floor.
    inputs: Sequence[Path] = ()
    # How many times the peer would have to run to do our job.
    peer_repeats: float = 1
    peer_name: str = ""  # If it is not the first word of its command.


@dataclass(frozen=True)
class Benchmark:
    name: str  # "area/what/workload"
    prepare: Callable[[], Case]
    # The name of the same job on a smaller input, to show how time and memory grow.
    grows_from: str | None = None


@dataclass(frozen=True)
class Bench:
    profconv: Path
    work: Path
    corpora: Sequence[Path]

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder that `make` fills the first time, and that later runs find again."""
        folder = self.work / name
        stamp = folder.with_name(folder.name + ".done")
        if not (stamp.exists() and folder.exists()):
            print(f"making {name}", file=sys.stderr)
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            stamp.touch()
        return folder
