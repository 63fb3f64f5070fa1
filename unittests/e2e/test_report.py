"""profconv report."""

import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata
from pathlib import Path

import pytest
from tools import DEBUG, PROFCONV, build, profconv, record, refusal, run
from view_samples import (
    COLD_BYTES,
    CONTROL_NAME,
    FOLDER,
    SCRIPT_NAME,
    as_json,
    indexed_shop,
    line_of,
    raw_total,
    rewrite_blocks,
    shop,
    short_run,
    site_named,
    spin,
)

LIFETIME = "-memprof-ave-lifetime-cold-threshold"
DENSITY = "-memprof-lifetime-access-density-cold-threshold"
HOT = "-memprof-min-ave-lifetime-access-density-hot-threshold"
USE_HOT = "-memprof-use-hot-hints"


def report(*arguments):
    return as_json("report", "--top=0", *arguments)


# (AllocCount, TotalLifetime, TotalLifetimeAccessDensity) on both sides of every threshold below.
# With the large counts, 32-bit floats round to the other side of where exact arithmetic lands.
EDGES = [
    *((1, lifetime, 0) for lifetime in (0, 2999, 3000, 199_999, 200_000, 200_001)),
    *((1, 200_000, density) for density in (4, 5, 6, 29, 30, 31)),
    *((1, 0, density) for density in (699, 700, 701, 99_999, 100_000, 100_001)),
    *((3, 600_000 + off, 15 + off) for off in (-1, 0)),
    (3, 600_000, 14),
    (3, 599_999, 14),
    *((1000, 200_000_000 - less, 0) for less in (1, 8, 9, 17)),
    *((10**7, 2 * 10**12, 5 * 10**7 - less) for less in (1, 2, 3, 7)),
    *((1000, 0, 10**8 + more) for more in (1, 4, 5, 13)),
    (0, 200_000, 0),
]
FIRST_SIZE = 1000


@pytest.fixture(scope="module")
def edges():
    calls = "".join(f"  sink = new char[{FIRST_SIZE + i}];\n" for i in range(len(EDGES)))
    program = build(FOLDER / "edges", f"void *volatile sink;\nint main() {{\n{calls}}}\n")

    def change(info):
        if info["TotalSize"] - FIRST_SIZE in range(len(EDGES)):
            fields = ("AllocCount", "TotalLifetime", "TotalLifetimeAccessDensity")
            info.update(zip(fields, EDGES[info["TotalSize"] - FIRST_SIZE]))

    return program, rewrite_blocks(record(FOLDER / "e.raw", program), FOLDER / "edges.raw", change)


def hints_by_size(program, raw, options):
    """The attribute that clang gives each call of new."""
    profconv("convert", raw, "--profiled-binary", program, "-o", "use.profdata")
    for_clang = [word for option in options for word in ("-mllvm", option)]
    use = ["-O1", *DEBUG, "-fmemory-profile-use=use.profdata", *for_clang]
    code = run("clang++-22", *use, "-S", "-emit-llvm", program.with_suffix(".cpp"), "-o-").stdout
    hints = dict(re.findall(r'^attributes #(\d+) = .*"memprof"="(\w+)"', code, re.M))
    calls = re.findall(r"call .*@_Znam\(i64 noundef (\d+)\) #(\d+)", code)
    return {int(size): hints.get(group) for size, group in calls}


@pytest.mark.parametrize(
    "options",
    [[], [USE_HOT], [f"{LIFETIME}=3", f"{DENSITY}=0.3", f"{HOT}=7", USE_HOT], [f"{LIFETIME}=0"]],
    ids=["defaults", "hot", "moved", "no-lifetime"],
)
def test_classes_are_the_hints_that_clang_gives(edges, options):
    program, raw = edges
    hints = hints_by_size(program, raw, options)
    sites = report(raw, "--profiled-binary", program, *options)["sites"]
    assert {site["bytes"]: site["class"] for site in sites if site["function"] == "main"} == hints
    assert len(hints) == len(EDGES)
    assert set(hints.values()) == {"cold", "notcold"} | ({"hot"} if USE_HOT in options else set())


def test_contexts_that_clang_sees_as_one_get_the_class_of_their_average():
    source = """
        void *volatile sink;
        #define TWICE(x) x; x
        int main() { TWICE(sink = new char[512]); }
    """
    program = build("twice", source)
    lifetimes = [0, 500_000]  # Alone, the first would not be cold.

    def change(info):
        if info["TotalSize"] == 512:
            info.update(TotalLifetime=lifetimes.pop(), TotalLifetimeAccessDensity=0)

    raw = rewrite_blocks(record("run", program), "twice.raw", change)
    assert not lifetimes
    site = site_named(report(raw, "--profiled-binary", program, "--contexts"), "main")
    assert (site["class"], site["contexts"], len(site["top_contexts"])) == ("cold", 2, 1)
    assert hints_by_size(program, raw, []) == {512: "cold"}


@pytest.mark.parametrize("with_binary", [True, False])
def test_totals_are_those_of_the_raw_file(with_binary):
    result = report(*(shop().arguments if with_binary else [shop().profile]))
    for key, field in (("bytes", "TotalSize"), ("allocations", "AllocCount")):
        total = raw_total(shop().profile, field)
        assert result["total"][key] == total
        assert sum(part[key] for part in result["classes"].values()) == total
        assert sum(site[key] for site in result["sites"]) == total
        assert sum(drop[key] for drop in result["dropped"]) == result["classes"]["dropped"][key] > 0
    assert result["dropped"][0]["reason"] == "no_binary"
    assert result["classes"]["cold"]["bytes"] == (COLD_BYTES if with_binary else 0)


def test_runs_of_one_program_share_their_contexts():
    once, twice = report(*shop().arguments), report(shop().profile, *shop().arguments)
    for key, part in once["classes"].items():
        doubled = {"bytes": 2 * part["bytes"], "allocations": 2 * part["allocations"]}
        assert twice["classes"][key] == part | doubled


def test_a_site_is_the_users_line_and_not_the_allocators():
    site = site_named(report(*shop().arguments, "--contexts"), "shop::stock")
    assert (site["bytes"], site["line"]) == (20000, line_of("stock"))
    assert site["file"] == str(shop().program.with_suffix(".cpp"))
    frames = [frame["brief"] for frame in site["top_contexts"][0]["frames"]]
    assert frames[0] == "operator new" and frames[1].endswith("::allocate")
    assert re.fullmatch(r"\[[0-9a-f]{12}\]\+0x[0-9a-f]+", frames[frames.index("main") + 1])


def test_look_past_charges_a_wrapper_to_its_callers():
    result = report(*shop().arguments, "--look-past=^shop::buffer$")
    assert site_named(result, "shop::serve")["line"] == line_of("serve")
    assert site_named(result, "shop::keep_log")["class"] == "cold"
    # Its own contexts agree, but its call of new is that of serve() too.
    assert [site["brief"] for site in result["cloning_sites"]] == ["shop::keep_log"]


def test_sites_whose_contexts_disagree_need_cloning():
    (site,) = report(*shop().arguments)["cloning_sites"]
    assert (site["function"], site["class"]) == ("shop::buffer(int)", "mixed")
    assert site["bytes_by_class"] == {"cold": 9000, "notcold": 7000, "hot": 0, "dropped": 0}
    text = profconv("report", *shop().arguments).stdout
    assert re.search(r"needs cloning.*\n.*\n *8.79 KiB +6.84 KiB shop::buffer\(int\)", text)


def test_cold_bytes_from_malloc_are_said_to_get_no_hint():
    result = report(*shop().arguments)
    assert result["unhinted_cold_bytes"] == 5000
    assert any("malloc" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("key", "field", "first"),
    [
        ("bytes", "bytes", "shop::archive"),
        ("count", "allocations", "shop::label"),
        ("lifetime", "lifetime_ms", SCRIPT_NAME),
        ("density", "access_density", "shop::label"),
    ],
)
def test_sort_and_top(key, field, first):
    result = as_json("report", *indexed_shop().arguments, f"--sort={key}", "--top=3")
    values = [site[field] for site in result["sites"]]
    assert len(values) == 3 < result["site_count"] and values == sorted(values, reverse=True)
    assert result["sites"][0]["brief"] == first


def test_focus_keeps_the_stacks_through_a_function():
    result = report(*shop().arguments, "--focus=keep_log|^shop::archive$")
    assert result["total"]["bytes"] == 49000
    assert result["total_without_focus"]["bytes"] == raw_total(shop().profile, "TotalSize")
    assert "matches the focus" in profconv("report", *shop().arguments, "--focus=nowhere").stdout
    assert "--focus" in refusal("report", *shop().arguments, "--focus=(")


def test_an_indexed_profile_gets_names_and_lines_from_the_binary():
    def kept(sample):
        keys = ("function", "line", "column", "class", "bytes", "needs_cloning")
        sites = report(*sample.arguments)["sites"]
        return [[site[key] for key in keys] for site in sites if site["class"] != "dropped"]

    assert kept(indexed_shop()) == kept(shop())
    bare = report(indexed_shop().profile)
    assert re.fullmatch("0x[0-9a-f]{16}", bare["sites"][0]["function"])
    assert any("--profiled-binary" in note for note in bare["notes"])


def test_a_binary_without_the_profiles_functions_is_warned_of():
    other = build("libother.so", "int other() { return 1; }", "-shared", "-fPIC")
    result = profconv("report", indexed_shop().profile, "--profiled-binary", other)
    assert "libother.so: its debug info has none of the profile's functions" in result.stderr


def test_a_short_run_is_explained_with_a_flag_that_works():
    (note,) = report(*short_run().arguments)["notes"][:1]
    assert "the run was shorter than the lifetime threshold" in note
    flag = re.search(rf"{LIFETIME}=\d+", note)[0]
    result = report(*short_run().arguments, flag)
    share = 100 * result["classes"]["cold"]["bytes"] / result["total"]["bytes"]
    assert share > 0 and f"makes {share:.1f}% cold" in note
    assert flag in profconv("report", *short_run().arguments).stdout
    assert not any("Nothing is cold" in note for note in result["notes"])


def test_a_context_without_allocations_has_no_averages_to_spoil_the_rest():
    def entry(line, count):
        frame = {"Function": "f", "LineOffset": line, "Column": 0, "IsInlineFrame": False}
        block = {"AllocCount": count, "TotalSize": 8, "TotalLifetime": 4000}
        return {"Callstack": [frame], "MemInfoBlock": block}

    function = {"GUID": "f", "AllocSites": [entry(1, 0), entry(2, 1), entry(3, 0)]}
    Path("p.yaml").write_text("---\n" + json.dumps({"HeapProfileRecords": [function]}))
    result = report("p.yaml", "--contexts")
    assert [site["lifetime_ms"] for site in result["sites"]] == [0, 4000, 0]
    assert "longest lifetime is 4.00 s" in result["notes"][0]


def test_nothing_cold_for_being_busy_names_the_other_threshold():
    (note,) = report(*shop().arguments, f"{DENSITY}=0")["notes"][:1]
    assert DENSITY in note and LIFETIME not in note


def test_contexts_show_the_access_histogram():
    source = """
        int main() {
          volatile char *small = new char[32], *large = new char[8000];
          small[0] = 1, small[16] = 1, small[17] = 1, large[7999] = 1;
        }
    """
    program = build("cells", source, "-mllvm", "-memprof-histogram")
    arguments = [record("run", program), "--profiled-binary", program, "--contexts", "--focus=main"]
    large, small = (site["top_contexts"][0]["histogram"] for site in report(*arguments)["sites"])
    assert (small, large) == ([1, 0, 2, 0], [0] * 999 + [1])
    text = profconv("report", *arguments).stdout
    assert "access histogram: 1 0 2 0" in text and re.search("access histogram: _{50,}@\n", text)


def on_terminal(columns, *arguments, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command = [PROFCONV, *arguments]
    process = subprocess.Popen(command, stdout=theirs, env={"TERM": "xterm", **env})
    os.close(theirs)
    text = b""
    with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
        while piece := os.read(ours, 65536):
            text += piece
    os.close(ours)
    assert process.wait() == 0
    return text.decode()


def widest(text):
    def width(line):
        return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)

    return max(map(width, re.sub(r"\x1b\[\d+m", "", text).splitlines()))


@pytest.mark.parametrize("columns", [20, 47, 64, 80, 100])
def test_lines_fit_the_terminal(columns):
    for command in (
        ["report", *shop().arguments, "--contexts", "--top=0"],
        ["report", *spin().arguments],
        ["diff", short_run().profile, *shop().arguments, "--contexts"],
        ["show", shop().profile],
    ):
        assert widest(on_terminal(columns, *command)) <= columns
    text = profconv("report", *shop().arguments, env={"COLUMNS": str(columns)}).stdout
    assert columns - 10 < widest(text) <= columns


def test_the_report_is_one_screen():
    assert len(on_terminal(80, "report", *shop().arguments).splitlines()) <= 30


def test_colour_is_only_for_a_terminal_that_wants_it():
    command = ["report", *shop().arguments]
    coloured = on_terminal(80, *command)
    assert "\x1b[36mcold" in coloured and on_terminal(80, *command, NO_COLOR="") == coloured
    plain = re.sub(r"\x1b\[\d+m", "", coloured)
    assert on_terminal(80, *command, NO_COLOR="1") == plain
    assert on_terminal(80, *command, TERM="dumb") == plain
    assert "\x1b" not in profconv(*command).stdout


def test_names_stay_text():
    text = profconv("report", *shop().arguments, "--top=0", "--contexts", text=False).stdout.decode()
    assert CONTROL_NAME in text and "\x1b" not in text
    assert site_named(report(*shop().arguments), CONTROL_NAME)["bytes"] == 3000


def test_the_output_does_not_replace_a_profile():
    copy = rewrite_blocks(shop().profile, "copy.raw", lambda info: None)
    assert "would replace" in refusal("report", "-o", copy, *shop().arguments)
    profconv("report", "-o", "report.txt", *shop().arguments)
    assert Path("report.txt").read_text() == profconv("report", *shop().arguments).stdout


def test_a_recording_is_reported_by_function():
    result = report(*spin().arguments)
    samples = len(run("perf", "script", "-G", "-F", "ip", "-i", spin().profile).stdout.splitlines())
    functions = {function["function"]: function for function in result["functions"]}
    assert result["total"] == samples == sum(f["self"] for f in functions.values())
    assert result["threads"] == [{"name": "spin", "total": samples}]
    assert result["functions"][0]["function"] == "churn"  # It is only ever inlined.
    # A recursive function counts once for each sample.
    assert 0 < functions["recur"]["total"] < functions["heavy"]["total"]
    assert report(*spin().arguments, "--focus=^recur$")["total"] == functions["recur"]["total"]
    assert re.search(r"% churn spin.c:3\n", profconv("report", *spin().arguments).stdout)
    by_total = [f["total"] for f in report(*spin().arguments, "--sort=total")["functions"]]
    assert by_total == sorted(by_total, reverse=True)


def test_options_for_the_other_kind_of_profile_are_refused():
    assert "is for heap profiles" in refusal("report", *spin().arguments, "--sort=bytes")
    assert "is for heap profiles" in refusal("report", *spin().arguments, "--contexts")
    assert "is for perf.data" in refusal("report", *shop().arguments, "--sort=self")
