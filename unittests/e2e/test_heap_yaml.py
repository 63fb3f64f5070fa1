"""YAML profiles, as tools print them and as people write them."""

import json
from pathlib import Path

import pytest
from heap_content import content, contexts, convert, converted, decoded, llvm_convert
from heap_programs import library
from heap_yaml import alloc_site, call_site, frame, function_record, random_profile, write_profile
from memprofdump import DataAccess, guid
from tools import profconv, refusal, run

SECTION_4 = "--memprof-version=4"
STACK = [frame("leaf", inline=True), frame("host", 2), frame("main", 3)]
SITE = alloc_site(STACK, AllocCount=2, TotalSize=64)
DATA = r"""DataAccessProfiles:
  SampledRecords:
    - Symbol: table.llvm.7
      AccessCount: 5
      Locations: [ { FileName: "a: b #\"\\é😀.c", Line: 3 }, { Line: 4 } ]
    - { Hash: 12, AccessCount: 0 }
  KnownColdSymbols: [ '123', 'null', unused ]
  KnownColdStrHashes: [ 18446744073709551615 ]
"""


def llvm_show(profile):
    return run("llvm-profdata-22", "show", "--memory", profile).stdout


def test_we_print_the_lines_that_llvm_prints(library):
    arguments = [*library.runs, library.binary, "--memprof-full-schema"]
    ours = converted(*arguments, "--text").decode()
    assert sorted(ours.splitlines()) == sorted(llvm_show(convert(*arguments)).splitlines())


def test_llvm_reads_our_yaml():
    calls = [call_site([frame("main")], ["leaf", "0x5"])]
    write_profile("a", function_record("main", [alloc_site([frame("main")], AllocCount=1)], calls))
    write_profile("b", tail=DATA)
    inputs = ["a", "b", random_profile("c", 1)]
    theirs = llvm_convert(convert(*inputs, "--format=yaml"), SECTION_4)
    assert converted(theirs, SECTION_4) == converted(*inputs, SECTION_4)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "leading lines": lambda text: ("\n  \n# From last night.\n\n" + text).encode(),
    "no markers": lambda text: text.removeprefix("---\n").removesuffix("\n...\n").encode(),
    "comments": lambda text: text.replace("false }\n", "false } # Outermost.\n\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "lower case": lambda text: text.lower().encode(),
    "capitals": lambda text: text.upper().encode(),
    "padded GUIDs": lambda text: text.replace("0x", "0x00").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(form):
    clean = random_profile("clean", 1)
    Path("saved").write_bytes(SAVED[form](clean.read_text()))
    assert converted("saved") == converted(clean)


def test_json_with_sorted_keys():
    frames = [{"Function": "f", "LineOffset": 1, "Column": 1, "IsInlineFrame": False}]
    site = {"Callstack": frames, "MemInfoBlock": {"AllocCount": 3, "TotalSize": 9}}
    profile = {"HeapProfileRecords": [{"GUID": "f", "AllocSites": [site], "CallSites": None}]}
    Path("json").write_text(json.dumps(profile, indent=2, sort_keys=True))
    assert contexts(convert("json"), "f") == {"f": (3, 9)}


def test_call_sites_as_llvm_20_prints_them():
    chain = [frame("0x0000000000000005", inline=True), frame("0x0000000000000006")]
    old = "      - - " + "\n        - ".join(chain) + "\n"
    write_profile("old", function_record("leaf", [SITE], [old]))
    write_profile("new", function_record("leaf", [SITE], [call_site(chain)]))
    assert converted("old") == converted("new")


@pytest.mark.parametrize("listers", [["leaf"], ["host"], ["leaf", "host"], ["host", "leaf"]])
def test_a_context_counts_once_whichever_records_list_it(listers):
    write_profile("text", *(function_record(name, [SITE, SITE]) for name in listers))
    allocs = content(convert("text")).allocs
    assert {function: totals[:2] for (function, _), totals in allocs.items()} == {
        guid("leaf"): (4, 128),
        guid("host"): (4, 128),
    }


@pytest.mark.parametrize("writer", ["--text", "--clang-version=18", "--memprof-version=3"])
def test_a_context_under_an_unrelated_function_stays_there(writer):
    other = alloc_site(STACK, AllocCount=1, TotalSize=7)
    write_profile("text", function_record("leaf", [SITE]), function_record("stranger", [other]))
    allocs = content(convert(convert("text", writer, output="stage"))).allocs
    assert {function: totals[:2] for (function, _), totals in allocs.items()} == {
        guid("leaf"): (2, 64),
        guid("host"): (2, 64),
        guid("stranger"): (1, 7),
    }


def test_documents_joined_with_cat_are_summed():
    write_profile("a", function_record("leaf", [SITE]))
    write_profile("b", function_record("host", [SITE]))
    Path("both").write_text(Path("a").read_text() + Path("b").read_text())
    assert contexts(convert("both"), "leaf host main") == {"leaf host main": (4, 128)}


def test_aliases_stand_for_their_nodes():
    site = alloc_site([frame("0x1"), frame("0x2")], AllocCount=1)
    anchored = site.replace("Callstack:", "Callstack: &stack").replace("Block:", "Block: &block")
    aliased = "      - &site { Callstack: *stack, MemInfoBlock: *block }\n      - *site\n"
    write_profile("short", function_record("0x1", [anchored, aliased]))
    write_profile("long", function_record("0x1", [site] * 3))
    assert converted("short") == converted("long")


def test_callees_are_united():
    for name, callees in ("a", ["0x3", "0x1"]), ("b", ["0x2", "0x3"]):
        write_profile(name, function_record("leaf", [SITE], [call_site([frame("leaf")], callees)]))
    (call,) = decoded(convert("a", "b", SECTION_4)).records[guid("leaf")].calls
    assert call.callees == (1, 2, 3)


def test_data_accesses_are_summed_and_weighed():
    write_profile("a", function_record("leaf", [SITE]), tail=DATA)
    theirs = llvm_convert("a", SECTION_4)
    profile = decoded(convert("a", f"--weighted-input=3,{theirs}", SECTION_4))
    assert profile.data_accesses == [
        DataAccess("table", 20, [("", 4), ('a: b #"\\é😀.c', 3)]),
        DataAccess(12, 0, []),
    ]
    assert profile.cold_symbols == ["123", "null", "unused"]
    assert profile.cold_hashes == [2**64 - 1]


def test_what_only_section_4_holds_is_not_dropped_unsaid():
    calls = [call_site([frame("leaf")], ["0x1"])]
    write_profile("text", function_record("leaf", [SITE], calls), tail=DATA)
    warnings = profconv("merge", "text", "--memprof-version=3", "-o", "out").stderr
    assert "callee" in warnings and "data" in warnings and SECTION_4 in warnings
    assert "warning" in profconv("merge", "text", "-o", "out").stderr
    assert Path("out").read_bytes() == converted("text", SECTION_4)


def test_the_yaml_of_a_raw_profile_is_explained(library):
    run("llvm-profdata-22", "show", "--memory", library.runs[0], library.binary, "-o", "shown")
    assert "give the raw file itself" in refusal("merge", "shown", "-o", "out")


@pytest.mark.parametrize(
    "right, wrong, words",
    [
        ("AllocCount", "AllocCuont", "'AllocCuont' is not a key of a MemInfoBlock"),
        ("TotalSize", "AllocCount", "has AllocCount twice"),
        ("TotalSize: 64", "TotalSize: -64", "TotalSize must be a whole number"),
        ("TotalSize: 64", "TotalSize: 1,024", "not '1,024'"),
        ("TotalSize: 64", "MinSize: 4294967296", "from 0 to 4294967295"),
        ("Function: main", "Function: 12345", "0x and up to 16 hex digits"),
        ("Function: main", "Function: 0x10000000000000000", "0x and up to 16 hex digits"),
        ("Function: main", "Function: \u00a00x12", "no-break space"),
        ("main, LineOffset: 3,", "main,", "a frame that ends here lacks LineOffset"),
        ("IsInlineFrame: true", "IsInlineFrame: maybe", "true or false"),
        ("TotalSize: 64", "TotalSize: *size", "alias *size"),
        ("          TotalSize", "\tTotalSize", "not valid YAML"),
    ],
)
def test_a_mistake_is_named_with_its_line(right, wrong, words):
    printed = [frame(hex(number)) for number in range(1, 5000)]
    before = function_record("0x1", [alloc_site(printed, AllocCount=1)])
    mistaken = function_record("leaf", [SITE]).replace(right, wrong)
    text = write_profile("text", before, mistaken, before).read_text()
    start = text.index(mistaken) + function_record("leaf", [SITE]).index(right)
    line = text.count("\n", 0, start) + 1
    message = refusal("merge", "text", "-o", "out")
    assert f"text: line {line}: " in message and words in message
