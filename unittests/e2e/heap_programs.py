"""Programs that several heap tests profile."""

from pathlib import Path
from typing import NamedTuple

import pytest
from tools import DEBUG, build, record, run

# Valid C and C++. It includes no header, which keeps the compiler quick.
PRELUDE = """
#ifdef __cplusplus
#define C_NAME extern "C"
#else
#define C_NAME
#endif
#define APART C_NAME __attribute__((noinline))
#define INLINED C_NAME inline __attribute__((always_inline))
C_NAME void *malloc(unsigned long);
C_NAME void free(void *);
static void *volatile kept;
"""

# Each letter of the argument visits a shelf. Nothing touches the archive, so it can be cold.
LIBRARY = """
INLINED char *paper(int size) { return new char[size]; }
INLINED char *page(int size) { return paper(size); }
APART void archive() { kept = page(8192); }
APART void desk() {
  volatile char *notes = page(4096);
  for (int i = 0; i < 40960; i++) notes[i % 4096] = 1;
  delete[] notes;
}
APART void leaflet() { kept = new char[100]; }
APART void visit(char shelf) {
  if (shelf == 'a') archive();
  if (shelf == 'd') desk();
  if (shelf == 'l') leaflet();
}
int main(int, char **argv) {
  for (const char *shelf = argv[1]; *shelf; shelf++) visit(*shelf);
}
"""
LIBRARY_FUNCTIONS = "paper page archive desk leaflet visit main"


def build_c(output, source, *flags, **options):
    return build(output, PRELUDE + source, *flags, suffix=".c", **options)


def build_cpp(output, source, *flags, **options):
    return build(output, PRELUDE + source, *flags, **options)


def hints(source, profile, *flags, clang=22):
    """The hints that clang gives the allocations of a file. Whatever is not accessed is cold."""
    code = run(
        f"clang++-{clang}",
        *["-O1", *DEBUG, f"-fmemory-profile-use={profile}", "-S", "-emit-llvm", "-o", "-"],
        *["-mllvm", "-memprof-ave-lifetime-cold-threshold=0"],
        *["-mllvm", "-memprof-min-ave-lifetime-access-density-hot-threshold=4000000000"],
        *flags,
        source,
    ).stdout
    return {hint for hint in ("cold", "notcold") if f'"memprof"="{hint}"' in code}


class Library(NamedTuple):
    program: Path
    source: Path
    runs: list  # Raw profiles, of the visits "ad", "ddl" and "lll".
    binary: str  # The option that names the program.


_built = []


@pytest.fixture
def library(tmp_path_factory):
    """Built once, though each module that imports this fixture gets one of its own."""
    if not _built:
        folder = tmp_path_factory.mktemp("library")
        program = build_cpp(folder / "library", LIBRARY)
        runs = [record(folder / f"{v}.raw", program, v) for v in ("ad", "ddl", "lll")]
        source = program.with_suffix(".cpp")
        _built.append(Library(program, source, runs, f"--profiled-binary={program}"))
    return _built[0]
