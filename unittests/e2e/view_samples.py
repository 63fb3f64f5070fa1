"""Programs and profiles that the tests of the views share. Each is made once for a test run."""

import functools
import json
import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

import memprofdump
from tools import DEBUG, build, profconv, record, run

_FOLDER = tempfile.TemporaryDirectory(prefix="profconv-views-")
FOLDER = Path(_FOLDER.name)

SCRIPT_NAME = "</script><b>bold"
# As it is shown: an escape sequence, a line break, a byte that is not UTF-8 and a semicolon.
CONTROL_NAME = r"wipe\x1b[2J\x0aline\xff;end"

# Every allocation has a size of its own, by which the tests know it.
SHOP = r"""
#include <cstdlib>
#include <vector>
#define NOINLINE __attribute__((noinline))
void *volatile sink;

namespace shop {
NOINLINE void archive() { sink = new char[40000]; }  // archive
NOINLINE void buffer(int size) { sink = new char[size]; }  // buffer
NOINLINE void keep_log() { buffer(9000); }
NOINLINE void serve() { buffer(7000); }  // serve
inline __attribute__((always_inline)) void label() { sink = new char[16]; }  // label
NOINLINE void print_labels(int count) {
  for (volatile int i = 0; i < count; i = i + 1)
    label();  // print_labels
}
NOINLINE void stock() {
  auto *items = new std::vector<long>;
  items->resize(2500);  // stock
  sink = items;
}
NOINLINE void ledger() { sink = malloc(5000); }
}  // namespace shop

NOINLINE void script() asm("</script><b>bold");
void script() { sink = new char[6000]; }
NOINLINE void control() asm("wipe\033[2J\nline\377;end");
void control() { sink = new char[3000]; }
NOINLINE void 在庫を数えるとても長い名前の関数を数える関数() { sink = new char[2000]; }

int main(int argc, char **) {
  shop::archive();
  shop::keep_log();
  shop::serve();
  shop::print_labels(100 * argc);
  shop::stock();
  if (argc == 1)
    shop::ledger();
  else
    sink = new char[1234];
  script();
  control();
  在庫を数えるとても長い名前の関数を数える関数();
}
"""

# (lifetime in ms, accesses per byte per second) by total size. The rest is brief and busy.
BRIEF = (10, 50)
HABITS = {
    40000: (300_000, 0.01),
    9000: (250_000, 0.02),
    5000: (210_000, 0),
    20000: (30_000, 0.01),
    6000: (400_000, 0.5),
    1600: (1, 5000),
}
COLD_BYTES = 40000 + 9000 + 5000


def line_of(mark, source=SHOP):
    (number,) = (n for n, line in enumerate(source.split("\n"), 1) if line.endswith(f"// {mark}"))
    return number


def rewrite_blocks(raw, output, change):
    """Copies a raw profile of one dump. `change` edits the dict of each block's fields."""
    data = bytearray(Path(raw).read_bytes())
    (dump,) = memprofdump.decode_raw(bytes(data))
    position = struct.unpack_from("<Q", data, 32)[0] + 8
    for block in dump.blocks:
        change(block.info)
        position += 8
        for name, size in memprofdump.FIELDS:
            data[position : position + size] = block.info.get(name, 0).to_bytes(size, "little")
            position += size
        position += 2 * len(block.histogram)
    Path(output).write_bytes(data)
    return Path(output)


def with_habits(raw, output, habits):
    def change(info):
        lifetime, density = habits.get(info["TotalSize"], BRIEF)
        info["TotalLifetime"] = lifetime * info["AllocCount"]
        info["TotalLifetimeAccessDensity"] = round(density * 100) * info["AllocCount"]

    return rewrite_blocks(raw, output, change)


def raw_total(raw, field):
    dumps = memprofdump.decode_raw(Path(raw).read_bytes())
    return sum(block.info[field] for dump in dumps for block in dump.blocks)


class Sample(NamedTuple):
    program: Path
    profile: Path

    @property
    def arguments(self):
        return [self.profile, "--profiled-binary", self.program]


@functools.cache
def short_run():
    """The shop as it really runs, for a moment."""
    program = build(FOLDER / "shop", SHOP)
    return Sample(program, record(FOLDER / "short.raw", program))


@functools.cache
def shop():
    """The same, with the lifetimes and densities of HABITS."""
    program, raw = short_run()
    return Sample(program, with_habits(raw, FOLDER / "shop.raw", HABITS))


@functools.cache
def indexed_shop():
    profconv("convert", *shop().arguments, "-o", FOLDER / "shop.profdata")
    return Sample(shop().program, FOLDER / "shop.profdata")


SPIN = r"""
volatile unsigned long sink;
static inline __attribute__((always_inline)) void churn(long rounds) {
  for (long i = 0; i < rounds; i++)
    sink = sink * 3 + 1;
}
__attribute__((noinline)) void heavy(void) { churn(90000000); }
__attribute__((noinline)) void recur(int depth) { depth ? recur(depth - 1) : churn(20000000); }
int main(void) {
  heavy();
  recur(5);
}
"""


@functools.cache
def spin():
    """A recording by perf."""
    source, program, data = FOLDER / "spin.c", FOLDER / "spin", FOLDER / "spin.data"
    source.write_text(SPIN)
    frames = ["-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
    run("clang-22", "-O1", *DEBUG, *frames, "-Wl,--build-id", source, "-o", program)
    run("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "2000", "-g", "-o", data, program)
    return Sample(program, data)


def as_json(command, *arguments):
    return json.loads(profconv(command, "--format=json", *arguments).stdout)


def site_named(report, brief):
    return max((s for s in report["sites"] if s["brief"] == brief), key=lambda s: s["bytes"])
