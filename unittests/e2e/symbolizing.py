"""A small program that needs no C library, and the two symbolizers to ask about it."""

import json
import re
from pathlib import Path

from tools import profconv, run

ORACLE = "llvm-symbolizer-22"

SOURCES = {
    "include/shapes.h": """
extern volatile int total;
#define INLINE inline __attribute__((always_inline))
namespace shapes {
template <class T> struct box {
  T side;
  INLINE T area() const;
  static INLINE void spin(int turns) {
    for (int i = 0; i < turns; i++)
      total = total + i;
  }
};
template <class T>
INLINE T box<T>::area() const {
  spin(total);
  return side * side;
}
}
__attribute__((noinline)) inline int in_both_units(int n) { return shapes::box<int>{n}.area(); }
__attribute__((cold, noinline)) void complain(int);
int measure(int);
""",
    "main.cpp": """
#include "shapes.h"
volatile int total;
static __attribute__((noinline)) int local(int n) {
  struct nested {
    static __attribute__((noinline)) int twice(int m) { return shapes::box<int>{m}.area() * 2; }
  };
  auto lambda = [n](int m) __attribute__((noinline)) { return shapes::box<short>{3}.area() + m + n; };
  return lambda(total) + nested::twice(n);
}
extern "C" void _start() {
  total = local(total) + in_both_units(total) + measure(total);
}
""",
    "measure.cpp": """
#include "shapes.h"
void complain(int n) { total = n; }
int measure(int n) {
  if (n == 42) {
    complain(n);
    shapes::box<int>::spin(total);
    complain(total);
  }
  return in_both_units(n) + shapes::box<char>{2}.area();
}
int never_called(int n) { return shapes::box<int>{n}.area() - 7; }
""",
}


def build_shapes(folder, compiler="clang++-22", flags="", link="-fuse-ld=lld"):
    folder = Path(folder).absolute()
    for name, text in SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    common = [compiler, "-g", "-O2", "-fno-exceptions", *flags.split()]
    run(*common, "-Iinclude", "-c", "main.cpp", folder / "measure.cpp", cwd=folder)
    objects = ["main.o", "measure.o"]
    run(*common, "-nostdlib", "-Wl,--build-id", *link.split(), *objects, "-o", "app", cwd=folder)
    return folder / "app"


def section(binary, name):
    """Its address, its offset in the file, and its size."""
    table = run("readelf", "-SW", binary).stdout
    found = re.search(rf" {re.escape(name)} +\w+ +(\w+) (\w+) (\w+)", table)
    assert found, f"{binary} has no {name}"
    return [int(field, 16) for field in found.groups()]


def code_range(binary):
    start, _, size = section(binary, ".text")
    return range(start, start + size)


def as_input(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def symbol_address(binary, name):
    symbols = run("llvm-nm-22", binary).stdout
    return int(re.search(rf"^(\w+) . {re.escape(name)}$", symbols, re.M)[1], 16)


def assert_same_text(ours, theirs):
    """Names the first line that differs: a whole diff of long texts takes minutes."""
    ours, theirs = ours.split("\n"), theirs.split("\n")
    for i, (our_line, their_line) in enumerate(zip(ours, theirs)):
        assert our_line == their_line, "\n".join(theirs[max(i - 8, 0) : i + 1])
    assert len(ours) == len(theirs)


def assert_like_llvm(*arguments, **options):
    """Gives our result."""
    ours = profconv("symbolize", *arguments, **options)
    assert_same_text(ours.stdout, run(ORACLE, *arguments, **options).stdout)
    return ours


def frames_in(output):
    """For each address, its frames as (function, file's base name, line, column, start line)."""
    return [
        [
            (f["FunctionName"], Path(f["FileName"]).name, f["Line"], f["Column"], f["StartLine"])
            for f in json.loads(line)["Symbol"]
        ]
        for line in output.splitlines()
    ]


def ask(binary, addresses, *flags, **options):
    """Our frames, and our warnings."""
    arguments = ["-e", binary, "--output-style=JSON", *flags]
    result = profconv("symbolize", *arguments, input=as_input(addresses), **options)
    return frames_in(result.stdout), result.stderr


def ask_llvm(binary, addresses, *flags):
    arguments = ["-e", binary, "--output-style=JSON", *flags]
    return frames_in(run(ORACLE, *arguments, input=as_input(addresses)).stdout)


def without_symbols(binary):
    """A copy in which only DWARF can name a function."""
    copy = Path(f"{binary}.nosymbols")
    run("llvm-objcopy-22", "--strip-all", "--keep-section=.debug_*", binary, copy)
    return copy
