"""Converting heap profiles, beside llvm-profdata."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice

from .. import heap_workloads as workloads
from ..heap_workloads import PROFDATA, Workload
from ..model import Bench, Benchmark, Case, Command, Word

Source = Callable[[], Workload]

# A corpus's program whose runs are all this short also stands in for thousands of runs.
SHORT_RUN_BYTES = 2_000_000

# Our options, and llvm-profdata's for the same output where it has any.
OUTPUTS: dict[str, tuple[list[str], list[str] | None]] = {
    "section0": (["--clang-version=18", "-o", "out"], None),
    "section2": (["--memprof-version=2", "-o", "out"],) * 2,
    "section4": (["--memprof-version=4", "-o", "out"],) * 2,
    "full-schema": (["--memprof-full-schema", "-o", "out"],) * 2,
    "zstd": (["-o", "out.zst"], None),
}


def _merge(program: Word, arguments: Sequence[Word]) -> Command:
    return Command([program, "merge", *arguments, "-o", "out"])


def _convert(bench: Bench, source: Source) -> Case:
    """Given several files llvm-profdata drops most of what it reads: it is a peer for time only."""
    workload = source()
    return Case(
        _merge(bench.profconv, workload.arguments),
        _merge(PROFDATA, workload.arguments),
        workload.raws,
    )


def _many_files(bench: Bench, source: Callable[[int], Workload], count: int) -> Case:
    workload, sample = source(count), source(20)
    return Case(
        Command(_merge(bench.profconv, workload.arguments).argv, open_files=256),
        _merge(PROFDATA, sample.arguments),
        workload.raws,
        peer_repeats=count / len(sample.raws),
    )


def _repeated(workload: Workload, count: int) -> Workload:
    return Workload(workload.binaries, list(islice(cycle(workload.raws), count)))


def _many_binaries(bench: Bench, count: int) -> Case:
    """llvm-profdata takes one binary at a time."""
    workload = workloads.many_binaries(bench, count)
    return Case(
        _merge(bench.profconv, workload.arguments),
        _merge(PROFDATA, workloads.many_binaries(bench, 1).arguments),
        workload.raws,
        peer_repeats=count,
    )


def _write(bench: Bench, source: Source, output: str) -> Case:
    workload = source()
    ours, theirs = OUTPUTS[output]
    return Case(
        Command([bench.profconv, "merge", *workload.arguments, *ours]),
        Command([PROFDATA, "merge", *workload.arguments, *theirs]) if theirs else None,
        workload.raws,
    )


def _write_yaml(bench: Bench, source: Source) -> Case:
    profile = workloads.indexed(bench, source())
    return Case(
        Command([bench.profconv, "merge", profile, "--text", "-o", "out"]),
        Command([PROFDATA, "show", "--memory", profile]),
        [profile],
    )


def _read_indexed(bench: Bench, source: Source) -> Case:
    """No peer: llvm-profdata's merge skips the MemProf section."""
    profile = workloads.indexed(bench, source())
    return Case(_merge(bench.profconv, [profile]), None, [profile])


def _read_yaml(bench: Bench, source: Source) -> Case:
    text = workloads.yaml(bench, source())
    return Case(_merge(bench.profconv, [text]), _merge(PROFDATA, [text]), [text])


def _read_zstd(bench: Bench, source: Source) -> Case:
    workload = source()
    packed = Workload(workload.binaries, [workloads.compressed(bench, workload)])
    return Case(_merge(bench.profconv, packed.arguments), None, packed.raws)


def _ten_times(name: str, size: int, prepare: Callable[[int], Case]) -> Iterator[Benchmark]:
    small = f"heap/{name}/{size}"
    yield Benchmark(small, partial(prepare, size))
    yield Benchmark(f"heap/{name}/{size * 10}", partial(prepare, size * 10), grows_from=small)


def benchmarks(bench: Bench) -> Iterator[Benchmark]:
    generated = workloads.generated(bench)
    for name, source in generated.items():
        smaller = "heap/convert/medium" if name == "large" else None
        yield Benchmark(f"heap/convert/{name}", partial(_convert, bench, source), smaller)
    for name, workload in workloads.from_corpora(bench).items():
        source = partial(Workload, workload.binaries, workload.raws)
        yield Benchmark(f"heap/corpus/{name}", partial(_convert, bench, source))
        sizes = [raw.stat().st_size for raw in workload.raws]
        if len(sizes) > 1 and max(sizes) < SHORT_RUN_BYTES:
            again = partial(_many_files, bench, partial(_repeated, workload))
            yield from _ten_times(f"corpus/{name}", 200, again)

    runs = partial(workloads.many_files, bench)
    yield from _ten_times("files", 200, partial(_many_files, bench, runs))
    yield from _ten_times("binaries", 4, partial(_many_binaries, bench))
    yield from _ten_times(
        "depth", 25, lambda depth: _convert(bench, partial(workloads.deep_stacks, bench, depth))
    )

    for name in ("tiny", "medium"):
        source = generated[name]
        yield Benchmark(f"heap/read-indexed/{name}", partial(_read_indexed, bench, source))
        yield Benchmark(f"heap/read-zstd/{name}", partial(_read_zstd, bench, source))
        for output in OUTPUTS:
            yield Benchmark(f"heap/write-{output}/{name}", partial(_write, bench, source, output))
    for name in ("tiny", "googletest"):  # YAML is a hundred times the size of an indexed file.
        yield Benchmark(f"heap/read-yaml/{name}", partial(_read_yaml, bench, generated[name]))
        yield Benchmark(f"heap/write-yaml/{name}", partial(_write_yaml, bench, generated[name]))
    large = partial(_read_indexed, bench, generated["large"])
    yield Benchmark("heap/read-indexed/large", large, grows_from="heap/read-indexed/medium")
