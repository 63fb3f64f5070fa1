"""profconv once installed: from packages, from a clone, and inside other projects' builds."""

import os
import re
import shutil
from pathlib import Path

import pytest
from example import SOURCE, example, runs_in  # noqa: F401
from tools import BUILD, PROFCONV, ROOT, run

INSTALLED = [
    "bin/profconv",
    "include/profconv.h",
    "share/man/man1/profconv.1",
    "share/bash-completion/completions/profconv",
    "share/zsh/site-functions/_profconv",
    "share/doc/profconv/LICENSE",
]


def check_installation(prefix, example):
    prefix = Path(prefix).absolute()
    for name in INSTALLED:
        assert (prefix / name).stat().st_size
    run(prefix / "bin/profconv", "merge", *example.raws, example.binary, "-o", "out")
    assert runs_in("out") == 3

    (package,) = prefix.rglob("profconv.pc")
    search = {"PKG_CONFIG_PATH": str(package.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "profconv", env=search).stdout.split()
    run("gcc", ROOT / "inputs/library/convert.c", *flags, "-o", "convert")
    loader = {"LD_LIBRARY_PATH": str(package.parents[1])}
    run("./convert", "again", example.app, *example.raws, env=loader)
    assert Path("again").read_bytes() == Path("out").read_bytes()


def test_the_debian_package(example):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB")
    (package,) = Path().glob("profconv_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libzstd1" in depends and "llvm" not in depends
    run("dpkg-deb", "--extract", package, "root")
    check_installation("root/usr", example)


def test_the_archive(example):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ")
    (archive,) = Path().glob("profconv-*.tar.gz")
    os.mkdir("unpacked")
    run("tar", "-xf", archive, "-C", "unpacked", "--strip-components=1")
    check_installation("unpacked", example)


def test_a_plain_build_of_a_clone(example):
    git = ["git", "--git-dir=origin.git", f"--work-tree={ROOT}"]
    run("git", "init", "--bare", "origin.git")
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Copy")
    run("git", "clone", Path("origin.git").absolute().as_uri(), "a clone")

    configured = run("cmake", "-S", ".", "-B", "build", cwd="a clone").stdout
    assert "check" not in configured.split() and "PkgConfig" not in configured
    run("cmake", "--build", "a clone/build", f"--parallel={os.cpu_count()}", timeout=1800)
    run("cmake", "--install", "a clone/build", "--prefix", Path("prefix").absolute())
    shutil.rmtree("a clone")
    check_installation("prefix", example)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def configure(source, prefix, *options, **how):
    paths = ["-S", source, "-B", "the build", f"-DCMAKE_PREFIX_PATH={prefix}"]
    return run("cmake", *paths, *options, **how)


def build():
    return run("cmake", "--build", "the build").stdout


def test_cmake_finds_the_library(prefix, example):
    configure(ROOT / "inputs/library", prefix)
    build()
    run("the build/convert", "out", example.app, *example.raws)
    assert runs_in("out") == 3


# The first makes a hint an argument of operator new. Without the second, clang 19 would call the
# index hot or not by how fast the training ran.
CALL_WITH_HINTS = (
    "-mllvm -optimize-hot-cold-new "
    "-mllvm -memprof-min-ave-lifetime-access-density-hot-threshold=4000000000"
)
COLD, NOT_COLD = 1, 128


def hints_in(object_file):
    code = run("llvm-objdump-22", "-dr", "--no-show-raw-insn", object_file).stdout
    calls = re.findall(r"\$(0x\w+), %esi[^$]*_Znam12__hot_cold_t", code)
    return sorted(int(hint, 16) for hint in calls)


def copy_of_example():
    """The hinted operator new is tcmalloc's, so the copy gets a plain one of its own."""
    shutil.copytree(SOURCE, "the source")
    with open("the source/store.cpp", "a") as source:
        source.write(
            "#include <cstdlib>\nenum class __hot_cold_t : unsigned char;\n"
            "__attribute__((weak)) void *operator new[](std::size_t size, __hot_cold_t) {\n"
            "  return std::malloc(size);\n}\n"
        )
    return Path("the source")


@pytest.mark.parametrize(
    "generator, clang, shared, hints",
    [("Ninja", 22, "OFF", [COLD, NOT_COLD]), ("Unix Makefiles", 19, "ON", [COLD])],
)
def test_cmake_takes_a_target_through_training_once(prefix, generator, clang, shared, hints):
    """clang 19 leaves a call that is not cold as it was."""
    source = copy_of_example()
    compiler = [f"-DCMAKE_CXX_COMPILER=clang++-{clang}", f"-DCMAKE_CXX_FLAGS={CALL_WITH_HINTS}"]
    configure(source, prefix, "-G", generator, *compiler, f"-DBUILD_SHARED_LIBS={shared}")
    assert "Training app" in build()
    assert hints_in("the build/CMakeFiles/store.dir/store.cpp.o") == hints
    assert run("the build/app").stdout.startswith("checksum")
    assert "__memprof_init" not in run("nm", "the build/app").stdout

    assert not re.search("Building|Linking|Training|Generating", build())

    # A change to one file changes the profile, and so every object that was built with it.
    (source / "main.cpp").write_text((source / "main.cpp").read_text() + "\n")
    again = build()
    assert "Training app" in again and "CMakeFiles/store.dir/store.cpp.o" in again
    assert runs_in("the build/app.memprof/app.profdata") == 1


LAYOUTS = {
    "an interface library": (
        "add_library(store store.cpp)\nadd_library(all_libs INTERFACE)\n"
        "target_link_libraries(all_libs INTERFACE store)\ntarget_link_libraries(app all_libs)"
    ),
    "objects": "add_library(store OBJECT store.cpp)\ntarget_sources(app PRIVATE $<TARGET_OBJECTS:store>)",
    "a generator expression": (
        "add_library(store store.cpp)\ntarget_link_libraries(app $<BUILD_INTERFACE:store> m)"
    ),
    "a folder with its own flags": "add_subdirectory(lib)\ntarget_link_libraries(app e::store)",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_cmake_instruments_a_library_however_it_is_linked(prefix, layout):
    source = copy_of_example()
    (source / "lib").mkdir()
    (source / "lib/check.cpp").write_text("static_assert(FOLDER_FLAG == 1);\n")
    (source / "lib/CMakeLists.txt").write_text(
        'string(APPEND CMAKE_CXX_FLAGS " -DFOLDER_FLAG=1")\n'
        "add_library(store ../store.cpp check.cpp)\nadd_library(e::store ALIAS store)\n"
    )
    library = "e::store" if "e::store" in LAYOUTS[layout] else "store"
    (source / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(e LANGUAGES CXX)\n"
        f"find_package(profconv REQUIRED)\nadd_executable(app main.cpp)\n{LAYOUTS[layout]}\n"
        f"profconv_memprof(app LIBRARIES {library})\n"
    )
    options = ["-GNinja", "-DCMAKE_CXX_COMPILER=clang++-22"]
    assert "does not seem to be optimized" in configure(source, prefix, *options).stderr
    assert not configure(source, prefix, "-DCMAKE_BUILD_TYPE=Release").stderr
    build()
    assert runs_in("the build/app.memprof/app.profdata") == 1
    assert "__memprof_init" not in run("nm", "the build/app").stdout


def test_cmake_refuses_a_compiler_without_the_profiler(prefix):
    stderr = configure(SOURCE, prefix, "-DCMAKE_CXX_COMPILER=g++", status=1).stderr
    assert "profconv_memprof needs clang 17 or later" in stderr


def test_cmake_converts_existing_profiles(prefix, example):
    os.makedirs("source/runs")
    shutil.copy(example.raws[0], "source/runs")
    Path("source/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(nightly LANGUAGES NONE)\n"
        "find_package(profconv REQUIRED)\n"
        f"profconv_convert(app.profdata INPUTS runs BINARIES {example.app})\n"
        "add_custom_target(profile ALL DEPENDS app.profdata)\n"
    )
    configure("source", prefix, "-G", "Ninja")
    build()
    assert "no work to do" in build()
    shutil.copy(example.raws[1], "source/runs")
    build()
    assert runs_in("the build/app.profdata") == 2


def test_the_makefile_of_the_example():
    makefile = copy_of_example().rename("source") / "Makefile"
    make = ["make", "-f", makefile, f"PROFCONV={PROFCONV}", f"CXX=clang++-22 {CALL_WITH_HINTS}"]
    run(*make)
    assert hints_in("store.o") == [COLD, NOT_COLD]
    run(*make, "--question")
