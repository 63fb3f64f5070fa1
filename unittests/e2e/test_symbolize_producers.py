"""Whatever built a binary, each byte of its code gets llvm-symbolizer's answer."""

import random
import re
from pathlib import Path

import pytest
from symbolizing import (
    as_input,
    ask,
    ask_llvm,
    assert_like_llvm,
    build_shapes,
    code_range,
    symbol_address,
    without_symbols,
)
from tools import refusal, run

CLANG, GCC = "clang++-22", "g++"
LLD, BFD, GOLD, MOLD = (f"-fuse-ld={name}" for name in ("lld", "bfd", "gold", "mold"))
SECTIONS, COLLECT = "-ffunction-sections", "-Wl,--gc-sections"

BUILDS = [
    *((compiler, f"-gdwarf-{version}", BFD) for compiler in (CLANG, GCC) for version in range(2, 6)),
    *((CLANG, f"-gdwarf-{version} -gdwarf64", LLD) for version in (4, 5)),
    (GCC, "-gdwarf64", BFD),
    *((compiler, SECTIONS, f"{linker} {COLLECT}") for compiler in (CLANG, GCC) for linker in (BFD, GOLD, LLD, MOLD)),
    (CLANG, f"-gdwarf-4 {SECTIONS}", f"{LLD} {COLLECT}"),
    (CLANG, "-O0", LLD),
    (GCC, "-O0", GOLD),
    (CLANG, "-fPIC", f"{LLD} -shared"),
    (CLANG, "-fno-pic", f"{BFD} -no-pie"),
    (CLANG, "-gmlt", LLD),
    (CLANG, "-gmlt -fdebug-info-for-profiling -gdwarf-aranges", LLD),
    (CLANG, "-fbasic-block-sections=all", LLD),
    (CLANG, "-fdebug-types-section", LLD),
    (CLANG, "-flto", LLD),
    (CLANG, "-flto=thin", LLD),
    (GCC, "-flto", BFD),
    (GCC, "-g3 -fdebug-types-section", BFD),
    ("clang++-14", "", BFD),
    ("clang++-19", "", LLD),
    *((compiler, f"-gdwarf-{version} -gsplit-dwarf", BFD) for compiler in (CLANG, GCC) for version in (4, 5)),
    (CLANG, f"-gsplit-dwarf=single {SECTIONS}", LLD),
    (CLANG, "-gsplit-dwarf -gdwarf64", LLD),
    (CLANG, "-gz=zlib", LLD),
    (CLANG, "-gz=zstd", LLD),
    (GCC, "-gz -gsplit-dwarf", BFD),
    (GCC, "-m32", BFD),
    *(
        (CLANG, f"--target={target} -gdwarf-{version}", LLD)
        for target, version in [
            ("i686-linux-gnu", 5),
            ("x86_64-linux-gnux32", 4),
            ("aarch64-linux-gnu", 5),
            ("aarch64_be-linux-gnu", 4),
            ("riscv64-linux-gnu", 5),
            ("riscv32-linux-gnu", 4),
            ("thumbv7-linux-gnueabi", 5),
            ("powerpc-linux-gnu", 5),
        ]
    ),
]  # fmt: skip


@pytest.mark.parametrize("compiler, flags, link", BUILDS)
def test_every_byte_of_code(compiler, flags, link):
    app = build_shapes(".", compiler, flags, link)
    code = code_range(app)
    addresses = as_input(range(code.start - 2, code.stop + 2))
    for binary in (app, without_symbols(app)):
        ours = assert_like_llvm("-e", binary, "-a", "--verbose", input=addresses)
        assert "spin" in ours.stdout and "shapes.h" in ours.stdout
        assert not ours.stderr


def test_a_unit_that_is_mostly_text():
    """A search that starts in the middle of the unit guesses wrongly where entries begin."""
    names = [f"f{i}_{'abcdefgh'[i % 8] * 3000}" for i in range(24)]
    bodies = "".join(f"int {name}(int n) {{ return n * {i}; }}\n" for i, name in enumerate(names))
    Path("a.c").write_text(bodies + "void _start(void) {}\n")
    flags = ["-gdwarf-4", "-mllvm", "-dwarf-inlined-strings=Enable", "-nostdlib"]
    run("clang-22", *flags, "a.c", "-o", "app")
    bare = without_symbols("app")
    ours = assert_like_llvm("-e", bare, input=as_input(code_range(bare)))
    assert all(name in ours.stdout for name in names)


def test_gcc_split_the_program_into_hot_and_cold():
    app = build_shapes(".", GCC, link=BFD)
    (frames,), _ = ask(without_symbols(app), [symbol_address(app, "_Z7measurei.cold")])
    assert frames[-1][0] == "measure(int)"


SYSTEM_BINARIES = [
    "/usr/bin/python3.11d",
    "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6",
    "/usr/lib/x86_64-linux-gnu/libc.so.6",
]


@pytest.mark.parametrize("binary", SYSTEM_BINARIES)
def test_random_addresses_of_debian_binaries(binary):
    addresses = as_input(random.Random(1).choices(code_range(binary), k=20_000))
    ours = assert_like_llvm("-e", binary, "-a", "--verbose", input=addresses)
    assert ours.stdout.count("Function start line") > 15_000


def test_dead_code_claims_no_live_address():
    """GNU ld moves a discarded function to address 0, from where a long one reaches live code."""
    Path("a.c").write_text(
        'void discarded(void) { __asm__(".skip 0x8000, 0x90"); }\nvoid kept(void) {}\n'
    )
    Path("start.c").write_text("void kept(void);\nvoid _start(void) { kept(); }\n")
    run("clang-22", "-c", "start.c")
    flags = ["-g", "-nostdlib", "-fPIE", "-pie", SECTIONS, COLLECT, BFD]
    run("clang-22", *flags, "a.c", "start.o", "-o", "app")
    bare, addresses = without_symbols("app"), [symbol_address("app", n) for n in ("kept", "_start")]
    ours, _ = ask(bare, addresses)
    assert [frames[0][:3] for frames in ours] == [("kept", "a.c", 2), ("", "", 0)]
    assert ask_llvm(bare, addresses)[1][0][0] == "discarded"


def folded(compiler, linker):
    names = ["first", "second", "third"]
    bodies = "".join(f"int {name}(int n)\n{{\n  return n * 77 + total;\n}}\n" for name in names)
    calls = " + ".join(f"{name}(total)" for name in names)
    Path("a.c").write_text(f"volatile int total;\n{bodies}void _start(void) {{ total = {calls}; }}\n")
    flags = ["-g", "-O1", "-fno-inline", "-nostdlib", SECTIONS, linker, "-Wl,--icf=all"]
    run(compiler, *flags, "a.c", "-o", "app")
    assert symbol_address("app", "first") == symbol_address("app", "third")
    return without_symbols("app"), symbol_address("app", "first")


@pytest.mark.parametrize("compiler", ["clang-22", "gcc"])
@pytest.mark.parametrize("linker", [LLD, GOLD, MOLD])
def test_folded_code_has_the_name_and_lines_of_one_function(compiler, linker):
    bare, start = folded(compiler, linker)
    answers, _ = ask(bare, range(start, start + 8))
    for ((name, _, line, _, start_line),) in answers:
        assert start_line == {"first": 2, "second": 6, "third": 10}[name]
        assert start_line <= line <= start_line + 3


def test_llvm_mixes_folded_functions():
    bare, start = folded("clang-22", GOLD)
    (((name, _, line, _, start_line),),) = ask_llvm(bare, [start])
    assert name == "third" and line < start_line


@pytest.mark.parametrize(
    "target, kind",
    [("x86_64-apple-macos", "Mach-O"), ("x86_64-windows-msvc", "COFF"), ("wasm32", "WebAssembly")],
)
def test_other_formats_are_refused_by_name(target, kind):
    run("clang-22", f"--target={target}", "-xc", "-c", "-", "-o", "other", input="int x;")
    assert re.search(f"other: .*{kind}.*not an ELF", refusal("symbolize", "-e", "other", "0"))


def test_an_object_that_is_not_linked_is_refused():
    build_shapes(".")
    assert "main.o: a relocatable object" in refusal("symbolize", "-e", "main.o", "0")
