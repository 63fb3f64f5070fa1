"""Finding binaries, and naming code that has none: JIT, the kernel, simpleperf's tables."""

import os
import shutil
import struct
from pathlib import Path

import pytest
from perf_tools import BASE, compile_to, convert, folded, one_byte_functions, write
from perf_tools import perf_writer as pw
from tools import profconv, refusal, run

E = pw.Event()
KERNEL = 0xFFFF_FFFF_8100_0000
META = {pw.SIMPLEPERF_META: b"event_type_info\x00cpu-clock,1,0\x00"}
FAILING = ("convert", "perf.data", "--format=folded", "-o", "out")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two builds of one library: f0... are the functions of the first, g0... of the second."""
    folder = tmp_path_factory.mktemp("builds")
    return [one_byte_functions(folder / name / "libx.so", name) for name in "fg"]


def record_library(library, path, id_in="list", features=None):
    build_id = library.build_id if id_in == "mapping" else b""
    records = [E.mmap(1, *library.mapping(), str(path), build_id=build_id)]
    records += [E.sample(1, BASE + library.functions["f1"])]
    listed = {pw.BUILD_IDS: pw.build_id_entry(str(path), library.build_id)}
    write(records, features={**(listed if id_in == "list" else {}), **(features or {})})


def names(*arguments):
    return [stack.split(";", 1)[1] for stack in folded("perf.data", *arguments)]


def place(library, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(library.path, path)).absolute()


@pytest.mark.parametrize("id_in", ["list", "mapping"])
@pytest.mark.parametrize(
    "where, options",
    [
        ("root/opt/none/libx.so", ["--symfs=root"]),
        ("tree/deep/renamed", ["--binary-dir=tree"]),
        (".debug/.build-id/{}/{}/elf", []),
        ("cache/.build-id/{}/{}", ["--buildid-dir=cache"]),
    ],
)
def test_a_binary_is_used_only_if_it_has_the_recorded_build_id(builds, id_in, where, options):
    right, wrong = builds
    record_library(right, "/opt/none/libx.so", id_in)
    path = where.format(right.build_id[:1].hex(), right.build_id[1:].hex())
    place(wrong, path)
    assert names(*options)[0].startswith("libx.so+0x")
    place(right, path)
    assert names(*options) == ["f1"]


def test_a_file_that_was_rebuilt_in_place_is_not_used(builds):
    record_library(builds[0], place(builds[0], "libx.so"))
    assert names() == ["f1"]
    place(builds[1], "libx.so")
    assert names()[0].startswith("libx.so+0x")
    message = refusal(*FAILING, "--profiled-binary=libx.so")
    assert all(build.build_id.hex() in message for build in builds)


def test_a_deleted_file_is_trusted_only_by_its_build_id(builds):
    path = f"{place(builds[0], 'libx.so')} (deleted)"
    record_library(builds[0], path)
    assert names() == ["f1"]
    record_library(builds[0], path, id_in=None)
    assert names() != ["f1"]


def test_without_a_build_id_the_path_decides_and_then_the_base_name(builds):
    right, wrong = builds
    record_library(right, "/opt/none/libx.so", id_in=None)
    assert names("--profiled-binary", right.path) == ["f1"]
    assert names("--binary-dir", right.path.parent) == ["f1"]
    record_library(right, right.path, id_in=None)
    assert names("--profiled-binary", wrong.path, "--profiled-binary", right.path) == ["f1"]


def test_without_a_build_id_a_base_name_is_checked_as_far_as_it_can_be(builds):
    right, wrong = builds
    words = ["convert", "perf.data", "--format=folded", "--profiled-binary"]
    record_library(right, "/opt/none/libx.so", id_in=None)
    assert "by its name alone" in profconv(*words, right.path).stderr
    place(right, "tree/deep/libx.so")
    assert names("--binary-dir=tree") == ["f1"]
    record_library(right, right.path, id_in=None)
    assert "name the binary that was recorded" in refusal(*words, wrong.path)
    assert names("--binary-dir", wrong.path.parent) != ["g1"]


def test_a_view_says_that_a_binary_was_replaced(builds):
    record_library(builds[0], place(builds[1], "libx.so"))
    assert "has been replaced since" in convert("perf.data", "--format=folded").stderr


def test_another_file_of_the_same_base_name_does_not_count(builds):
    library = builds[0]
    paths = ("/opt/none/libx.so", str(library.path))
    records = [E.mmap(pid, *library.mapping(), path) for pid, path in enumerate(paths, 1)]
    write(records + [E.sample(pid, BASE + library.functions["f1"]) for pid in (1, 2)])
    stacks = folded("perf.data", "--profiled-binary", library.path)
    assert ":2;f1" in stacks and ":1;f1" not in stacks


def test_a_path_from_another_machine_must_fit_the_mapping(builds):
    start, size, offset = builds[0].mapping()
    for extra, expected in ((0, True), (0x5000, False)):
        records = [E.mmap(1, start, size + extra, offset, str(builds[0].path))]
        records += [E.sample(1, BASE + builds[0].functions["f1"])]
        write(records, features={pw.HOSTNAME: pw.text("another machine")})
        assert (names() == ["f1"]) == expected


def test_a_newer_file_without_a_build_id_is_warned_of(builds):
    record_library(builds[0], builds[0].path, id_in=None)
    assert convert("perf.data", "--format=folded").stderr == ""
    os.utime("perf.data", (0, 0))
    assert "is newer than perf.data" in convert("perf.data", "--format=folded").stderr


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_offsets_are_translated_through_the_code_segment(linker):
    library = one_byte_functions("libx.so", "f", f"-fuse-ld={linker}")
    record_library(library, library.path)
    assert names() == ["f1"]


@pytest.mark.parametrize("build_id", [b"", b"12345678"])
def test_a_fifo_that_a_recording_names_is_not_opened(build_id):
    for name in ("fifo", "perf-1.map"):
        os.mkfifo(name)
    records = [E.mmap(1, 0x1000, 0x1000, 0, os.path.abspath("fifo"), build_id=build_id)]
    records += [E.mmap(1, 0x2000, 0x1000, 0, "//anon"), E.sample(1, 0x1010), E.sample(1, 0x2010)]
    stacks = folded(write(records), "--jit-dir=.", timeout=60)
    assert stacks == {":1;fifo+0x10": 1, ":1;perf-1.map+0x2010": 1}


@pytest.mark.parametrize("option", ["--symfs", "--buildid-dir", "--jit-dir", "--kallsyms", "--vmlinux"])
def test_a_missing_path_in_an_option_is_an_error(option):
    write([E.sample(1, 1)])
    assert "nowhere" in refusal(*FAILING, f"{option}=nowhere")


def test_jit_code_is_named_by_the_map_of_its_process():
    Path("perf-1.map").write_bytes(
        b"\xef\xbb\xbf0x5000 100 old\r\n\r\nbad line\n5010 0X10 Lnew;.run(int a, int b)\n9000 9 data"
    )
    records = [E.mmap(pid, 0x5000, 0x1000, 0x777, "//anon") for pid in (1, 2)]
    records += [E.sample(1, ip) for ip in (0x500F, 0x5010, 0x5020, 0x5100)] + [E.sample(2, 0x5000)]
    result = convert(write(records), "--format=folded", "--jit-dir=.")
    assert result.stdout.splitlines() == [
        ":1;Lnew:.run(int a, int b) 1",
        ":1;old 2",
        ":1;perf-1.map+0x5100 1",
        ":2;perf-2.map+0x5000 1",
    ]
    assert "skipped 1 malformed line" in result.stderr


def record_kernel(moved_by, features=None):
    start, module = KERNEL + moved_by, 0xFFFF_FFFF_C000_0000
    records = [E.mmap(pw.NO_PID, start, 0x10000, start, "[kernel.kallsyms]_text")]
    records += [E.mmap(pw.NO_PID, module, 0x1000, 0, "/lib/modules/disk.ko")]
    records += [E.sample(1, ip, mode=pw.KERNEL) for ip in (start + 0x41, module + 8)]
    write(records, features=features)


KALLSYMS = """\
ffffffffc0000000 t disk_read\t[disk]
ffffffff81000000 T _text
ffffffff81000040 T schedule
ffffffff81000080 D some_data
"""


def test_kallsyms_names_the_kernel_and_its_modules():
    Path("kallsyms").write_text(KALLSYMS)
    record_kernel(0)
    assert names("--kallsyms=kallsyms") == ["disk_read", "schedule"]
    record_kernel(0x200000)
    assert names("--kallsyms=kallsyms") == ["disk.ko+0xffffffffc0000008", "schedule"]


def test_kallsyms_is_found_in_the_cache_by_build_id():
    record_kernel(0, {pw.BUILD_IDS: pw.build_id_entry("[kernel.kallsyms]", b"\xab\xcd", pw.KERNEL)})
    Path(".debug/.build-id/ab/cd").mkdir(parents=True)
    Path(".debug/.build-id/ab/cd/kallsyms").write_text(KALLSYMS)
    assert names() == ["disk_read", "schedule"]


def test_kallsyms_of_hidden_addresses_is_refused():
    Path("kallsyms").write_text("0000000000000000 T _text\n")
    record_kernel(0)
    assert "as root" in refusal(*FAILING, "--kallsyms=kallsyms")


def test_a_vmlinux_names_a_kernel_that_has_moved():
    source = ".globl _text\n_text: .skip 0x40\n.type schedule,@function\nschedule: nop\nret\n"
    flags = ("-nostdlib", "-static", f"-Wl,-Ttext={KERNEL:#x},-e,_text")
    compile_to("vmlinux", source + ".size schedule,2\n", *flags, suffix=".s")
    record_kernel(0x200000)
    assert "schedule" in names("--vmlinux=vmlinux")
    record_kernel(0, {pw.BUILD_IDS: pw.build_id_entry("/boot/vmlinux", b"other", pw.KERNEL)})
    assert b"other".hex() in refusal(*FAILING, "--vmlinux=vmlinux")


@pytest.mark.parametrize(
    "kind, prot, table_args, address",
    [
        (2, 5, (0x7000, 0x2000), 0x7000 + 0x3010 - 0x2000),
        (2, 5, (0x7000,), 0x7010),
        (3, 1, (0,), 0x3010),
        (2, 0x4005, (0, 0), 0x50010),
    ],
    ids=["elf", "elf without min_offset", "dex", "art jit"],
)
def test_simpleperf_tables_name_code_without_its_binary(kind, prot, table_args, address):
    symbols = [(address - 1, 1, "before"), (address, 1, "_Z3hitv"), (address + 1, 1, "after")]
    table = pw.symbol_table("/system/x", kind, symbols, *table_args)
    records = [E.mmap(1, 0x50000, 0x1000, 0x3000, "/system/x", prot=prot), E.sample(1, 0x50010)]
    write(records, features={**META, pw.SIMPLEPERF_FILES: table})
    assert names() == ["hit()"]


def test_simpleperf_tables_name_the_kernel_and_unmapped_jit_code():
    tables = pw.symbol_table("[kernel.kallsyms]", 0, [(KERNEL, 16, "schedule")])
    tables += pw.symbol_table("perf-1.map", 4, [(0x5000, 16, "jitted")])
    records = [E.sample(1, KERNEL + 1, mode=pw.KERNEL), E.sample(1, 0x5001)]
    write(records, features={**META, pw.SIMPLEPERF_FILES: tables})
    assert names() == ["jitted", "schedule"]


def test_simpleperf_tables_may_be_protobuf_messages():
    symbol = b"\x08\x50\x10\x04\x1a\x03hit"
    message = b"\x0a\x02/x\x10\x02\x18\x50\x22\x09" + symbol + b"\x32\x02\x08\x10"
    table = struct.pack("<I", len(message)) + message
    records = [E.mmap(1, 0x50000, 0x1000, 0, "/x"), E.sample(1, 0x50010)]
    write(records, features={**META, pw.SIMPLEPERF_FILES2: table})
    assert names() == ["hit"]
    write(records, features={**META, pw.SIMPLEPERF_FILES2: table[:-1]})
    assert "symbol table (feature 132) is damaged" in refusal(*FAILING)
