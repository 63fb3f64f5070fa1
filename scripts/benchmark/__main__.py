"""Runs profconv beside the tools that it replaces, and prints a Markdown table.

Each figure is the median of whole-process runs, taken in turns with the peer's, with the inputs in
the page cache. The floor is the time to read the inputs and write as many bytes as profconv did.
Missing Debian packages are installed first.
Workloads are generated on first use and kept in the work folder; delete it to make them anew.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from . import areas, table
from .model import ROOT, Bench, Benchmark, Failure, run
from .timing import Result, Timer


def _absolute(text: str) -> Path:
    return Path(text).resolve()


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option = parser.add_argument
    option("names", nargs="*", metavar="NAME", help="run those whose name holds this; * is any")
    option("--list", action="store_true", help="print the names and stop")
    option(
        "--corpus",
        type=_absolute,
        action="append",
        default=[],
        metavar="DIR",
        help="also use DIR/PROGRAM/PROGRAM with DIR/PROGRAM/*.memprofraw; may be repeated",
    )
    option("--profconv", type=_absolute, metavar="FILE", help="default: build one in build/")
    option("--work", type=_absolute, default=ROOT / "build/bench", metavar="DIR")
    option("--runs", type=int, default=5, metavar="N", help="of each command; default: 5")
    option("--no-peers", action="store_true", help="time profconv alone")
    arguments = parser.parse_args()
    for corpus in arguments.corpus:
        if not corpus.is_dir():
            parser.error(f"{corpus} is not a folder")
    return arguments


def _find_benchmarks(bench: Bench, names: list[str]) -> list[Benchmark]:
    modules = [
        importlib.import_module(f"{areas.__name__}.{module.name}")
        for module in pkgutil.iter_modules(areas.__path__)
    ]
    return [
        benchmark
        for module in modules
        for benchmark in module.benchmarks(bench)
        if any(fnmatch(benchmark.name, f"*{name}*") for name in names or [""])
    ]


def _run_all(benchmarks: list[Benchmark], timer: Timer) -> dict[str, Result]:
    results = {}
    print(table.head(table.RESULT_COLUMNS), flush=True)
    for benchmark in benchmarks:
        try:
            results[benchmark.name] = timer.time(benchmark.prepare())
            print(table.result_row(benchmark.name, results[benchmark.name]), flush=True)
        except Failure as failure:
            print(f"{benchmark.name}: {failure}", file=sys.stderr)
    return results


def _print_growth(benchmarks: list[Benchmark], results: dict[str, Result]) -> None:
    rows = [
        table.growth_row(small, results[small], large.name, results[large.name])
        for large in benchmarks
        if (small := large.grows_from or "") in results and large.name in results
    ]
    if rows:
        print("", table.head(table.GROWTH_COLUMNS), *rows, sep="\n")


def main() -> int:
    arguments = _parse_arguments()
    bench = Bench(arguments.profconv or ROOT / "build/profconv", arguments.work, arguments.corpus)
    benchmarks = _find_benchmarks(bench, arguments.names)
    if not benchmarks:
        raise Failure("no benchmark has such a name; see --list")
    if arguments.list:
        print(*(benchmark.name for benchmark in benchmarks), sep="\n")
        return 0
    run(ROOT / "scripts/setup", "bench")
    if not arguments.profconv:
        run("cmake", "-S", ROOT, "-B", ROOT / "build")
        targets = ("profconv", "profconv_library")
        run("cmake", "--build", ROOT / "build", "--parallel", "--target", *targets)
    bench.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        timer = Timer(Path(scratch), arguments.runs, not arguments.no_peers)
        results = _run_all(benchmarks, timer)
    _print_growth(benchmarks, results)
    return int(len(results) < len(benchmarks))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as error:
        sys.exit(f"scripts/bench: {error}")
