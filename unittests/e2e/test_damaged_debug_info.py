"""Damage costs only what it touches, and files past a limit are refused quickly."""

import random
import re
import resource
import struct
from pathlib import Path

import pytest
from symbolizing import ask, build_shapes, code_range, section, symbol_address, without_symbols
from tools import SANITIZED, profconv, refusal, run


def cap_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


CAPPED = {"preexec_fn": cap_resources}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build_shapes(tmp_path_factory.mktemp("app"))


def patched(binary, offset, data):
    image = bytearray(Path(binary).read_bytes())
    image[offset : offset + len(data)] = data
    Path("damaged").write_bytes(image)
    return "damaged"


# Each hits the first of the two units: a section, an offset in it, and what is written there.
DAMAGE = {
    "unit too long": (".debug_info", 0, b"\xff\xff\xff\x7f"),
    "unit too short": (".debug_info", 0, b"\x1c\0\0\0"),
    "unit version": (".debug_info", 4, b"\x09"),
    "abbreviation offset": (".debug_info", 8, b"\xff\xff\xff\x7f"),
    "root entry": (".debug_info", 12, b"\x7f"),
    "entries": (".debug_info", 60, b"\xff" * 40),
    "unknown form": (".debug_abbrev", 4, b"\x7e"),
    "line table version": (".debug_line", 4, b"\x09"),
    "line range": (".debug_line", 16, b"\0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_costs_only_its_unit(app, damage):
    bare = without_symbols(app)
    name, offset, data = DAMAGE[damage]
    first_unit = [symbol_address(app, "_start")]
    second_unit = range(symbol_address(app, "_Z7measurei"), code_range(app).stop)
    damaged = patched(bare, section(bare, name)[1] + offset, data)
    answers, warnings = ask(damaged, [*first_unit, *second_unit])
    assert answers[0] == [("", "", 0, 0, 0)] != ask(bare, first_unit)[0][0]
    assert answers[1:] == ask(bare, second_unit)[0]
    assert re.match("profconv: warning: damaged: .*debug info unit", warnings)


def test_every_truncation_is_refused(app):
    image = app.read_bytes()
    for size in [*range(1, 70, 7), *range(70, len(image), 499), len(image) - 1]:
        Path("cut").write_bytes(image[:size])
        assert "cut: " in refusal("symbolize", "-e", "cut", "0")


def test_headers_that_would_abort_llvm_are_refused(app):
    (table,) = struct.unpack_from("<Q", app.read_bytes(), 0x28)
    name, offset, size = (table + 64 + field for field in (0, 24, 32))
    for place in (name, offset, size, 0x3E):
        damaged = patched(app, place, b"\xf0\xff" if place == 0x3E else b"\xf0\xff\xff\xff")
        assert "damaged ELF file" in refusal("symbolize", "-e", damaged, "0")


def test_random_damage_never_crashes(app):
    generator = random.Random(1)
    image = app.read_bytes()
    lines = []
    for copy in range(300):
        damaged = bytearray(image)
        for _ in range(generator.choice([1, 5, 50])):
            damaged[generator.randrange(len(image))] = generator.randrange(256)
        Path(f"copy{copy}").write_bytes(damaged)
        lines += [f"copy{copy} {address}\n" for address in code_range(app)[::16]]
    result = profconv("symbolize", "--output-style=JSON", input="".join(lines), **CAPPED)
    assert result.stdout.count("\n") == len(lines)


@pytest.mark.parametrize(
    "size, cause", [(1 << 40, "past the limit of 1000 times"), (1 << 20, "data is damaged")]
)
def test_a_false_decompressed_size(app, size, cause):
    run("objcopy", "--compress-debug-sections=zlib", app, "packed")
    damaged = patched("packed", section("packed", ".debug_info")[1] + 8, struct.pack("<Q", size))
    answers, warnings = ask(damaged, [symbol_address(app, "_start")], **CAPPED)
    assert answers == [[("_start", "", 0, 0, 0)]]
    assert re.search(f"damaged: section .debug_info: .*{cause}", warnings)


def unit_source(entries, other_sections=""):
    """One DWARF 4 unit without a line table, whose entries use the abbreviations below."""
    return f"""
.globl _start
_start: .skip 16
.section .debug_abbrev
.byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0              # unit: low_pc, high_pc
.byte 2, 0x2e, 1, 0x11, 0x01, 0x12, 0x0b, 0x31, 0x13, 0, 0  # function: the same, and origin
.byte 3, 0x1d, 1, 0x11, 0x01, 0x12, 0x0b, 0x31, 0x13, 0, 0  # inlined call: the same
.byte 4, 0x2e, 0, 0x47, 0x13, 0, 0                          # function: specification
.byte 5, 0x2e, 0, 0x03, 0x16, 0, 0                          # function: name, in an indirect form
.byte 6, 0x2e, 0, 0x55, 0x17, 0, 0                          # function: ranges
.byte 0
.macro code abbreviation
.byte \\abbreviation; .quad _start; .byte 16
.endm
.section .debug_info
unit: .long end - unit - 4; .short 4; .long .debug_abbrev; .byte 8
code 1
named: .byte 5, 0x08; .asciz "named"
{entries}
end:
{other_sections}
"""


def assemble(entries, other_sections=""):
    source = unit_source(entries, other_sections)
    run("clang-22", "-xassembler", "-", "-nostdlib", "-fuse-ld=lld", "-o", "app", input=source)
    return without_symbols("app"), [symbol_address("app", "_start")]


def inlined(depth):
    calls = f".rept {depth - 1}\ncode 3\n.long named - unit\n.endr"
    return ask(*assemble(f"code 2\n.long named - unit\n{calls}"), **CAPPED)


def test_the_limit_on_inline_depth():
    (chain,), warnings = inlined(1024)
    assert [frame[0] for frame in chain] == ["named"] * 1024 and not warnings
    for depth in (1025, 100_000):
        (chain,), warnings = inlined(depth)
        assert len(chain) == 1 and "inlining past the limit of 1024" in warnings


def referring(hops, target="named"):
    links = f"first:\n.rept {hops}\n.byte 4\n.long . + 4 - unit\n.endr\n.byte 4\n.long {target} - unit"
    (chain,), warnings = ask(*assemble(f"{links}\ncode 2\n.long first - unit"), **CAPPED)
    return chain[0][0], warnings


def test_the_limit_on_chains_of_references():
    assert referring(29) == ("named", "")
    name, warnings = referring(30)
    assert not name and "references past the limit of 32" in warnings
    assert referring(3, target="first") == ("", "")
    assert "leads to no entry" in referring(0, target="end + 5")[1]


def test_a_small_file_cannot_demand_endless_work():
    functions = ".rept 50000\n.byte 6\n.long 0\n.endr"
    one_long_list = ".section .debug_ranges\n.rept 50000\n.quad 0, 1\n.endr\n.quad 0, 0"
    binary, (address,) = assemble(functions, one_long_list)
    assert "over and over" in refusal("symbolize", "-e", binary, address, **CAPPED)


@pytest.mark.parametrize("order", [("lined.c", "bare.s"), ("bare.s", "lined.c")])
def test_a_unit_without_a_line_table_beside_one_that_has_it(order):
    Path("lined.c").write_text("int lined(void) { return 1; }\n")
    Path("bare.s").write_text(unit_source("code 2\n.long named - unit"))
    for source in order:
        run("clang-22", "-c", source, *(["-g"] if source == "lined.c" else []))
    objects = [Path(source).with_suffix(".o") for source in order]
    run("clang-22", *objects, "-nostdlib", "-fuse-ld=lld", "-o", "app")
    addresses = [symbol_address("app", name) for name in ("lined", "_start")]
    ((lined,), (bare,)), warnings = ask(without_symbols("app"), addresses, "-j1")
    assert (lined[0], lined[2], bare[0], bare[2], warnings) == ("lined", 1, "named", 0, "")
