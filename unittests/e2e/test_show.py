"""profconv show."""

import re
from pathlib import Path

import memprofdump
import pytest
import yaml
from tools import build, profconv, record, refusal, run
from view_samples import FOLDER, SCRIPT_NAME, as_json, indexed_shop, raw_total, shop, spin

PLAIN = """
    #include <vector>
    void *volatile sink;
    __attribute__((noinline)) void fill(int count) { sink = new std::vector<int>(count); }
    int main() {
      fill(10);
      fill(20);
      static_cast<volatile char *>(sink = new char[24])[9] = 1;
    }
"""


@pytest.fixture(scope="module")
def plain():
    """No two contexts are equal, so llvm-profdata's content is ours."""
    program = build(FOLDER / "plain", PLAIN, "-mllvm", "-memprof-histogram")
    return [record(FOLDER / "plain.raw", program), "--profiled-binary", program]


def in_any_order(text, record_start):
    """The text before the records, and their entries, which LLVM lists in hash order."""
    head, *records = re.split(f"^(?={record_start})", text.removesuffix("...\n"), flags=re.M)
    entry_start = r"^(?=    -$|    CallSites|      - Callstack|      - Frames)"
    return head, sorted(sorted(re.split(entry_start, text, flags=re.M)) for text in records)


def test_the_raw_form_is_llvm_profdatas(plain):
    def listing(result):
        # LLVM prints an address of its own in this field.
        text = re.sub(r"AccessHistogram: \d+", "AccessHistogram: 0", result.stdout)
        return in_any_order(text, "  -\n    FunctionGUID")

    ours = profconv("show", "--memory", *plain)
    assert "AccessHistogramValues: 0 1 0\n" in ours.stdout
    assert listing(ours) == listing(run("llvm-profdata-22", "show", "--memory", *plain))


@pytest.mark.parametrize("options", [[], ["--memprof-version=4", "--memprof-full-schema"]])
def test_the_indexed_form_is_llvm_profdatas(plain, options):
    profconv("convert", *plain, *options, "-o", "plain.profdata")
    ours = profconv("show", "--memory", "plain.profdata").stdout
    theirs = run("llvm-profdata-22", "show", "--memory", "plain.profdata").stdout
    assert in_any_order(ours, "  - GUID") == in_any_order(theirs, "  - GUID")


def test_llvm_profdata_reads_the_indexed_form_back():
    def content(path):
        return list(memprofdump.indexed_lines(memprofdump.decode_indexed(path.read_bytes())))[1:]

    for _ in range(2):  # The second replaces the first.
        profconv("show", "-memory", indexed_shop().profile, "-o", "shop.yaml")
    run("llvm-profdata-22", "merge", "shop.yaml", "-o", "again.profdata")
    assert content(Path("again.profdata")) == content(indexed_shop().profile)


def test_names_in_the_raw_form_stay_yaml():
    text = profconv("show", "--memory", *shop().arguments).stdout
    records = yaml.safe_load(text)["MemprofProfile"]["Records"]
    names = {site["Callstack"][0]["SymbolName"] for r in records for site in r.get("AllocSites", [])}
    assert {SCRIPT_NAME, "wipe\x1b[2J\nline\xff;end"} <= names and "\x1b" not in text


def test_the_raw_form_needs_the_binary():
    (dump,) = memprofdump.decode_raw(shop().profile.read_bytes())
    assert dump.segments[0].build_id.hex() in refusal("show", "--memory", shop().profile)


def test_the_facts_of_a_raw_profile_need_no_binary():
    data = shop().profile.read_bytes()
    (dump,) = memprofdump.decode_raw(data)
    Path("twice.raw").write_bytes(data * 2)
    assert as_json("show", "twice.raw") == {
        "file": "twice.raw",
        "kind": "memprof-raw",
        "versions": {"raw": [5]},
        "read_by_clang": [],
        "dumps": 2,
        "modules": [
            {"build_id": segment.build_id.hex(), "program": i == 0}
            for i, segment in enumerate(dump.segments)
        ],
        "cut_stacks": 0,
        "bytes": raw_total("twice.raw", "TotalSize"),
        "allocations": raw_total("twice.raw", "AllocCount"),
        "contexts": 2 * len(dump.blocks),
    }
    text = profconv("show", "-", input=data, text=False).stdout.decode()
    assert f"build id {dump.segments[0].build_id.hex()}, program\n" in text


@pytest.mark.parametrize("writer", ["llvm-profdata-19", "llvm-profdata-22", "profconv"])
def test_the_releases_said_to_read_a_profile_do(writer):
    program = build("old", "int main() { char *volatile p = new char[8]; }", clang=19)
    merge = ["merge", record("run", program), "--profiled-binary", program, "-o", "p.profdata"]
    profconv(*merge) if writer == "profconv" else run(writer, *merge)
    facts = as_json("show", "p.profdata")
    for release in (19, 22):
        use = ["-O1", "-g", "-fmemory-profile-use=p.profdata", "-c", "old.cpp"]
        accepted = run(f"clang++-{release}", *use, status=None).returncode == 0
        assert (release in facts["read_by_clang"]) == accepted
    assert 18 not in facts["read_by_clang"]
    assert (facts["kind"], facts["contexts"], facts["bytes"]) == ("memprof-indexed", 1, 8)


def test_the_facts_of_an_indexed_profile_and_of_its_yaml():
    decoded = memprofdump.decode_indexed(indexed_shop().profile.read_bytes())
    facts = as_json("show", indexed_shop().profile)
    assert facts["versions"] == {"container": 12, "section": 3}
    assert facts["read_by_clang"] == [19, 20, 21, 22, 23]
    assert facts["functions"] == len(decoded.records)
    profconv("show", "--show-format=yaml", indexed_shop().profile, "-o", "shop.yaml")
    again = as_json("show", "shop.yaml")
    assert again["kind"] == "memprof-yaml"
    assert all(again[key] == facts[key] for key in ("bytes", "contexts", "call_sites", "fields"))


def test_the_facts_of_a_recording():
    facts = as_json("show", spin().profile)
    (event,) = facts["events"]
    assert event["name"].startswith("cpu-clock") and event["samples"] > 0
    assert f"name {event['name']}, samples {event['samples']}" in profconv("show", spin().profile).stdout


def test_bad_requests_are_refused():
    Path("cut.raw").write_bytes(shop().profile.read_bytes()[:-20])
    assert "cut.raw" in refusal("show", "--format=json", "cut.raw")
    assert "one profile" in refusal("show", shop().profile, shop().profile)
    assert "spin.data" in refusal("show", "--memory", spin().profile)
    assert "llvm-profdata show" in refusal("show", "--all-functions", shop().profile)
