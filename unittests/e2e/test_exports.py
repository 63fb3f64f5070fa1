"""convert --format=pprof and --format=folded."""

import gzip
import re
from collections import Counter
from pathlib import Path

import memprofdump
import pytest
from tools import profconv, record, refusal, run
from view_samples import (
    COLD_BYTES,
    CONTROL_NAME,
    as_json,
    indexed_shop,
    line_of,
    raw_total,
    shop,
    spin,
)

MEASURES = {
    "alloc_objects": "AllocCount",
    "alloc_space": "TotalSize",
    "accesses": "TotalAccessCount",
    "lifetime": "TotalLifetime",
}


def pprof(*options):
    result = run("go", "tool", "pprof", *options, "out.pb.gz")
    assert not result.stderr
    return result.stdout


def export_pprof(*arguments):
    """Gives the names of the sample types, and the total of each."""
    profconv("convert", *arguments, "--format=pprof", "-o", "out.pb.gz")
    types, *samples = pprof("-raw").split("Samples:\n")[1].split("Locations")[0].splitlines()
    rows = [line.split(":")[0].split() for line in samples if re.match(r"[ \d]+:", line)]
    return dict(zip(types.split(), (sum(map(int, column)) for column in zip(*rows))))


@pytest.mark.parametrize("with_binary", [True, False])
def test_pprof_reads_the_totals_of_the_raw_file(with_binary):
    totals = export_pprof(*(shop().arguments if with_binary else [shop().profile]))
    assert list(totals)[:2] == ["alloc_objects/count", "alloc_space/bytes[dflt]"]
    assert {name.split("/")[0]: total for name, total in totals.items()} == {
        name: raw_total(shop().profile, field) for name, field in MEASURES.items()
    }
    assert f"of {raw_total(shop().profile, 'TotalSize')}B total" in pprof("-top", "-unit=B")


@pytest.mark.parametrize("sample", [shop, indexed_shop])
def test_pprof_reads_inline_frames_lines_and_classes(sample):
    export_pprof(*sample().arguments)
    source = re.escape(str(shop().program.with_suffix(".cpp")))
    assert re.search(
        rf"shop::label\(\) {source}:{line_of('label')}\S* \(inline\)\n"
        rf" +shop::print_labels\(int\) {source}:{line_of('print_labels')}\S*\n +main ",
        pprof("-traces", "-lines"),
    )
    assert re.search(rf" {COLD_BYTES}(\.0+)?B .*: cold\n", pprof("-tags", "-unit=B"))


def test_pprof_gets_mappings_with_the_program_first():
    export_pprof(*shop().arguments)
    (dump,) = memprofdump.decode_raw(shop().profile.read_bytes())
    mappings = pprof("-raw").split("Mappings\n")[1].splitlines()
    assert f" {shop().program} {dump.segments[0].build_id.hex()} [FN][FL][LN][IN]" in mappings[0]
    ids = {segment.build_id.hex() for segment in dump.segments}
    assert len(mappings) > 1 and all(line.split()[3] in ids for line in mappings)
    assert CONTROL_NAME.encode() in gzip.decompress(Path("out.pb.gz").read_bytes())


def test_pprof_of_a_recording():
    (event,) = as_json("show", spin().profile)["events"]
    totals = export_pprof(*spin().arguments)
    assert totals["samples/count[dflt]"] == event["samples"]
    assert re.search(r"thread: +spin\n.* churn \(inline\)\n +heavy\n +main\n", pprof("-traces"))


def folded(*arguments):
    text = profconv("convert", *arguments, "--format=folded", text=False).stdout.decode()
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    stacks = [tuple(stack.split(";")) for stack, _ in lines]
    assert stacks == sorted(set(stacks))
    return Counter({stack: int(weight) for stack, (_, weight) in zip(stacks, lines)})


def from_main(stacks):
    return {s[s.index("main") + 1 :]: weight for s, weight in stacks.items() if "main" in s}


def test_folded_stacks_run_from_the_root_with_inline_frames():
    stacks = from_main(folded(*shop().arguments))
    new = "operator new[](unsigned long)"
    assert stacks["shop::print_labels(int)", "shop::label()", new] == 1600
    assert stacks["shop::serve()", "shop::buffer(int)", new] == 7000
    assert stacks[CONTROL_NAME.replace(";", ":"), new] == 3000


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ([], "TotalSize"),
        (["--weight=Count"], "AllocCount"),
        (["--weight=alloc_objects"], "AllocCount"),
        (["--weight=accesses"], "TotalAccessCount"),
        (["--weight=lifetime"], "TotalLifetime"),
    ],
)
def test_folded_stacks_add_up_to_the_raw_file(options, field):
    assert folded(*shop().arguments, *options).total() == raw_total(shop().profile, field)


def test_folded_stacks_do_not_depend_on_the_order_of_inputs():
    other = record("other", shop().program, "busy")
    both = folded(other, *shop().arguments)
    assert both == folded(*shop().arguments, other)
    assert both == folded(*shop().arguments) + folded(other, *shop().arguments[1:])


def test_folded_stacks_of_a_recording_start_with_the_thread():
    (event,) = as_json("show", spin().profile)["events"]
    stacks = folded(*spin().arguments)
    assert stacks.total() == event["samples"] and {stack[0] for stack in stacks} == {"spin"}
    assert any(stack[-3:] == ("recur", "recur", "churn") for stack in stacks)
    assert folded(*spin().arguments, "--weight=period").total() == event["samples"] * 500_000


def test_a_measure_that_the_profile_lacks_is_refused():
    for sample, weight, remedy in (
        (indexed_shop(), "accesses", "--memprof-full-schema"),
        (spin(), "bytes", "samples or period"),
    ):
        assert remedy in refusal("convert", sample.profile, "--format=folded", f"--weight={weight}")


def test_output_dir_gives_each_input_its_own_export():
    other = record("other", shop().program, "busy")
    profconv("convert", other, *shop().arguments, "--format=folded", "--output-dir=out")
    alone = profconv("convert", *shop().arguments, "--format=folded").stdout
    assert Path("out/shop.raw.folded").read_text() == alone != Path("out/other.folded").read_text()
