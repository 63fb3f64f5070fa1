"""--binary-dir finds the profiled binaries by build id."""

import os
import shutil
from pathlib import Path

import pytest
from tools import build, profconv, record, refusal, run

LIBRARY = "char *volatile kept; void fill(int n) { kept = new char[n]; }"
PROGRAM = "void fill(int); char *volatile own; int main() { fill(SIZE); own = new char[9]; }"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "tree/lib").mkdir(parents=True)
    library = build(folder / "tree/lib/libfill.so", LIBRARY, "-shared", "-fPIC")
    program = build(folder / "tree/app", PROGRAM, "-DSIZE=40", library)
    build(folder / "rebuilt", PROGRAM, "-DSIZE=50", library)
    raw = record(folder / "raw", program)
    named = [f"--profiled-binary={binary}" for binary in (program, library)]
    profconv("merge", raw, *named, "-o", folder / "expected")
    return folder


@pytest.fixture(autouse=True)
def copy_of_built(built, in_scratch_folder):
    shutil.copytree(built, ".", dirs_exist_ok=True)


def converts_as_if_named(*arguments):
    assert profconv("merge", "raw", *arguments, "-o", "out").stderr == ""
    assert Path("out").read_bytes() == Path("expected").read_bytes()


def test_finds_a_program_and_its_library_among_other_things():
    os.mkfifo("tree/pipe")
    os.symlink("..", "tree/lib/loop")
    os.symlink("nowhere", "tree/dangling")
    shutil.copy("rebuilt", "tree/a-newer-app")
    Path("tree/cut").write_bytes(Path("tree/app").read_bytes()[:100])
    converts_as_if_named("--binary-dir=tree")


def test_prefers_the_copy_that_has_debug_info():
    run("strip", "tree/app", "-o", "tree/a-stripped")
    run("strip", "tree/app", "-o", "tree/z-stripped")
    converts_as_if_named("--binary-dir=tree")


def test_follows_a_link_to_a_file():
    os.rename("tree/app", "elsewhere")
    os.symlink("../elsewhere", "tree/app")
    converts_as_if_named("--binary-dir=tree")


def test_adds_to_the_named_binaries():
    converts_as_if_named("--binary-dir=tree/lib", "--profiled-binary=tree/app")


def test_a_stripped_program_may_be_named_with_its_debug_file():
    run("objcopy", "--only-keep-debug", "tree/app", "app.debug")
    run("strip", "tree/app")
    converts_as_if_named(
        "--profiled-binary=tree/app", "--profiled-binary=app.debug", "--binary-dir=tree/lib"
    )


def test_a_rebuilt_program_is_not_passed_over_in_silence():
    shutil.copy("rebuilt", "tree/app")
    message = refusal("merge", "raw", "--binary-dir=tree", "-o", "out")
    assert "raw: was written by a program with build id" in message
    assert not Path("out").exists()


def test_a_folder_that_is_not_there_is_an_error():
    assert "absent: cannot be searched" in refusal("merge", "raw", "--binary-dir=absent", "-o", "o")


def test_a_folder_of_libraries_gives_their_frames_alone():
    profconv("merge", "raw", "--profiled-binary=tree/lib/libfill.so", "-o", "expected")
    converts_as_if_named("--binary-dir=tree/lib")
