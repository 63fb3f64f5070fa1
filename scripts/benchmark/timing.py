"""Timing whole processes, taking turns so that the machine's drift hits all alike."""

import os
import resource
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .model import Case, Command, Failure, run

# A quick command runs more often than was asked, until it has used the first of these. A slow one
# stops early, once it has used the second.
ENOUGH_SECONDS = 0.3
TOO_MANY_SECONDS = 20


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_bytes: float


@dataclass(frozen=True)
class Result:
    input_bytes: int
    ours: Cost
    peer_name: str
    peer: Cost | None  # Its times are multiplied by the case's peer_repeats.
    floor: Cost | None


def _median(costs: list[Cost], repeats: float = 1) -> Cost:
    return Cost(
        statistics.median(cost.wall for cost in costs) * repeats,
        statistics.median(cost.cpu for cost in costs) * repeats,
        statistics.median(cost.peak_bytes for cost in costs),
    )


class Timer:
    def __init__(self, scratch: Path, runs: int, with_peers: bool) -> None:
        self._scratch = scratch
        self._folder = scratch / "run"
        self._runs = runs
        self._with_peers = with_peers
        for name in ("measure", "floor"):
            source = Path(__file__).with_name(f"{name}.c")
            run("cc", "-O2", "-D_GNU_SOURCE", source, "-o", scratch / name)

    def _once(self, command: Command) -> Cost:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        report = self._scratch / "report"
        limit = None
        if files := command.open_files:
            limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (files, files))
        with (
            open(command.stdin or os.devnull, "rb") as stdin,
            open(self._folder / "stdout", "wb") as stdout,
        ):
            result = subprocess.run(
                [self._scratch / "measure", report, *command.argv],
                cwd=self._folder,
                env={**os.environ, **command.env},
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                preexec_fn=limit,
                check=False,
            )
        if result.returncode:
            message = result.stderr.decode(errors="replace")[-2000:].strip()
            raise Failure(f"{command.argv[0]} ended with status {result.returncode}: {message}")
        return Cost(*map(float, report.read_text().split()))

    def _wants_more(self, costs: list[Cost]) -> bool:
        used = sum(cost.wall for cost in costs)
        return used < (TOO_MANY_SECONDS if len(costs) < self._runs else ENOUGH_SECONDS)

    def time(self, case: Case) -> Result:
        self._once(case.ours)  # Brings the inputs into the page cache.
        written = sum(path.stat().st_size for path in self._folder.rglob("*") if path.is_file())
        ours: list[Cost] = []
        peer: list[Cost] = []
        floor: list[Cost] = []
        turns = [(case.ours, ours)]
        if case.peer and self._with_peers:
            turns.append((case.peer, peer))
        if case.inputs:
            copy = Command([self._scratch / "floor", str(written), "output", *case.inputs])
            turns.append((copy, floor))
        while turns := [turn for turn in turns if self._wants_more(turn[1])]:
            for command, costs in turns:
                costs.append(self._once(command))
        return Result(
            sum(path.stat().st_size for path in case.inputs),
            _median(ours),
            case.peer_name or (Path(case.peer.argv[0]).name if case.peer else ""),
            _median(peer, case.peer_repeats) if peer else None,
            _median(floor) if floor else None,
        )
