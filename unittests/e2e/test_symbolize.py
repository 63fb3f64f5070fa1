"""The symbolize command: its options, its input, and runtime addresses."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from symbolizing import (
    as_input,
    assert_like_llvm,
    assert_same_text,
    build_shapes,
    code_range,
    symbol_address,
)
from tools import PROFCONV, profconv, refusal, run

UNKNOWN = "??\n??:0:0\n\n"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build_shapes(tmp_path_factory.mktemp("app"), flags="-fdebug-info-for-profiling")


@pytest.mark.parametrize("style", ["LLVM", "GNU", "JSON"])
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--no-demangle --addresses",
        "--no-inlines",
        "--no-inlines --verbose --functions=short",
        "--functions=none --pretty-print",
        "--basenames --verbose",
        "--relativenames -f=short",
        "-apCifs",
        "--verbose -p --inlining=false -demangle=false",
        "-a --adjust-vma=0x10",
    ],
)
def test_options_print_as_llvm_does(app, style, flags):
    arguments = [f"--obj={app}", f"--output-style={style}", *flags.split()]
    addresses = [0x800, *code_range(app)]
    assert_like_llvm(*arguments, input=as_input(addresses) + "_start+9\nnothing\n")
    assert_like_llvm(*arguments, *addresses)


@pytest.mark.parametrize("style", ["LLVM", "JSON"])
def test_each_line_gets_one_answer(app, style):
    address = symbol_address(app, "_Z7measurei") + 20
    numbers = f"{address}\n0X{address:X}\n0{address:o}\n{address:#b}\n  {address}  rest\n{address}\r\n"
    others = f"CODE {address}\n_Z7measurei\n_start+999999\n-1\n12ab\n{1 << 64}\n{address}"
    result = assert_like_llvm("-e", app, "-a", f"--output-style={style}", input=numbers + others)
    assert "'12ab' is not an address" in result.stderr


def test_blank_lines_and_a_byte_order_mark(app):
    address = code_range(app).start
    answer = profconv("symbolize", "-e", app, address).stdout
    result = profconv("symbolize", "-e", app, input=f"\ufeff{address}\n\n\t{address}\n")
    assert (result.stdout, result.stderr) == (answer + UNKNOWN + answer, "")


def test_lines_that_end_in_cr_alone(app):
    address = code_range(app).start
    answer = profconv("symbolize", "-e", app, address).stdout
    assert profconv("symbolize", "-e", app, input=f"{address}\r{address}\r").stdout == answer * 2


def test_an_address_pasted_from_nm_is_warned_of(app):
    assert "write 0x before it" in assert_like_llvm("-e", app, "0000000000001470").stderr


@pytest.mark.parametrize("style", ["LLVM", "GNU", "JSON"])
def test_lines_that_name_their_file(app, style):
    odd_name = 'sp ace\\é\t\x01'
    shutil.copy(app, odd_name)
    address = code_range(app).start
    lines = f"{app} {address}\n'{odd_name}' {address}\nabsent 5\n{app}\nCODE \"{app}\" _start\n"
    result = assert_like_llvm(f"--output-style={style}", input=lines)
    assert len(result.stderr.splitlines()) == 2 and "absent" in result.stderr


def test_json_stays_valid_whatever_a_name_holds(app):
    name = shutil.copy(app, os.fsdecode(b'a"\xff'))
    output = profconv("symbolize", "-e", name, "--output-style=JSON", "0", text=False).stdout
    assert json.loads(output)[0]["ModuleName"] == 'a"\ufffd'


def test_requests_for_data_are_answered_as_unknown(app):
    result = profconv("symbolize", "-e", app, "DATA 0x10")
    assert result.stdout == UNKNOWN and "not supported" in result.stderr


def test_a_caller_that_waits_for_each_answer(app):
    code = code_range(app)
    command = [PROFCONV, "symbolize", "-e", app]
    answers = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as tool:
        for address in reversed(code):
            print(address, file=tool.stdin, flush=True)
            answers.append("".join(iter(tool.stdout.readline, "\n")) + "\n")
    assert tool.returncode == 0
    assert_same_text("".join(reversed(answers)), run(*command, input=as_input(code)).stdout)


def test_input_of_several_batches_at_any_thread_count(app):
    text = as_input(code_range(app))
    repeats = 2_500_000 // len(text)
    flags = ["symbolize", "-e", app, "-s", "--no-inlines", "-f=none"]
    wanted = profconv(*flags, input=text).stdout * repeats
    for threads in (1, 5):
        assert_same_text(profconv(*flags, "-j", threads, input=text * repeats).stdout, wanted)


def test_refusals(app):
    Path("empty").touch()
    assert "absent: No such file" in refusal("symbolize", "-e", "absent", "0")
    assert "empty: an empty file" in refusal("symbolize", "-e", "empty", "0")
    assert "give only one" in refusal("symbolize", "-e", app, "--maps=empty")
    assert "add --maps or --pid" in refusal("symbolize", "-e", app, "--symfs=.")
    assert "lists no mapping" in refusal("symbolize", "--maps=empty")
    assert "no process" in refusal("symbolize", f"--pid={2**31}")
    assert "longer than the limit" in refusal("symbolize", "-e", app, input="1" * 2_000_000)
    with open("/dev/full", "w") as full:
        assert "No space" in refusal("symbolize", "-e", app, "0", stdout=full)


LIBRARY = """#include <stdio.h>
__attribute__((noinline)) static void tell(void *outer) {
  printf("%p\\n%p\\n", __builtin_return_address(0), outer);
  fflush(stdout);
  getchar();
}
void in_library(void) {
  tell(__builtin_return_address(0));
}
"""
PROGRAM = """void in_library(void);
int main(void) {
  in_library();
  return 0;
}
"""
CALLS = "in_library at library.c:8\nmain at program.c:3\n"
BRIEF = ["symbolize", "-ps", "--output-style=GNU"]


@contextmanager
def waiting_process(linker="lld"):
    """Gives its pid, and the return addresses on its stack."""
    folder = Path("my bin").absolute()
    folder.mkdir()
    Path("library.c").write_text(LIBRARY)
    Path("program.c").write_text(PROGRAM)
    compiler = ["clang-22", "-g", f"-fuse-ld={linker}"]
    run(*compiler, "-fPIC", "-shared", "library.c", "-o", folder / "library.so")
    run(*compiler, "program.c", folder / "library.so", "-o", folder / "program")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([folder / "program"], **pipes) as process:
        yield process.pid, [process.stdout.readline().strip() for _ in range(2)]


def save_maps(pid):
    Path("saved").write_text(Path(f"/proc/{pid}/maps").read_text())


@pytest.mark.parametrize("linker", ["lld", "bfd"])
def test_runtime_addresses_live_and_saved(linker):
    with waiting_process(linker) as (pid, stack):
        assert profconv(*BRIEF, "--pid", pid, "--return-addresses", *stack).stdout == CALLS
        save_maps(pid)
    assert profconv(*BRIEF, "--maps=saved", "--return-addresses", *stack).stdout == CALLS
    assert "library.c:9" in profconv(*BRIEF, "--maps=saved", *stack).stdout

    moved = Path(f"root{Path.cwd()}/my bin")
    os.renames("my bin", moved)
    assert profconv(*BRIEF, "--maps=saved", *stack).stderr.count("No such file") == 2
    flags = [*BRIEF, "--maps=saved", "--symfs=root", "--return-addresses", *stack]
    assert profconv(*flags).stdout == CALLS
    for binary in moved.iterdir():
        run("objcopy", "--only-keep-debug", binary)
    assert profconv(*flags).stdout == CALLS


def test_a_program_that_was_replaced_while_it_ran(app):
    with waiting_process() as (pid, stack):
        os.remove("my bin/program")
        shutil.copy(app, "my bin/program")
        assert profconv(*BRIEF, "--pid", pid, "--return-addresses", *stack).stdout == CALLS
        save_maps(pid)
    result = profconv("symbolize", "--maps=saved", stack[1])
    assert result.stdout == UNKNOWN and "program: deleted since" in result.stderr


def test_devices_pipes_and_gaps_are_unknown(app):
    Path("root/dev").mkdir(parents=True)
    shutil.copy(app, "root/dev/card")
    os.mkfifo("root/pipe")
    Path("saved").write_text(
        "0-10000 r-xp 0 0:5 1 /dev/card\n10000-20000 r-xp 0 8:1 2 /pipe\n20000-30000 rwxp 0 0:0 0\n"
    )
    flags = ["--maps=saved", "--symfs=root"]
    result = profconv("symbolize", *flags, "0x400", "0x10400", "0x20400", "0x30400", timeout=20)
    assert result.stdout == UNKNOWN * 4
    assert re.search("card: a device.*\n.*pipe: is a pipe.*\n.*0x20400 is not in", result.stderr)


def test_a_malformed_listing_is_refused_with_its_line():
    Path("saved").write_text("10-20 r-xp 0 8:1 5 /a\n20-30 r-x 0 8:1 5 /b\n")
    assert "saved: line 2, column 10: expected permissions" in refusal("symbolize", "--maps=saved")
