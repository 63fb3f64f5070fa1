"""libprofconv.so, through the programs of inputs/library."""

import re
from pathlib import Path

from example import example  # noqa: F401
from tools import BUILD, ROOT, profconv, run

HEADER = ROOT / "converter/include/profconv.h"
LIBRARY = BUILD / "libprofconv.so"


def setting(name):
    return re.search(f"^{name}:\\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


def client(source, *flags):
    sanitize = [f"-fsanitize={kinds}" for kinds in setting("PROFCONV_SANITIZE").split()]
    link = [LIBRARY, f"-Wl,-rpath,{BUILD}", *flags, "-o", "client"]
    run(setting("CMAKE_C_COMPILER"), *sanitize, "-Wall", "-Werror", f"-I{HEADER.parent}", source, *link)
    return "./client"


def test_only_the_functions_of_the_header_are_exported():
    exported = run("nm", "--dynamic", "--defined-only", "-j", LIBRARY).stdout.split()
    declared = re.findall(r"PROFCONV_API [^;(]*\b(profconv_\w+)\(", HEADER.read_text())
    assert sorted(exported) == sorted(declared) and "profconv_convert" in exported


def test_the_header_is_plain_c_and_cpp():
    for language, standard in (("c", "c99"), ("c++", "c++11")):
        flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
        run("gcc", *flags, "-x", language, HEADER)


def test_converting_gives_the_bytes_of_the_command_line(example):
    convert = client(ROOT / "inputs/library/convert.c")
    Path("broken").touch()
    result = run(convert, "ours", example.app, *example.raws, "broken")
    assert result.stderr.startswith("convert: ") and "broken" in result.stderr
    profconv("merge", *example.raws, example.binary, "-o", "theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    assert "absent: " in run(convert, "ours", "absent", *example.raws, status=1).stderr


def test_symbolizing_agrees_with_llvm_symbolizer():
    source = ROOT / "inputs/example"
    run("clang++-22", "-O2", "-g", "-flto", "-fuse-ld=lld-22", *source.glob("*.cpp"), "-o", "app")
    start, size = re.search(r"^(\w+) (\w+) T main$", run("nm", "-S", "app").stdout, re.M).groups()
    addresses = "".join(f"{int(start, 16) + i:#x}\n" for i in range(int(size, 16)))
    expected = run("llvm-symbolizer-22", "--obj=app", input=addresses).stdout
    assert "Store::put(unsigned long, long)" in expected
    symbolize = client(ROOT / "inputs/library/symbolize.c")
    repeats = (1 << 16) // int(size, 16) + 1  # More than one batch.
    assert run(symbolize, "app", input=addresses * repeats).stdout == expected * repeats


def test_threads_convert_at_once_beside_another_llvm(example):
    llvm = run("llvm-config-19", "--cppflags", "--ldflags", "--libs").stdout.split()
    host = client(Path(__file__).with_name("library_host.c"), *llvm)
    run(host, example.app, example.raws[0])
    for weight in range(1, 5):
        options = ["--memprof-version=4", "--memprof-full-schema", "-o", "out", "--stats=stats"]
        profconv("merge", f"--weighted-input={weight},{example.raws[0]}", example.binary, *options)
        for name in ("out", "stats"):
            assert Path(f"{name}.{weight}").read_bytes() == Path(name).read_bytes()
