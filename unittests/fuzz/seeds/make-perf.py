#!/usr/bin/python3
"""Remakes the seeds in perf_data/. Those in symbol_list/ are typed by hand."""

import itertools
import struct
import sys
import tempfile
from pathlib import Path

SEEDS = Path(__file__).resolve().parent
sys.path.append(str(SEEDS.parents[2] / "scripts"))
from benchmark import perf_writer as pw  # noqa: E402
from benchmark.branch_walk import LOAD_ADDRESS, Program  # noqa: E402
from benchmark.model import run  # noqa: E402

SOURCE = """
static inline int square(int x) { return x * x; }
__attribute__((noinline)) static int leaf(int x) { return x > 3 ? square(x) : 1; }
int entry(int x) { while (x < 99) x += leaf(x); return x; }
"""
KERNEL = 0xFFFF_FFFF_8100_0000


def build(folder: Path) -> Program:
    (folder / "app.c").write_text(SOURCE)
    compiling = ("-O1", "-g", "-fdebug-info-for-profiling", "-fdebug-compilation-dir=.")
    linking = ("-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id=sha1,-z,norelro")
    run("clang-22", *compiling, *linking, "app.c", "-o", "app", cwd=folder)
    return Program(folder / "app")


def tasks(folder: Path) -> dict[str, bytes]:
    fields = pw.PLAIN | pw.IDENTIFIER
    events = [pw.Event(fields | pw.CALLCHAIN), pw.Event(fields, "page-faults", 2, id=2)]
    event, other = events
    chain = [pw.KERNEL_MARK, KERNEL + 1, pw.USER_MARK, 0x1001, 0x5001]
    records = [
        event.comm(1, "app", exec=True),
        event.mmap(pw.NO_PID, KERNEL, 0x1000, KERNEL, "[kernel.kallsyms]_text"),
        event.mmap(1, 0x1000, 0x1000, 0, "/x", build_id=b"12345678"),
        event.mmap(1, 0x5000, 0x1000, 0, "//anon"),
        event.fork(2, 1, time=1),
        other.sample(1, 0x1002),
        pw.ROUND,
        event.sample(2, KERNEL + 1, time=2, mode=pw.KERNEL, chain=chain),
        event.sample(2, KERNEL, time=3, mode=pw.KERNEL, chain=[pw.DEFERRED_MARK, 7]),
        event.deferred_chain(2, 7, [0x1003], time=4),
        event.exit(2, time=5),
        event.lost(3),
    ]
    names = {pw.EVENT_NAMES: pw.event_names(events), pw.HOSTNAME: pw.text("host")}
    (folder / "records").write_bytes(b"".join(records))
    packed = run("zstd", "-c", "--no-check", folder / "records")
    pieces = [pw.record(81, packed[:99]), pw.record(83, pw.words(len(packed) - 99) + packed[99:])]
    symbol = b"\x08\x01\x10\x04\x1a\x03hit"
    message = b"\x0a\x02/x\x10\x02\x18\x01\x22\x09" + symbol + b"\x32\x02\x08\x01"
    simpleperf = {
        pw.SIMPLEPERF_META: b"event_type_info\0cpu-clock,1,0\0",
        pw.SIMPLEPERF_FILES: pw.symbol_table("[kernel.kallsyms]", 0, [(KERNEL, 9, "idle")]),
        pw.SIMPLEPERF_FILES2: struct.pack("<I", len(message)) + message,
    }
    split = [pw.record(32772, records[5][:9]), pw.record(32772, records[5][9:]), pw.record(32773)]
    return {
        "tasks": pw.file_mode(events, records, names),
        "pipe": pw.pipe_mode(events, [pw.build_id_entry("/x", b"1234"), *records], names),
        "compressed": pw.pipe_mode(events, pieces),
        "simpleperf": pw.file_mode(events, records + split, simpleperf),
    }


def with_binary(program: Program) -> dict[str, bytes]:
    leaf, entry = (LOAD_ADDRESS + program.functions[name] for name in ("leaf", "entry"))
    branches = pw.Event(pw.PLAIN | pw.BRANCH_STACK, branch_type=pw.ALL_BRANCHES)
    saved = pw.Event(pw.PLAIN | pw.REGS_USER | pw.STACK_USER, register_mask=0b111 << 6)
    taken = list(itertools.islice(program.walk(1), 16))[::-1]
    stack = pw.words(entry + 20, 1, 2, entry + 20, 3)
    samples = {
        "branches": (branches, branches.sample(1, leaf, branches=taken)),
        "saved_stack": (saved, saved.sample(1, leaf, registers=[0x78, 0x70, leaf], stack=stack)),
    }
    ids = {pw.BUILD_IDS: pw.build_id_entry("/100", program.build_id)}
    return {
        name: pw.file_mode([event], [event.mmap(1, *program.mapping(), "/100"), sample], ids)
        + program.path.read_bytes()
        for name, (event, sample) in samples.items()
    }


with tempfile.TemporaryDirectory() as scratch:
    for seed, content in (tasks(Path(scratch)) | with_binary(build(Path(scratch)))).items():
        (SEEDS / "perf_data" / seed).write_bytes(content)
