"""Properties of merging, on seeded random profiles and real runs."""

import random
from pathlib import Path

import pytest
from heap_content import (
    assert_same_as_llvm,
    content,
    convert,
    converted,
    decoded,
    llvm_convert,
)
from heap_programs import library
from heap_yaml import alloc_site, frame, function_record, random_profile, write_profile
from memprofdump import guid
from tools import profconv, run

FULL = "--memprof-full-schema"
WRITERS = [
    "--clang-version=17",
    "--memprof-version=2",
    "--memprof-version=3",
    "--memprof-version=4",
    "--text",
]


@pytest.fixture(params=range(3))
def rng(request):
    return random.Random(request.param)


@pytest.fixture
def inputs(rng, library):
    """Raw, indexed and YAML profiles, whose contexts overlap."""
    texts = [random_profile(f"{i}.yaml", rng.random()) for i in range(4)]
    indexed = [convert(text, FULL, output=text.with_suffix(".profdata")) for text in texts[2:]]
    return [*texts[:2], *indexed, *library.runs]


def test_random_profiles_come_out_as_llvms(rng):
    text = random_profile("random.yaml", rng.random(), 300)
    theirs = llvm_convert(text)
    assert_same_as_llvm(convert(text), theirs)
    assert converted(theirs) == converted(text)


@pytest.mark.parametrize("writer", WRITERS)
def test_order_and_threads_do_not_change_the_bytes(rng, inputs, library, writer):
    expected = converted(*inputs, library.binary, writer, FULL, "-j1")
    for threads in 2, 7:
        rng.shuffle(inputs)
        assert converted(*inputs, library.binary, writer, FULL, f"-j{threads}") == expected


def test_compression_does_not_change_the_bytes(inputs, library):
    packed = [f"{i}.zst" for i in range(len(inputs))]
    for plain, name in zip(inputs, packed):
        run("zstd", "-q", plain, "-o", name)
    convert(*packed, library.binary, output="out.zst")
    unpacked = run("zstd", "-dc", "out.zst", text=False).stdout
    assert unpacked == converted(*inputs, library.binary)


def test_pipes_do_not_change_the_bytes(inputs, library):
    for path in inputs:
        arguments = ["merge", "-", library.binary, "-o", "-"]
        piped = profconv(*arguments, input=path.read_bytes(), text=False).stdout
        assert piped == converted(path, library.binary)


@pytest.mark.parametrize("schema", [[], [FULL]])
def test_stages_do_not_change_the_bytes(rng, inputs, library, schema):
    expected = converted(*inputs, library.binary, *schema)
    while len(inputs) > 1:
        rng.shuffle(inputs)
        shard = [inputs.pop() for _ in range(rng.randint(2, min(3, len(inputs))))]
        writer = rng.choice(WRITERS[1:])
        inputs.append(convert(*shard, library.binary, writer, *schema, output=f"s{len(inputs)}"))
    assert converted(*inputs, *schema) == expected


@pytest.mark.parametrize("schema", [[], [FULL]])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_writer_round_trips(inputs, library, writer, schema):
    written = convert(*inputs, library.binary, writer, *schema)
    assert converted(written, writer, *schema) == written.read_bytes()
    assert converted(written) == converted(*inputs, library.binary)


def test_a_weight_is_that_many_copies(rng, inputs, library):
    weights = {path: rng.randint(1, 4) for path in inputs}
    weighted = [f"--weighted-input={weight},{path}" for path, weight in weights.items()]
    copies = [path for path, weight in weights.items() for _ in range(weight)]
    assert converted(*weighted, library.binary, FULL) == converted(*copies, library.binary, FULL)


def one_context(path, **fields):
    return write_profile(path, function_record("f", [alloc_site([frame("f")], **fields)]))


def block_of(path):
    (site,) = decoded(path).records[guid("f")].allocs
    return site.info


def test_sums_minima_and_maxima():
    one_context("a", AllocCount=1, TotalSize=10, MinSize=10, MaxSize=10, MinLifetime=8)
    one_context("b", AllocCount=2, TotalSize=50, MinSize=20, MaxSize=30)
    block = block_of(convert("a", "b", FULL))
    fields = ("AllocCount", "TotalSize", "MinSize", "MaxSize", "MinLifetime")
    assert [block[name] for name in fields] == [3, 60, 10, 30, 8]


@pytest.mark.parametrize(
    "count, size, weight", [(3_000_000_000, 16, 5), (1000, 1 << 50, 4_000_000_000)]
)
def test_a_sum_that_overflows_is_scaled_with_its_averages_kept(count, size, weight):
    averages = {"TotalSize": size, "TotalLifetime": 250_000, "TotalLifetimeAccessDensity": 4}
    one_context("a", AllocCount=count, **{name: n * count for name, n in averages.items()})
    profconv("merge", f"--weighted-input={weight},a", "--memprof-version=4", "-o", "out")
    block = block_of("out")
    assert block["AllocCount"] >= count
    for name, average in averages.items():
        assert block[name] / block["AllocCount"] == pytest.approx(average, rel=1e-3)
    assert decoded("out").summary["NumColdContexts"] == 1


def test_the_output_may_be_an_input(library):
    first, *others = library.runs
    nightly = convert(first, library.binary)
    for raw in others:
        convert(nightly, raw, library.binary, output=nightly)
    assert nightly.read_bytes() == converted(*library.runs, library.binary)


def test_random_hotness_follows_its_seed():
    text = random_profile("random.yaml", 1)

    def rolled(seed):
        flags = ["--memprof-random-hotness", f"--memprof-random-hotness-seed={seed}"]
        profconv("merge", text, *flags, "--memprof-version=4", "-o", "out")
        return Path("out").read_bytes()

    assert rolled(1) == rolled(1) != rolled(2)
    summary = decoded("out").summary
    assert 0 < summary["NumColdContexts"] < summary["NumContexts"]
    assert content("out").allocs.keys() == content(convert(text)).allocs.keys()
