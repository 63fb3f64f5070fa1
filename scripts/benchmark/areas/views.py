"""show, report, diff and the exports for people."""

from collections.abc import Callable, Iterator
from functools import partial

from .. import heap_workloads as workloads
from ..heap_workloads import PROFDATA, Workload
from ..model import Bench, Benchmark, Case, Command, Word

Source = Callable[[], Workload]

# No other tool makes these, so their peer is our own conversion for the compiler.
VIEWS = {
    "facts": ["show", "--format=json"],
    "report": ["report"],
    "pprof": ["convert", "--format=pprof", "-o", "out"],
    "folded": ["convert", "--format=folded", "-o", "out"],
    "html": ["convert", "--format=html", "-o", "out"],
}

# Listings are a hundred times the size of an indexed profile.
MAX_LISTED_SIZE = 16 << 20


def _beside_convert(bench: Bench, workload: Workload, words: list[Word], reads: int = 1) -> Case:
    return Case(
        Command([bench.profconv, *words, *workload.arguments]),
        Command([bench.profconv, "convert", *workload.arguments, "-o", "out"]),
        [*workload.raws] * reads,
    )


def _view(bench: Bench, source: Source, view: str) -> Case:
    return _beside_convert(bench, source(), [*VIEWS[view]])


def _diff(bench: Bench, source: Source) -> Case:
    workload = source()
    return _beside_convert(bench, workload, ["diff", *workload.raws], reads=2)


def _named_report(bench: Bench, source: Source) -> Case:
    """Names for an indexed profile take a pass over all of the binary's debug info."""
    workload = source()
    named = Workload(workload.binaries, [workloads.indexed(bench, workload)])
    return Case(Command([bench.profconv, "report", *named.arguments]), None, named.raws)


def _show(bench: Bench, source: Source, form: str) -> Case:
    workload = source()
    if form == "indexed":
        workload = Workload([], [workloads.indexed(bench, workload)])
    words = ["show", "--memory", *workload.arguments]
    return Case(Command([bench.profconv, *words]), Command([PROFDATA, *words]), workload.raws)


def benchmarks(bench: Bench) -> Iterator[Benchmark]:
    generated = workloads.generated(bench)
    sources = {name: generated[name] for name in ("tiny", "googletest", "medium")}
    listed = ["tiny", "googletest"]
    for name, workload in workloads.from_corpora(bench).items():
        if len(workload.raws) == 1:
            sources[name] = partial(Workload, workload.binaries, workload.raws)
            if workload.raws[0].stat().st_size <= MAX_LISTED_SIZE:
                listed.append(name)

    for name, source in sources.items():
        for view in VIEWS:
            yield Benchmark(f"views/{view}/{name}", partial(_view, bench, source, view))
        yield Benchmark(f"views/diff/{name}", partial(_diff, bench, source))
        yield Benchmark(f"views/report-indexed/{name}", partial(_named_report, bench, source))
    for name in listed:
        for form in ("raw", "indexed"):
            yield Benchmark(f"views/show-{form}/{name}", partial(_show, bench, sources[name], form))
    for view in ("report", "pprof", "html"):
        large = partial(_view, bench, generated["large"], view)
        yield Benchmark(f"views/{view}/large", large, grows_from=f"views/{view}/medium")
