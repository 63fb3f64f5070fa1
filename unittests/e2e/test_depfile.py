"""--depfile, as Make and Ninja read it."""

import os
import shutil
from pathlib import Path

import pytest
from example import example, runs_in  # noqa: F401
from tools import PROFCONV, profconv, refusal, run

ODD_NAMES = ["a b", "a#b", "a$b", "12:30", "run=1", "100%", "a\\b", "a\\ b", "(1) é", "a,b~[c]"]


def dependencies():
    rule = Path("out.d").read_text().replace("\\\n", "").splitlines()[0]
    return {os.path.relpath(path) for path in rule.split()[1:]}


def test_everything_that_the_result_came_from_is_listed(example):
    os.makedirs("runs/more")
    for name in ("runs/more/a", "b"):
        shutil.copy(example.raws[0], name)
    run("objcopy", "--only-keep-debug", example.app, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", example.app, "app")
    Path("broken").touch()
    Path("list").write_text("b\nbroken\n")
    Path("arguments").write_text("-f list --profiled-binary app --failure-mode=all")
    profconv("merge", example.raws[0], example.binary, "-o", "out")

    piped = example.raws[0].read_bytes()
    arguments = ["runs", "out", "-", "@arguments", "-o", "out", "--depfile=out.d"]
    profconv("merge", *arguments, input=piped, text=False)
    assert runs_in("out") == 4 and Path("out.d").read_text().startswith("out: ")
    files = {"runs/more/a", "b", "broken", "app", "app.debug", "list", "arguments"}
    assert dependencies() == files | {"runs", "runs/more"}


def test_the_target_can_be_named(example):
    arguments = ["merge", example.raws[0], example.binary, "--output-dir=dir", "--depfile=out.d"]
    profconv(*arguments)
    assert Path("out.d").read_text().startswith("dir: ")
    profconv(*arguments, "--depfile-target=stamp")
    assert Path("out.d").read_text().startswith("stamp: ")


def test_a_name_that_make_would_run_is_refused(example):
    shutil.copy(example.raws[0], "a;b")
    line = refusal("merge", "a;b", example.binary, "-o", "out", "--depfile=out.d")
    assert "a;b: a depfile cannot hold" in line and not Path("out.d").exists()


@pytest.fixture(params=["make", "ninja"])
def rebuilds(request, example):
    """A function that builds `out` from the folder `runs`, and says whether that took any work."""
    command = f"{PROFCONV} merge runs {example.binary} -o out --depfile=out.d && touch worked"
    Path("Makefile").write_text(f"out:\n\t{command}\n-include out.d\n")
    Path("build.ninja").write_text(
        f"rule merge\n  command = {command}\n  depfile = out.d\nbuild out: merge\n"
    )
    os.mkdir("runs")

    def build():
        Path("worked").unlink(missing_ok=True)
        run(request.param)
        return Path("worked").exists()

    return build


def rebuilds_after_change_of(path, rebuilds):
    """Dates the change ahead, and then back, so that nothing waits for the clock to tick."""
    later = os.stat("out").st_mtime + 10
    os.utime(path, (later, later))
    worked = rebuilds()
    os.utime(path, (1e9, 1e9))
    return worked


def test_build_tools_read_odd_names(example, rebuilds):
    for name in ODD_NAMES:
        shutil.copy(example.raws[0], f"runs/{name}")
    assert rebuilds()
    for name in ODD_NAMES:
        assert not rebuilds()
        assert rebuilds_after_change_of(f"runs/{name}", rebuilds), name


def test_build_tools_notice_a_new_or_removed_profile(example, rebuilds):
    shutil.copy(example.raws[0], "runs/a")
    assert rebuilds() and not rebuilds()
    shutil.copy(example.raws[0], "runs/b")
    assert rebuilds_after_change_of("runs", rebuilds) and runs_in("out") == 2
    os.remove("runs/a")
    assert rebuilds() and runs_in("out") == 1
