"""The C library, through the programs of inputs/library, beside LLVM's tools."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .. import heap_workloads as workloads
from ..heap_workloads import PROFDATA, Workload
from ..model import ROOT, Bench, Benchmark, Case, Command, run


def _client(bench: Bench, name: str) -> Path:
    """Built anew each time, since it is tied to the library beside the program being measured."""
    build = bench.profconv.parent
    program = bench.made("library/clients", lambda _: None) / name
    source = ROOT / "inputs/library" / f"{name}.c"
    library = (f"-I{ROOT}/converter/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lprofconv")
    run("cc", "-O2", source, *library, "-o", program)
    return program


def _convert(bench: Bench, source: Callable[[], Workload]) -> Case:
    workload = source()
    return Case(
        Command([_client(bench, "convert"), "out", workload.binaries[0], *workload.raws]),
        Command([PROFDATA, "merge", *workload.arguments, "-o", "out"]),
        workload.raws,
    )


def _symbolize(bench: Bench, count: int) -> Case:
    """Addresses of calls, spread evenly over googletest's program."""
    binary = workloads.googletest(bench).binaries[0]

    def make(folder: Path) -> None:
        code = run("llvm-objdump-22", "-d", "--no-show-raw-insn", binary).decode()
        calls = re.findall(r"^ *(\w+):\s+(?:callq?|blr?)\s", code, re.M)
        chosen = (calls[i * len(calls) // count] for i in range(count))
        (folder / "addresses").write_text("".join(f"0x{address}\n" for address in chosen))

    addresses = bench.made(f"library/addresses-{count}", make) / "addresses"
    return Case(
        Command([_client(bench, "symbolize"), binary], stdin=addresses),
        Command(["llvm-symbolizer-22", f"--obj={binary}"], stdin=addresses),
        [addresses],
    )


def benchmarks(bench: Bench) -> Iterator[Benchmark]:
    generated = workloads.generated(bench)
    for name in ("tiny", "medium"):
        yield Benchmark(f"library/convert/{name}", partial(_convert, bench, generated[name]))
    for count in (10, 50000):
        yield Benchmark(f"library/symbolize/{count}", partial(_symbolize, bench, count))
