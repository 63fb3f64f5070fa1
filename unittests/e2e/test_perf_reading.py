"""The container: modes, events, compression, order and damage. No binary is involved."""

import struct
from pathlib import Path

import pytest
from perf_tools import convert, facts, folded, parse_folded, write
from perf_tools import perf_writer as pw
from tools import PROFCONV, build, record, refusal, run

E = pw.Event()
START = [E.comm(1, "app"), E.mmap(1, 0x1000, 0x1000, 0, "/missing/app")]
MODES = pytest.mark.parametrize("mode", [pw.file_mode, pw.pipe_mode])


def samples(count, event=E, ip=0x1010):
    return [event.sample(1, ip, time=time + 1) for time in range(count)]


def zstd(data):
    return run("zstd", "-c", input=data, text=False).stdout


def compressed(records, kind, piece_size=23):
    packed = zstd(b"".join(records))
    pieces = [packed[at : at + piece_size] for at in range(0, len(packed), piece_size)]
    if kind == 81:
        return [pw.record(81, piece) for piece in pieces]
    return [pw.record(83, pw.words(len(piece)) + piece + bytes(3)) for piece in pieces]


@MODES
@pytest.mark.parametrize("packing", [bytes, zstd])
@pytest.mark.parametrize("piped", [False, True])
def test_every_way_in_gives_the_same_stacks(mode, packing, piped):
    data = packing(mode([E], START + samples(3000), {pw.ARCH: pw.text("x86_64")}))
    Path("perf.data").write_bytes(data)
    options = {"input": data} if piped else {}
    result = convert("--format=folded", "-" if piped else "perf.data", text=False, **options)
    assert (result.stdout, result.stderr) == (b"app;app+0x10 3000\n", b"")


@pytest.mark.parametrize("kind", [81, 83])
def test_a_record_may_straddle_compressed_pieces(kind):
    write(compressed(START + samples(500), kind))
    assert folded("perf.data") == {"app;app+0x10": 500}
    assert facts("perf.data")["compressed"]


def test_compressed_records_may_not_grow_without_bound():
    script = f"import sys; [sys.stdout.buffer.write({E.sample(1, 1)!r} * 99999) for _ in range(40)]"
    packed = run("bash", "-c", 'python3 -c "$0" | zstd -c', script, text=False).stdout
    write([pw.record(81, packed)])
    assert "the limit" in refusal("show", "--format=json", "perf.data")


def test_split_records_are_joined():
    whole = E.sample(1, 0x1020)
    write(START + [pw.record(32772, whole[:20]), pw.record(32772, whole[20:]), pw.record(32773)])
    assert folded("perf.data") == {"app;app+0x20": 1}


def test_unknown_records_and_trace_payloads_are_skipped():
    decoy = E.sample(1, 0x1FFF)
    long_record = struct.pack("<IHH", 32775, 1, 8) + (decoy * 2000)[: 1 << 16]
    trace = pw.record(71, pw.words(len(decoy))) + decoy
    write(START + [pw.record(999, b"odd"), long_record, trace] + samples(1))
    assert folded("perf.data") == {"app;app+0x10": 1}


def three_events(mode=pw.file_mode, name="perf.data"):
    fields = pw.PLAIN | pw.IDENTIFIER
    events = idle, first, second = [
        pw.Event(fields, "dummy:u", 9, id=10),
        pw.Event(fields, "task-clock:u", 1, id=11),
        pw.Event(fields | pw.CALLCHAIN, "page-faults", 2, id=12),
    ]
    records = [idle.comm(1, "app"), idle.mmap(1, 0x1000, 0x1000, 0, "/missing/app")]
    records += samples(5, second, 0x1020) + [first.sample(1, 0x1010, time=9)]
    return write(records, events, {pw.EVENT_NAMES: pw.event_names(events)}, name, mode)


@MODES
def test_events_are_never_added_up(mode):
    three_events(mode)
    assert facts("perf.data")["events"] == [
        {"name": "dummy:u", "samples": 0},
        {"name": "task-clock:u", "samples": 1},
        {"name": "page-faults", "samples": 5},
    ]
    result = convert("--format=folded", "perf.data")
    assert result.stdout == "app;app+0x10 1\n"
    assert "only task-clock:u is used" in result.stderr
    assert folded("perf.data", "--event=page-faults") == {"app;app+0x20": 5}
    assert folded("perf.data", "--event=Task-Clock") == {"app;app+0x10": 1}


def test_an_unknown_event_lists_the_known_ones():
    message = refusal("convert", three_events(), "--event=task", "--format=folded", "-o", "out")
    assert "no event 'task'" in message and "task-clock:u, page-faults" in message


def test_recordings_of_different_events_do_not_merge():
    faults = pw.Event(config=2)
    inputs = three_events(), write(START + samples(2, faults), [faults], name="faults.data")
    assert "cannot be added up" in refusal("convert", *inputs, "--format=folded", "-o", "out")
    assert folded(*inputs, "--event=page-faults") == {"app;app+0x20": 5, "app;app+0x10": 2}


def test_a_sample_without_a_period_has_that_of_its_event():
    event = pw.Event(pw.IP | pw.TID | pw.TIME, period=4000)
    write(START + samples(3, event), [event])
    assert folded("perf.data", "--weight=period") == {"app;app+0x10": 12000}


@MODES
def test_a_cut_file_gives_what_it_holds(mode):
    data = mode([E], START + samples(10), {pw.ARCH: pw.text("x86_64")})
    Path("cut.data").write_bytes(data[: data.index(samples(10)[7]) + 11])
    result = convert("--format=folded", "cut.data")
    assert result.stdout == "app;app+0x10 7\n"
    assert "cut.data: the file is truncated" in result.stderr


def test_the_file_of_a_killed_recorder_is_read_to_its_end():
    data = bytearray(pw.file_mode([E], START + samples(4)))
    data[48:56] = bytes(8)
    Path("killed.data").write_bytes(data + bytes(64))
    assert facts("killed.data")["truncated"]
    assert folded("killed.data") == {"app;app+0x10": 4}


@pytest.mark.parametrize("read_format, lost", [(0, 42), (16, 40)], ids=["apart", "in the total"])
def test_lost_samples_are_reported_once(read_format, lost):
    records = START + [E.lost(2)] + samples(1) + [pw.record(13, pw.words(40))]
    write(records, [pw.Event(read_format=read_format)])
    assert f"{lost} samples were lost" in convert("--format=folded", "perf.data").stderr
    assert facts("perf.data")["lost_samples"] == lost


@pytest.mark.parametrize(
    "damage, words",
    [
        (struct.pack("<IHH", 9, 2, 4), "claims 4 bytes"),
        (pw.record(9, pw.words(1)), "too short for its fields"),
        (pw.record(10, bytes(64) + b"unended"), "too short for its fields"),
        (pw.record(81, b"no zstd here"), "compressed records are damaged"),
    ],
)
def test_a_damaged_recording_is_refused_and_leaves_no_trace(damage, words):
    write(START + samples(3, ip=0x1FFF) + [pw.ROUND, pw.ROUND, damage], name="bad.data")
    write(START + samples(2))
    assert words in refusal("convert", "bad.data", "--format=folded", "-o", "out")
    assert folded("bad.data", "perf.data", "--failure-mode=all") == {"app;app+0x10": 2}


def test_event_ids_whose_place_wraps_around_are_refused():
    events = [pw.Event(id=number) for number in (1, 2, 3)]
    data = pw.file_mode(events, START)
    data = data.replace(pw.words(112, 8), pw.words(2**64 - 8, 8))
    Path("bad.data").write_bytes(data.replace(pw.words(120, 8), pw.words(200, 8)))
    assert "bad.data: " in refusal("show", "bad.data")


def test_weights_multiply_samples():
    write(START + samples(2))
    assert folded("perf.data", "--weighted-input=10,perf.data") == {"app;app+0x10": 22}


def test_heap_and_cpu_profiles_do_not_mix():
    program = build("app", "int *volatile kept; int main() { kept = new int; }")
    inputs = write(START + samples(1)), record("heap.raw", program)
    for order in (inputs, inputs[::-1]):
        message = refusal("convert", *order, "--profiled-binary", program, "-o", "out")
        assert "heap and CPU profiles cannot be mixed" in message


def test_memory_does_not_grow_with_a_recording_that_has_rounds():
    def peak_kib(rounds):
        records = list(START)
        for i in range(rounds):
            child, time = 2 + i % 2000, 10 + i
            records += [E.fork(child, 1, time=time), E.mmap(child, 0x9000, 9, 0, "/x", time=time)]
            records += [E.sample(child, 0x1010, time=time) * 200, E.exit(child, time=time), pw.ROUND]
        command = (PROFCONV, "convert", write(records), "--format=folded", "-o", "-")
        result = run("/usr/bin/time", "-f%M", *command, env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
        assert parse_folded(result.stdout) == {"app;app+0x10": 200 * rounds}
        return int(result.stderr)

    assert peak_kib(5000) < peak_kib(500) + 2048


def test_mappings_past_the_limit_are_refused():
    records = [E.mmap(1, 0x1000 * i, 16, 0, "/x") for i in range(20000)]
    for child in range(2, 500):
        records += [E.fork(child, 1), E.mmap(child, 1 << 40, 16, 0, "/x")]
    assert "which are the limits" in refusal("show", "--format=json", write(records))


def test_a_stack_past_the_limit_is_refused():
    event = pw.Event(pw.PLAIN | pw.CALLCHAIN)
    whole = event.sample(1, 0x1010)[:-8] + pw.words(70000, *[0x1010] * 70000)
    pieces = [pw.record(32772, whole[at : at + 60000]) for at in range(0, len(whole), 60000)]
    write(pieces + [pw.record(32773)], [event])
    assert "limit is 65535" in refusal("convert", "perf.data", "--format=folded", "-o", "out")
