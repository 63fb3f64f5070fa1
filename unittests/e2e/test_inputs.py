"""Naming inputs: lists, weights, response files and folders."""

import os
import shutil
from pathlib import Path

import pytest
from example import example, runs_in  # noqa: F401
from tools import profconv, refusal, run

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip().encode(),
    "padded": lambda text: text.replace("\n", " \t\n\n  ").encode(),
}


def listed(*arguments, **options):
    result = profconv("merge", "--dump-input-file-list", *arguments, **options)
    assert result.stderr == ""
    return result.stdout.splitlines()


def place(source, *paths):
    for path in paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)


def test_weights_really_weigh(example):
    first, second, third = example.raws
    Path("list").write_text(f"# tonight\n20,{second}\n{third}\n")
    place(first, "runs/a", "runs/b")
    weighted = [f"--weighted-input=300,{first}", "--weighted-input", "2000,runs"]
    profconv("merge", first, "-f", "list", *weighted, example.binary, "-o", "out")
    assert runs_in("out") == 1 + 20 + 1 + 300 + 2 * 2000


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_list_means_what_it_does_to_llvm_profdata_however_it_is_saved(form):
    text = "a.raw\n# 5,c.raw\n3,b c.raw\n"
    for name in ("a.raw", "b c.raw"):
        Path(name).touch()
    Path("clean").write_text(text)
    Path("saved").write_bytes(SAVED_AS[form](text))
    theirs = run("llvm-profdata-22", "merge", "--dump-input-file-list", "-f", "clean").stdout
    assert listed("-f", "saved") == theirs.splitlines() == ["1,a.raw", "3,b c.raw"]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_response_file_holds_any_arguments_however_it_is_saved(example, form):
    place(example.raws[0], "a run")
    Path("binaries").write_text(f"--profiled-binary\n{example.app}\n")
    text = "merge\n'a run' a\\ run\n# -o other\n@binaries\n-o \"the out\"\n"
    Path("arguments").write_bytes(SAVED_AS[form](text))
    profconv("@arguments", example.raws[1])
    assert runs_in("the out") == 3


def test_lists_repeat_and_may_come_from_a_pipe():
    Path("list").write_text("a\n")
    assert listed("-f", "list", "--input-files=-", input="2,b\n") == ["1,a", "2,b"]
    assert listed("@/dev/stdin", input="c d") == ["1,c", "1,d"]


@pytest.mark.parametrize("argument", ["--input-files=list", "@list"])
def test_a_list_that_is_not_text_is_refused(example, argument):
    assert "list: " in refusal("merge", argument, "-o", "out")
    Path("list").write_bytes("a.raw\n".encode("utf-16"))
    assert "save it as UTF-8" in refusal("merge", argument, "-o", "out")
    place(example.raws[0], "list")
    assert "not a list" in refusal("merge", argument, "-o", "out")


def test_a_bad_line_is_named():
    Path("list").write_text("a\n\n2.5,b\n")
    assert "list: line 3: the weight '2.5'" in refusal("merge", "-f", "list", "-o", "out")


def test_a_folder_is_scanned_in_a_fixed_order(example):
    names = ["runs/B", "runs/a/deep/er/1", "runs/a/z", "runs/b 2", "runs/c/.hidden"]
    place(example.raws[0], *reversed(names))
    assert listed("runs") == listed("runs/") == [f"1,{name}" for name in names]


def test_a_scan_follows_links_but_enters_no_folder_twice(example):
    place(example.raws[0], "runs/5/raw", "elsewhere/raw")
    os.symlink("..", "runs/5/up")
    os.symlink("5", "runs/latest")
    os.symlink("../elsewhere", "runs/more")
    assert listed("runs") == ["1,runs/5/raw", "1,runs/more/raw"]


def test_a_scan_passes_over_binaries_and_special_files(example):
    place(example.raws[0], "runs/raw")
    place(example.app, "runs/app", "runs/libstore.so.1")
    os.mkfifo("runs/fifo.profraw")
    os.symlink("/dev/zero", "runs/zero")
    assert listed("runs") == ["1,runs/raw"]


def test_a_scan_says_once_that_it_ignored_other_files(example):
    place(example.raws[0], "runs/raw")
    Path("runs/README").write_text("Tonight's runs\n")
    Path("runs/llvm-profdata.log").write_text("checksum 76\n")
    Path("runs/.gitkeep").touch()
    result = profconv("merge", "runs", example.binary, "-o", "out")
    assert result.stderr == (
        "profconv: warning: runs/.gitkeep and 2 more under runs: "
        "ignored, since they are not profiles\n"
    )
    assert runs_in("out") == 1


BREAKAGES = {
    "empty": ("heap.17", lambda raw: b""),
    "cut in the magic": ("heap.17", lambda raw: raw[:5]),
    "cut": ("heap.17", lambda raw: raw[:-9]),
    "bad magic": ("heap.17", lambda raw: b"damaged!" + raw[8:]),
    "overwritten by text": ("memprof.profraw.17", lambda raw: b"Segmentation fault\n"),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_scan_never_hides_a_broken_profile(example, breakage):
    name, damage = BREAKAGES[breakage]
    place(example.raws[0], "runs/good")
    Path("runs", name).write_bytes(damage(example.raws[0].read_bytes()))
    arguments = ["merge", "runs", example.binary, "-o", "out"]
    assert f"runs/{name}: " in refusal(*arguments)
    assert f"runs/{name}: " in profconv(*arguments, "--failure-mode=all").stderr
    assert runs_in("out") == 1


def test_a_scan_reports_a_link_to_a_lost_profile(example):
    place(example.raws[0], "runs/good")
    os.symlink("gone", "runs/lost")
    assert "runs/lost: " in refusal("merge", "runs", example.binary, "-o", "out")


def test_a_scan_skips_the_outputs_of_the_run(example):
    place(example.raws[0], "raw")
    arguments = ["merge", ".", example.binary, "-o", "out", "--stats=stats", "--depfile=out.d"]
    for _ in range(2):
        assert profconv(*arguments).stderr == ""
        assert runs_in("out") == 1
    profconv(*arguments, "out")
    assert runs_in("out") == 2


@pytest.mark.parametrize("output_dir", ["runs/converted", "runs"])
def test_a_scan_skips_what_it_wrote_into_the_output_folder(example, output_dir):
    place(example.raws[0], "runs/a.raw", "runs/b.raw")
    for _ in range(2):
        profconv("merge", "runs", example.binary, "--output-dir", output_dir)
        assert [runs_in(path) for path in Path(output_dir).glob("*.profdata")] == [1, 1]


def test_a_recording_of_several_threads_is_one_input():
    Path("runs/perf.data").mkdir(parents=True)
    Path("runs/perf.data/data").write_bytes(b"PERFILE2" + (104).to_bytes(8, "little") + bytes(96))
    for part in ("data.0", "data.1"):
        Path("runs/perf.data", part).write_bytes(bytes(16))
    assert listed("runs") == listed("runs/perf.data") == ["1,runs/perf.data/data"]


def test_an_empty_folder_is_named():
    os.mkdir("runs")
    stderr = profconv("merge", "runs", "-o", "out", status=1).stderr
    assert "runs: this folder holds no profile" in stderr and "there is no input" in stderr


def test_folders_nested_past_the_limit_are_refused():
    os.makedirs("runs" + "/d" * 257)
    assert "nested more than 256 deep" in refusal("merge", "runs", "-o", "out")
