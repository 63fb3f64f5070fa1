"""Every version of the raw and indexed formats, against LLVM's own tools and compilers."""

import shutil
from pathlib import Path

import pytest
from heap_content import (
    assert_same_as_llvm,
    content,
    contexts,
    convert,
    converted,
    decoded,
    llvm_convert,
    naming,
)
from heap_programs import LIBRARY, LIBRARY_FUNCTIONS, build_cpp, hints, library
from memprofdump import FIELDS, guid
from tools import build, record, refusal, run

# These hold the same value whichever of two blocks comes first.
ORDER_FREE = [name for name, _ in FIELDS if name.startswith(("AllocCount", "Total", "Min", "Max"))]

TREE = """
#include <map>
#include <memory>
#include <string>
#include <vector>
struct Node {
  std::map<std::string, int> attributes;
  std::vector<std::unique_ptr<Node>> children;
};
template <int Kind> std::unique_ptr<Node> grow(int depth) {
  auto node = std::make_unique<Node>();
  node->attributes[std::string(30 + Kind, 'x')] = depth;
  if (depth) {
    node->children.push_back(grow<(Kind + 1) % 3>(depth - 1));
    node->children.push_back(grow<(Kind + 2) % 3>(depth - 1));
  }
  return node;
}
int main() { return grow<0>(5)->children.empty(); }
"""


def header_word(path, index):
    return int.from_bytes(Path(path).read_bytes()[8 * index :][:4], "little")


@pytest.fixture(scope="module")
def containers(tmp_path_factory):
    """A run of a program that is deep in the standard library, as arguments for a conversion."""
    folder = tmp_path_factory.mktemp("containers")
    program = build(folder / "tree", TREE, "-O2")
    return [record(folder / "raw", program), *naming(program)]


@pytest.mark.parametrize("section", [2, 3, 4])
def test_the_content_is_llvms_in_no_more_bytes(containers, section):
    arguments = [*containers, f"--memprof-version={section}"]
    ours, theirs = convert(*arguments), llvm_convert(*arguments)
    assert len(content(ours).allocs) > 500
    assert_same_as_llvm(ours, theirs)
    assert ours.stat().st_size <= theirs.stat().st_size
    assert decoded(ours).section_version == section


@pytest.mark.parametrize("section", [2, 3, 4])
def test_llvm_reads_what_we_write(containers, section):
    ours = convert(*containers, f"--memprof-version={section}")
    run("llvm-profdata-22", "show", "--memory", ours, "-o", "shown.yaml")
    assert converted("shown.yaml", f"--memprof-version={section}") == ours.read_bytes()


@pytest.mark.parametrize("options", ["", "--memprof-full-schema", "--write-prev-version"])
@pytest.mark.parametrize("section", [2, 3, 4])
def test_we_read_what_llvm_22_writes(containers, section, options):
    theirs = llvm_convert(*containers, f"--memprof-version={section}", *options.split())
    assert converted(theirs) == converted(*containers)


def test_random_hotness_of_llvm_does_not_multiply_contexts(library):
    def sizes(path):
        return {key: totals[:2] for key, totals in content(path).allocs.items()}

    arguments = [library.runs[0], library.binary]
    expected = sizes(convert(*arguments))
    for seed in 1, 2, 3:
        flags = ["--memprof-random-hotness", f"--memprof-random-hotness-seed={seed}"]
        assert sizes(convert(llvm_convert(*arguments, *flags))) == expected


def test_we_read_what_llvm_19_writes():
    arguments = [record("raw", build_cpp("app", LIBRARY, clang=19), "adl"), *naming("app")]
    expected = converted(*arguments)
    for section in range(4):
        theirs = llvm_convert(*arguments, f"--memprof-version={section}", release=19)
        assert converted(theirs) == expected, section


def test_the_full_schema_holds_llvms_values(library):
    def blocks(path):
        return {
            (function, site.stack): [site.info[name] for name in ORDER_FREE]
            for function, entries in decoded(path).records.items()
            for site in entries.allocs
        }

    arguments = [library.runs[1], library.binary, "--memprof-full-schema"]
    ours = convert(*arguments)
    assert decoded(ours).schema == [name for name, _ in FIELDS]
    assert blocks(ours) == blocks(llvm_convert(*arguments))


def test_the_summary_of_section_4_is_llvms(library):
    arguments = [library.runs[0], library.binary, "--memprof-version=4"]
    arguments.append("--memprof-ave-lifetime-cold-threshold=0")
    summary = decoded(convert(*arguments)).summary
    assert summary["MaxColdTotalSize"] == 8192 and summary["MaxWarmTotalSize"] == 4096
    assert summary == decoded(llvm_convert(*arguments)).summary


@pytest.mark.parametrize(
    "clang, options",
    [
        (19, ""),
        (22, ""),
        (19, "--clang-version=17"),
        (19, "--clang-version=18"),
        (19, "--clang-version=19"),
        (22, "--clang-version=22"),
        (19, "--memprof-version=2"),
        (22, "--memprof-version=4"),
        (22, "--memprof-full-schema"),
        (22, "--write-prev-version"),
    ],
)
def test_clang_applies_the_output(library, clang, options):
    profile = convert(library.runs[0], library.binary, *options.split())
    assert hints(library.source, profile, clang=clang) == {"cold", "notcold"}


@pytest.mark.parametrize(
    "options, container",
    [
        ("", 12),
        ("--clang-version=17", 10),
        ("--clang-version=18", 11),
        ("--write-prev-version", 11),
    ],
)
def test_the_container_version(library, options, container):
    assert header_word(convert(library.runs[0], library.binary, *options.split()), 1) == container


@pytest.mark.parametrize("options", ["17 3", "19 4", "22 0"])
def test_a_section_that_the_chosen_clang_cannot_read_is_refused(library, options):
    clang, section = options.split()
    flags = [f"--clang-version={clang}", f"--memprof-version={section}"]
    message = refusal("merge", library.runs[0], library.binary, *flags, "-o", "out")
    assert f"clang {clang}" in message


@pytest.mark.parametrize(
    "clang, version, flags",
    [(14, 1, "-no-pie"), (14, 1, "-pie"), (16, 2, "-no-pie"), (16, 2, "-pie"), (19, 4, "-pie")],
)
def test_raw_profiles_of_older_runtimes(clang, version, flags):
    raw = record("raw", build_cpp("app", LIBRARY, flags, clang=clang), "addl")
    assert header_word(raw, 1) == version
    profile = convert(raw, *naming("app"))
    assert contexts(profile, LIBRARY_FUNCTIONS) == {
        "paper page archive visit main": (1, 8192),
        "paper page desk visit main": (2, 8192),
        "leaflet visit main": (1, 100),
    }
    # Version 1 has no densities. Zeros in their place would make the desk cold too.
    assert hints("app.cpp", profile) == {"cold", "notcold"}


def as_version_3(raw):
    """Debian has no runtime that writes version 3, which is 4 without the last two fields."""
    words = [int.from_bytes(raw[i : i + 8], "little") for i in range(0, 48, 8)]
    magic, _, _, segments, blocks, stacks = words
    count = int.from_bytes(raw[blocks : blocks + 8], "little")
    entries = b"".join(raw[blocks + 8 + 152 * i :][:140] for i in range(count))
    body = raw[segments : blocks + 8] + entries + bytes(-len(entries) % 8)
    header = [magic, 3, 48 + len(body) + len(raw) - stacks, 48, blocks, 48 + len(body)]
    return b"".join(word.to_bytes(8, "little") for word in header) + body + raw[stacks:]


def test_raw_versions_3_and_5_in_one_file(library):
    raw = library.runs[0]
    assert header_word(raw, 1) == 5
    Path("old").write_bytes(as_version_3(raw.read_bytes()))
    assert_same_as_llvm(convert("old", library.binary), llvm_convert("old", library.binary))
    Path("both").write_bytes(Path("old").read_bytes() + raw.read_bytes())
    assert converted("both", library.binary) == converted(raw, raw, library.binary)


@pytest.mark.parametrize("clang", [14, 16])
def test_a_rebuilt_binary_is_refused_though_the_profile_has_no_build_id(clang):
    raw = record("raw", build_cpp("app", LIBRARY, clang=clang), "adl")
    shutil.copy("app", "original")
    # The code moves by a few bytes, and its segment keeps its pages.
    build_cpp("app", LIBRARY.replace("kept = page", "kept = 0; kept = page"), clang=clang)
    assert "not a call" in refusal("merge", raw, *naming("app"), "-o", "out")
    assert not Path("out").exists()
    assert guid("archive") in decoded(convert(raw, *naming("original"))).records
