"""Real recordings by `perf record`, held against `perf script`, and unwinding."""

import re
from collections import Counter
from pathlib import Path

import pytest
from perf_tools import BASE, BUSY, Program, compile_to, convert, facts, folded, write
from perf_tools import perf_writer as pw
from tools import profconv, run

FRAME_POINTERS = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
OWN = {"main", "descend", "churn", "twice", "thrice", "compare", "shuffle_and_sort", "on_signal"}


def perf(*arguments, **options):
    return run("perf", *arguments, env={"HOME": str(Path.cwd()), "DEBUGINFOD_URLS": ""}, **options)


def perf_record(*arguments, output="perf.data", **options):
    return perf("record", "-e", "cpu-clock:u", "-F", "4000", "-o", output, *arguments, **options)


def script_stacks(path="perf.data"):
    """The names in each sample's stack as perf sees them, from the root on."""
    text = perf("script", "-i", path, "-F", "comm,ip,sym", "--no-inline").stdout
    samples = [block.splitlines()[1:] for block in text.strip().split("\n\n")]
    return [[line.split()[1] for line in reversed(lines)] for lines in samples]


def own_frames(stacks):
    """Counts stacks by the program's own functions, which are the ones that are never inlined."""
    counts = Counter()
    for names, count in stacks:
        counts[tuple(name for name in names if name in OWN)] += count
    return counts


def our_own_frames(*arguments):
    return own_frames((stack.split(";"), count) for stack, count in folded(*arguments).items())


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    return compile_to(tmp_path_factory.mktemp("busy") / "busy", BUSY, *FRAME_POINTERS)


@pytest.mark.parametrize("options", [[], ["-z"], ["--buildid-mmap"], ["--threads"]])
def test_frame_pointer_stacks_are_those_of_perf_script(busy, options):
    perf_record("-g", *options, busy, 40000)
    expected = script_stacks()
    assert len(expected) > 20
    assert our_own_frames("perf.data") == own_frames((names, 1) for names in expected)
    assert any(stack.endswith(";churn;mix_twice;mix") for stack in folded("perf.data"))


def test_a_recording_can_be_piped_in(busy):
    data = perf_record("-g", busy, 40000, output="-", text=False).stdout
    Path("perf.data").write_bytes(data)
    assert facts("perf.data")["events"] == [{"name": "cpu-clock:u", "samples": len(script_stacks())}]
    piped = convert("-", "--format=folded", input=data, text=False).stdout.decode()
    assert piped == convert("perf.data", "--format=folded").stdout and ";churn" in piped


def test_the_cache_stands_in_for_a_deleted_binary():
    program = compile_to("busy", BUSY)
    perf_record(program, 40000)
    program.unlink()
    assert any(";churn" in stack for stack in folded("perf.data"))


def test_children_of_a_shell_count_for_their_own_binaries(busy):
    other = compile_to("other", BUSY, "-no-pie", "-Dchurn=other_churn")
    perf_record("sh", "-c", f"{busy} 30000 & {other} 30000; wait")
    lines = perf("script", "-F", "comm,ip,sym").stdout.splitlines()
    expected = Counter((line.split()[0], line.split()[2]) for line in lines if "churn" in line)
    found = Counter()
    for stack, count in folded("perf.data").items():
        if "churn" in stack:
            found[tuple(stack.split(";")[:2])] += count
    assert found == expected and set(found) == {("busy", "churn"), ("other", "other_churn")}


def test_every_view_has_all_the_samples(busy):
    perf_record("-g", busy, 40000)
    total = facts("perf.data")["samples"]
    profconv("convert", "perf.data", "--format=pprof", "-o", "cpu.pb.gz")
    top = run("go", "tool", "pprof", "-top", "-sample_index=samples", "cpu.pb.gz").stdout
    assert re.search(rf"of {total} total", top) and "mix (inline)" in top
    assert "mix_twice" in convert("perf.data", "--format=html").stdout
    assert "mix" in profconv("report", "perf.data").stdout


@pytest.mark.parametrize(
    "flags",
    [[], ["-no-pie", "-fuse-ld=lld"], ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]],
    ids=["eh_frame", "lld at a fixed address", "debug_frame"],
)
def test_saved_stacks_unwind_to_the_frames_of_perf_script(flags):
    perf_record("--call-graph=dwarf", compile_to("busy", BUSY, *flags), 80000)
    ours = our_own_frames("perf.data")
    assert all(names[0] == "main" for names in ours if names)
    assert ours[("main", "on_signal", "churn")], "no stack leads through a signal frame"
    assert ours[("main", "descend", "descend", "churn")]
    if not flags:
        # perf gives up in an epilogue, where a saved register lies below the copied stack.
        theirs = script_stacks()
        whole = [names for names in theirs if names[0] == "_start"]
        assert len(whole) > 0.9 * len(theirs) and sum(ours.values()) == len(theirs)
        assert own_frames((names, 1) for names in whole) <= ours


AARCH64 = """
.macro function name
.globl \\name
.type \\name,@function
\\name: .cfi_startproc
.endm
.macro done name
.cfi_endproc
.size \\name,.-\\name
.endm
function leaf
  nop
done leaf
function middle
  paciasp
  .cfi_negate_ra_state
  str x30, [sp, #-32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x30, -32
  bl leaf
done middle
function outer
  .cfi_undefined x30
  bl middle
done outer
function after
  nop
done after
"""


@pytest.mark.parametrize("features", [{}, {pw.SIMPLEPERF_META: b"a\0b\0"}], ids=["perf", "simpleperf"])
def test_aarch64_frames_unwind_and_their_return_addresses_move_once(features):
    flags = ("--target=aarch64-linux-gnu", "-fuse-ld=lld", "-shared", "-nostdlib")
    library = Program(compile_to("lib.so", AARCH64, *flags, debug=[], suffix=".s"))
    at = {name: BASE + address for name, address in library.functions.items()}
    event = pw.Event(pw.PLAIN | pw.REGS_USER | pw.STACK_USER, register_mask=2**33 - 1)
    registers = [0] * 30 + [at["outer"], 0x7000, at["leaf"]]
    stack = pw.words(at["after"] | 0x3A << 56, 0, 0, 0, at["leaf"])
    records = [event.mmap(1, *library.mapping(), str(library.path))]
    records += [event.sample(1, at["leaf"], registers=registers, stack=stack)]
    write(records, [event], {pw.ARCH: pw.text("aarch64"), **features})
    assert folded("perf.data") == {":1;outer;middle;leaf": 1}


def test_jit_frames_unwind_by_their_frame_pointers():
    Path("perf-1.map").write_text("5000 10 inner\n5010 10 outer\n5020 10 wrong\n")
    event = pw.Event(pw.PLAIN | pw.REGS_USER | pw.STACK_USER, register_mask=0b111 << 6)
    sample = event.sample(1, 0x5000, registers=[0x7008, 0x7000, 0x5000], stack=pw.words(0, 0, 0x5020))
    write([event.mmap(1, 0x5000, 0x1000, 0, "//anon"), sample], [event])
    assert folded("perf.data", "--jit-dir=.") == {":1;outer;inner": 1}
    write([event.mmap(1, 0x5000, 0x1000, 0, "//anon"), sample], [event], {pw.ARCH: pw.text("mips")})
    assert "only for x86-64 and AArch64" in convert("perf.data", "--format=folded").stderr
