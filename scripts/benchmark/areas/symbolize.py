"""`profconv symbolize` on random addresses, beside llvm-symbolizer."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .. import heap_workloads as workloads
from ..model import ROOT, Bench, Benchmark, Case, Command, Failure, Word, run

# Built by GCC. The debug info of the last is compressed, and found by build id.
DEBIAN_BINARIES = {
    "python": "/usr/bin/python3.11d",
    "libstdc++": "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6",
    "libc": "/usr/lib/x86_64-linux-gnu/libc.so.6",
}

# How many addresses, and whether each waits for the answer to the last.
MANNERS = {"one": (1, False), "batch": (20_000, False), "one-by-one": (20_000, True)}


def _addresses(bench: Bench, name: str, binary: Path, count: int) -> Path:
    def make(folder: Path) -> None:
        text = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", binary).decode())
        if not text:
            raise Failure(f"{binary} has no .text section")
        start, size = int(text[1], 16), int(text[2], 16)
        chosen = random.Random(1).choices(range(start, start + size), k=count)
        (folder / "addresses").write_text("".join(f"{address:#x}\n" for address in chosen))

    return bench.made(f"symbolize/{name}-{count}", make) / "addresses"


def _one_by_one(bench: Bench) -> Path:
    def make(folder: Path) -> None:
        source = ROOT / "scripts/benchmark/one_by_one.c"
        run("cc", "-O2", "-D_GNU_SOURCE", source, "-o", folder / "one_by_one")

    return bench.made("programs/one_by_one", make) / "one_by_one"


def _symbolize(bench: Bench, name: str, find_binary: Callable[[], Path], manner: str) -> Case:
    binary = find_binary()
    count, waits = MANNERS[manner]
    addresses = _addresses(bench, name, binary, count)
    caller: list[Word] = [_one_by_one(bench)] if waits else []

    def command(*program: Word) -> Command:
        return Command([*caller, *program, f"--obj={binary}"], addresses, {"DEBUGINFOD_URLS": ""})

    peer = "llvm-symbolizer-22"
    return Case(command(bench.profconv, "symbolize"), command(peer), peer_name=peer)


def benchmarks(bench: Bench) -> Iterator[Benchmark]:
    binaries: dict[str, Callable[[], Path]] = {
        name: partial(Path, path) for name, path in DEBIAN_BINARIES.items()
    }
    binaries["googletest"] = lambda: workloads.googletest(bench).binaries[0]
    for workload in workloads.from_corpora(bench).values():
        binaries[workload.binaries[0].name] = partial(Path, workload.binaries[0])
    for manner in MANNERS:
        for name, binary in binaries.items():
            prepare = partial(_symbolize, bench, name, binary, manner)
            yield Benchmark(f"symbolize/{manner}/{name}", prepare)
