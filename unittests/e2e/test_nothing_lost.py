"""Slips that would lose data are refused, or named in a warning."""

import os
import shutil
from pathlib import Path

import pytest
from example import example, runs_in  # noqa: F401
from tools import DEBUG, build, profconv, record, refusal, run

MAIN = "char *make(); char *volatile kept; int main() { kept = make(); kept = new char[%d]; }"
LIBRARY = "char *make() { return new char[%d]; }"


@pytest.fixture
def indexed(example):
    profconv("merge", example.raws[0], example.binary, "-o", "old.profdata")
    return Path("old.profdata")


def test_what_follows_an_indexed_profile_is_not_skipped(example, indexed):
    for second in (indexed, example.raws[0]):
        Path("joined").write_bytes(indexed.read_bytes() + second.read_bytes())
        assert "cannot be joined with cat" in refusal("merge", "joined", "-o", "out")


def test_a_side_output_that_fails_leaves_the_output_for_another_try(example, indexed):
    shutil.copy(example.raws[0], "semi;colon")
    for side in ("--stats=/dev/full", "--depfile=out.d"):
        refusal("merge", indexed, "semi;colon", example.binary, "-o", indexed, side)
        assert runs_in(indexed) == 1


def test_a_damaged_input_that_is_the_output_is_not_skipped(example, indexed):
    damaged = indexed.read_bytes()[:-40]
    indexed.write_bytes(damaged)
    words = [indexed, example.raws[0], example.binary, "-o", indexed, "--failure-mode=all"]
    assert "cannot be skipped" in refusal("merge", *words)
    assert indexed.read_bytes() == damaged


def test_outputs_do_not_replace_what_cannot_be_made_again(example, indexed):
    shutil.copy(example.raws[0], "old")
    before = Path("old").read_bytes(), indexed.read_bytes()
    assert "a raw profile" in refusal("merge", example.binary, "-o", "old", example.raws[1])
    assert "by a view" in refusal("convert", indexed, "--format=html", "-o", indexed)
    assert "of the inputs" in refusal("convert", "old", indexed, example.binary, "--output-dir=.")
    assert (Path("old").read_bytes(), indexed.read_bytes()) == before
    profconv("merge", "old", example.binary, "-o", "old")
    assert runs_in("old") == 1


def test_statistics_may_go_into_a_new_output_folder(example):
    profconv("convert", example.raws[0], example.binary, "--output-dir=new", "--stats=new/s.json")
    assert sorted(os.listdir("new")) == ["a.raw.profdata", "s.json"]


def test_a_link_to_a_profile_of_the_same_scan_is_no_second_run(example):
    os.mkdir("runs")
    shutil.copy(example.raws[0], "runs/monday")
    os.symlink("monday", "runs/latest")
    os.symlink(example.raws[1], "runs/elsewhere")
    profconv("merge", "runs", example.binary, "-o", "out")
    assert runs_in("out") == 2


def program_with_library(name, size):
    os.makedirs("tree", exist_ok=True)
    if not Path("tree/libmake.so").exists():
        build("tree/libmake.so", LIBRARY % 1, "-fPIC", "-shared")
    program = build(f"tree/{name}", MAIN % size, "-Ltree", "-lmake", "-Wl,-rpath,$ORIGIN")
    return record(f"{name}.raw", program)


def test_a_rebuilt_library_in_a_folder_of_binaries_is_named():
    words = ["merge", program_with_library("app", 1), "--binary-dir=tree", "-o", "out"]
    os.mkdir("tree/other")
    build("tree/other/libmake.so", LIBRARY % 2, "-fPIC", "-shared")
    assert not profconv(*words).stderr
    os.replace("tree/other/libmake.so", "tree/libmake.so")
    assert "libmake.so: has build id" in profconv(*words).stderr


def test_a_forgotten_program_is_named_although_its_library_matches():
    raws = program_with_library("app", 1), program_with_library("tool", 2)
    words = ["merge", *raws, "--profiled-binary=tree/libmake.so", "-o", "out"]
    assert not profconv(*words).stderr
    assert "tool.raw: was written by" in profconv(*words, "--profiled-binary=tree/app").stderr


@pytest.mark.parametrize("keeps_them", [True, False])
def test_missing_frame_pointers_are_named(keeps_them):
    Path("a.cpp").write_text(MAIN % 1 + "__attribute__((noinline))" + LIBRARY % 1)
    flag = "-fno-omit-frame-pointer" if keeps_them else "-fomit-frame-pointer"
    run("clang++-22", "-O2", *DEBUG, "-fmemory-profile", "-Wl,--build-id", flag, "a.cpp", "-o", "app")
    words = [record("raw", "app"), "--profiled-binary=app"]
    warnings = profconv("merge", *words, "-o", "out").stderr
    assert ("-fno-omit-frame-pointer" in warnings) != keeps_them
    assert "malloc_context_size" not in profconv("report", *words).stdout


def test_options_without_effect_on_a_view_are_refused(indexed):
    assert "--look-past" in refusal("convert", indexed, "--format=folded", "--look-past=x")
    assert "--focus" in refusal("diff", indexed, indexed, "--focus=nothing", "--fail-under=90")
