"""Programs with their raw heap profiles, generated or from a corpus, for any area to use."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from .model import ROOT, Bench, Word, run

T = TypeVar("T")

PROFDATA = "llvm-profdata-22"
GOOGLETEST = Path("/usr/src/googletest/googletest")
FLAGS = (
    "-O2",
    "-fmemory-profile",
    "-fdebug-info-for-profiling",
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
    "-fno-optimize-sibling-calls",
)


@dataclass(frozen=True)
class Workload:
    binaries: Sequence[Path]
    raws: Sequence[Path]

    @property
    def arguments(self) -> list[Word]:
        """The profiles and their binaries, as profconv and llvm-profdata both take them."""
        return [*self.raws, *(f"--profiled-binary={binary}" for binary in self.binaries)]


def _on_all_cores(task: Callable[[T], object], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(task, items))


def _record(raw: Path, *argv: Word, options: str = "") -> None:
    folder = raw.with_suffix(".run")
    folder.mkdir()
    run(*argv, cwd=folder, env={"MEMPROF_OPTIONS": f"log_path=raw:{options}"})
    (written,) = folder.iterdir()
    written.rename(raw)
    folder.rmdir()


def _link(program: Path, *objects: Path, build_id: str = "sha1") -> None:
    run("clang++-22", "-fmemory-profile", f"-Wl,--build-id={build_id}", *objects, "-o", program)


def _program(bench: Bench, source: str) -> Path:
    """A program of inputs/bench, with its object file beside it."""
    name = Path(source).stem

    def make(folder: Path) -> None:
        code = folder / f"{name}.o"
        run("clang-22", *FLAGS, "-gmlt", "-c", ROOT / "inputs/bench" / source, "-o", code)
        _link(folder / name, code)

    return bench.made(f"programs/{name}", make) / name


def _one_run(bench: Bench, source: str, *arguments: int, options: str = "") -> Workload:
    program = _program(bench, source)
    words = [str(argument) for argument in arguments]
    folder = bench.made(
        "runs/" + "-".join([program.name, *words]),
        lambda folder: _record(folder / "run.memprofraw", program, *words, options=options),
    )
    return Workload([program], [folder / "run.memprofraw"])


def contexts(bench: Bench, rounds: int) -> Workload:
    """Some 400 contexts for each round, from a small program."""
    return _one_run(bench, "contexts.cpp", 1, rounds)


def deep_stacks(bench: Bench, depth: int) -> Workload:
    """The same number of contexts at any depth up to 250."""
    return _one_run(bench, "deep.c", depth, 20_000, options="malloc_context_size=255")


def many_files(bench: Bench, count: int) -> Workload:
    """Up to 2,000 runs of one program. As in a fleet, the same few kinds of work come up often."""
    program = _program(bench, "contexts.cpp")

    def raw(folder: Path, number: int) -> Path:
        return folder / f"{number}.memprofraw"

    def make(folder: Path) -> None:
        _on_all_cores(lambda n: _record(raw(folder, n), program, str(n % 50), "2"), range(2000))

    folder = bench.made("runs/many-files", make)
    return Workload([program], [raw(folder, number) for number in range(count)])


def many_binaries(bench: Bench, count: int) -> Workload:
    """One run each of up to 40 programs, which differ in their build ids."""
    code = _program(bench, "contexts.cpp").with_suffix(".o")

    def add(folder: Path, number: int) -> None:
        _link(folder / str(number), code, build_id=f"0x{number + 1:016x}")
        _record(folder / f"{number}.memprofraw", folder / str(number), str(number), "10")

    folder = bench.made("runs/many-binaries", lambda f: _on_all_cores(partial(add, f), range(40)))
    binaries = [folder / str(number) for number in range(count)]
    return Workload(binaries, [binary.with_suffix(".memprofraw") for binary in binaries])


def googletest(bench: Bench) -> Workload:
    """A real program with full debug info: GoogleTest running some of its own tests."""
    sources = [
        "test/googletest-printers-test.cc",
        "src/gtest-all.cc",
        "test/gtest_pred_impl_unittest.cc",
        "test/gtest-typed-test_test.cc",
        "test/gtest-typed-test2_test.cc",
        "test/googletest-filepath-test.cc",
        "test/googletest-message-test.cc",
        "src/gtest_main.cc",
    ]
    compiler = ("clang++-22", *FLAGS, "-g", "-w", f"-I{GOOGLETEST}", f"-I{GOOGLETEST}/include")

    def make(folder: Path) -> None:
        _on_all_cores(lambda source: run(*compiler, "-c", GOOGLETEST / source, cwd=folder), sources)
        _link(folder / "googletest", *sorted(folder.glob("*.o")))
        _record(folder / "run.memprofraw", folder / "googletest")

    folder = bench.made("programs/googletest", make)
    return Workload([folder / "googletest"], [folder / "run.memprofraw"])


def generated(bench: Bench) -> dict[str, Callable[[], Workload]]:
    """Single runs by name, from the smallest to the largest."""
    return {
        "tiny": partial(contexts, bench, 1),
        "googletest": partial(googletest, bench),
        "medium": partial(contexts, bench, 300),
        "large": partial(contexts, bench, 3000),
    }


def from_corpora(bench: Bench) -> dict[str, Workload]:
    """Each run of the corpora as "PROGRAM/RUN", and a program's runs together as "PROGRAM/all"."""
    found = {}
    for folder in (folder for corpus in bench.corpora for folder in sorted(corpus.iterdir())):
        binaries = [folder / folder.name]
        raws = sorted(folder.glob("*.memprofraw"))
        found.update({f"{folder.name}/{raw.stem}": Workload(binaries, [raw]) for raw in raws})
        if len(raws) > 1:
            found[f"{folder.name}/all"] = Workload(binaries, raws)
    return found


def _derived(bench: Bench, workload: Workload, name: str, make: Callable[[Path], object]) -> Path:
    key = "".join(f"{raw}{raw.stat().st_mtime_ns}" for raw in workload.raws)
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    return bench.made(f"derived/{digest}-{name}", lambda folder: make(folder / name)) / name


def indexed(bench: Bench, workload: Workload) -> Path:
    """A single run as llvm-profdata converts it."""
    merge = partial(run, PROFDATA, "merge", *workload.arguments, "-o")
    return _derived(bench, workload, "profdata", merge)


def yaml(bench: Bench, workload: Workload) -> Path:
    """A single run as llvm-profdata prints it."""
    show = partial(run, PROFDATA, "show", "--memory", indexed(bench, workload), "-o")
    return _derived(bench, workload, "yaml", show)


def compressed(bench: Bench, workload: Workload) -> Path:
    """A single run's raw profile as zstd packs it."""
    return _derived(bench, workload, "zst", partial(run, "zstd", "-q", *workload.raws, "-o"))
