"""perf.data inputs, beside perf script, llvm-profgen and hotspot-perfparser."""

import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..branch_walk import Program, branch_recording
from ..heap_workloads import GOOGLETEST
from ..model import ROOT, Bench, Benchmark, Case, Command, Failure, Word, run

FLAGS = (
    "-O2",
    "-g",
    "-w",
    "-fdebug-info-for-profiling",
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
)
CALL_GRAPHS = {"fp": "fp", "dwarf": "dwarf,4096"}


@dataclass(frozen=True)
class Workload:
    name: str
    program: Callable[[Bench], Path]
    repeat_option: str  # With a number, makes the program run that much longer.
    samples: int  # At least.


def _busy(bench: Bench) -> Path:
    def make(folder: Path) -> None:
        run("clang-22", *FLAGS, ROOT / "inputs/bench/busy.c", "-o", folder / "busy")

    return bench.made("programs/perf-busy", make) / "busy"


def _googletest(bench: Bench) -> Path:
    sources = ("src/gtest-all.cc", "src/gtest_main.cc", "test/googletest-printers-test.cc")

    def make(folder: Path) -> None:
        includes = (f"-I{GOOGLETEST}", f"-I{GOOGLETEST}/include")
        paths = (GOOGLETEST / source for source in sources)
        run("clang++-22", *FLAGS, *includes, *paths, "-o", folder / "googletest")

    return bench.made("programs/perf-googletest", make) / "googletest"


WORKLOADS = (
    Workload("small", _busy, "{}000", 2_000),
    Workload("googletest", _googletest, "--gtest_repeat={}", 100_000),
)


def _home(recording: Path) -> dict[str, str]:
    """perf's cache of binaries lies beside each recording."""
    return {"HOME": str(recording.parent), "DEBUGINFOD_URLS": ""}


def _recording(bench: Bench, workload: Workload, call_graph: str) -> Path:
    program = workload.program(bench)

    def make(folder: Path) -> None:
        path, repeats = folder / "perf.data", 30
        options = ("-e", "cpu-clock", "-F", "15000", "--call-graph", CALL_GRAPHS[call_graph])
        while True:
            path.unlink(missing_ok=True)
            command: list[Word] = [program, workload.repeat_option.format(repeats)]
            run("perf", "record", *options, "-o", path, *command, cwd=folder, env=_home(path))
            samples = json.loads(run(bench.profconv, "show", "--format=json", path))["samples"]
            if samples >= workload.samples:
                return
            repeats = int(repeats * 1.1 * workload.samples / max(samples, 100)) + 1

    return bench.made(f"perf/{workload.name}-{call_graph}", make) / "perf.data"


def _branch_recording(bench: Bench, workload: Workload) -> Path:
    path = workload.program(bench)

    def make(folder: Path) -> None:
        program, depth = Program(path), 32
        branches = itertools.islice(program.walk(1), workload.samples * depth)
        (folder / "perf.data").write_bytes(branch_recording(program, branches, depth))

    return bench.made(f"perf/{workload.name}-branches", make) / "perf.data"


def _perf_script(recording: Path) -> Command:
    fields = ("-F", "comm,ip,sym", "--inline")
    return Command(["perf", "script", "-i", recording, *fields], env=_home(recording))


def _perfparser(recording: Path) -> Command:
    for program in Path("/usr/lib").glob("*/libexec/hotspot-perfparser"):
        return Command([program, "--input", recording, "--output", "out"], env=_home(recording))
    raise Failure("hotspot-perfparser is missing; run scripts/setup")


def _view(
    bench: Bench,
    workload: Workload,
    call_graph: str,
    arguments: tuple[str, ...],
    peer: Callable[[Path], Command] | None,
) -> Case:
    recording = _recording(bench, workload, call_graph)
    ours = Command([bench.profconv, *arguments, recording], env=_home(recording))
    return Case(ours, peer(recording) if peer else None, [recording])


def _perf_report(recording: Path) -> Command:
    return Command(["perf", "report", "-i", recording, "--stdio"], env=_home(recording))


def _perf_stats(recording: Path) -> Command:
    return Command(["perf", "report", "-i", recording, "--stats"], env=_home(recording))


def _sample_profile(bench: Bench, workload: Workload, with_branches: bool, text: bool) -> Case:
    """llvm-profgen refuses a recording without branch stacks."""
    program = workload.program(bench)
    path = _branch_recording(bench, workload) if with_branches else _recording(bench, workload, "fp")
    ours: list[Word] = [bench.profconv, "convert", path, "--profiled-binary", program]
    theirs: list[Word] = ["llvm-profgen-22", f"--perfdata={path}", f"--binary={program}"]
    return Case(
        Command([*ours, "--format=sample-text" if text else "--format=sample", "-o", "out"]),
        Command([*theirs, "--format=text" if text else "--format=extbinary", "-o", "out"])
        if with_branches
        else None,
        [path],
    )


def _convert_to(output_format: str) -> tuple[str, ...]:
    return ("convert", f"--format={output_format}", "-o", "out")


def benchmarks(bench: Bench) -> Iterator[Benchmark]:
    for workload in WORKLOADS:
        view = partial(_view, bench, workload)
        profile = partial(_sample_profile, bench, workload)
        cases = {
            "folded": partial(view, "fp", _convert_to("folded"), _perf_script),
            "folded-dwarf": partial(view, "dwarf", _convert_to("folded"), _perf_script),
            "folded-dwarf-hotspot": partial(view, "dwarf", _convert_to("folded"), _perfparser),
            "pprof": partial(view, "fp", _convert_to("pprof"), None),
            "html": partial(view, "fp", _convert_to("html"), None),
            "report": partial(view, "fp", ("report",), _perf_report),
            "show": partial(view, "fp", ("show", "--format=json"), _perf_stats),
            "sample": partial(profile, True, False),
            "sample-text": partial(profile, True, True),
            "sample-plain": partial(profile, False, False),
        }
        for name, prepare in cases.items():
            yield Benchmark(f"perf/{name}/{workload.name}", prepare)
