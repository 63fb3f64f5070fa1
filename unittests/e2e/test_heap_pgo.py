"""One file for both -fprofile-use and -fmemory-profile-use."""

from pathlib import Path

import pytest
from heap_content import content, convert, converted, decoded, llvm_convert
from heap_programs import hints, library
from tools import profconv, refusal, run

# Two counters for `main`, in a text profile that has every optional part of the container.
RICH = """:csir
:temporal_prof_traces
1
1
3
main,

main
1234
2
7
9
1
2
1
1
_ZTV5Shape:7
"""


def counters(profile, release=22):
    flags = ["--all-functions", "--counts", "--detailed-summary", "--binary-ids", "--ic-targets"]
    flags += ["--temporal-profile-traces", "--show-vtables"]
    return [
        run(f"llvm-profdata-{release}", "show", *flags, *more, profile).stdout
        for more in ([], ["--showcs"])
    ]


def trained(library, release):
    """A raw instrumentation profile of the library program."""
    run(f"clang++-{release}", "-O1", "-fprofile-generate", library.source, "-o", "trained")
    run("./trained", "addl", env={"LLVM_PROFILE_FILE": "pgo.profraw"})
    return "pgo.profraw"


@pytest.fixture
def rich():
    Path("rich.proftext").write_text(RICH)
    return llvm_convert("rich.proftext", "--keep-vtable-symbols", output="rich.profdata")


@pytest.mark.parametrize("release, container", [(19, 12), (22, 13)])
def test_the_counters_are_carried_and_clang_uses_both_halves(library, release, container):
    pgo = llvm_convert(trained(library, release), release=release)
    both = convert(pgo, library.runs[0], library.binary, output="both")
    assert counters(both, release) == counters(pgo, release)
    assert decoded(both).container_version == container and decoded(both).binary_ids
    assert content(both) == content(convert(library.runs[0], library.binary))

    assert hints(library.source, both, f"-fprofile-use={both}", clang=release)
    compiler = [f"clang++-{release}", "-O1", "-S", "-emit-llvm", library.source, "-o", "-"]
    assert '"function_entry_count", i64 4' in run(*compiler, f"-fprofile-use={both}").stdout


@pytest.mark.parametrize("section", [2, 3, 4])
def test_every_part_of_the_container_is_carried(library, rich, section):
    both = convert(rich, *library.runs, library.binary, f"--memprof-version={section}")
    shown = counters(both)
    assert "Temporal Profile Trace 0 (weight=3" in shown[0] and "_ZTV5Shape" in shown[0]
    assert shown == counters(rich)


def test_a_nightly_merge_gives_the_bytes_of_a_direct_one(library, rich):
    nightly = rich
    for raw, section in zip(library.runs, (4, 2, 3)):
        flag = f"--memprof-version={section}"
        nightly = convert(raw, nightly, library.binary, flag, output="nightly")
    assert nightly.read_bytes() == converted(rich, *library.runs, library.binary)


def test_llvms_combined_file_is_read(library):
    raw, pgo = library.runs[0], trained(library, 22)
    theirs = llvm_convert(pgo, raw, library.binary, "-j", 1, output="theirs")
    assert converted(theirs) == converted(llvm_convert(pgo), raw, library.binary)


def test_a_container_that_the_chosen_clang_cannot_read_is_refused(library, rich):
    arguments = [rich, library.runs[0], library.binary, "-o", "out"]
    message = refusal("merge", *arguments, "--clang-version=19")
    assert "version 13" in message and "llvm-profdata 19" in message
    profconv("merge", *arguments, "--clang-version=22")


def test_a_second_or_raw_instrumentation_profile_is_sent_to_llvm_profdata(library, rich):
    heap = [library.runs[0], library.binary, "-o", "out"]
    assert "llvm-profdata merge" in refusal("merge", rich, rich, *heap)
    assert "llvm-profdata merge" in refusal("merge", trained(library, 22), *heap)


def test_yaml_output_says_that_it_cannot_hold_the_counters(library, rich):
    arguments = [rich, library.runs[0], library.binary, "--text", "-o", "out"]
    assert "instrumentation" in refusal("merge", *arguments)


def test_views_leave_counters_aside(library, rich):
    profconv("merge", rich, library.runs[0], library.binary, "-o", "both")
    assert "allocations" in profconv("report", "both", "--weighted-input=2,both").stdout
