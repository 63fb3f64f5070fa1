"""Many inputs at once, some of them bad."""

import os
import re
import resource
from pathlib import Path

import pytest
from heap_content import converted
from heap_programs import build_c, library
from heap_yaml import random_profile
from tools import build, profconv, record, refusal


@pytest.fixture
def bad_inputs(library):
    """The last three go wrong only after a part that is fine."""
    whole = library.runs[0].read_bytes()
    record("foreign", build_c("other", "int main(void) { kept = malloc(3); }"))
    Path("empty").touch()
    Path("second-dump-cut").write_bytes(whole + whole[:300])
    Path("second-dump-foreign").write_bytes(whole + Path("foreign").read_bytes())
    Path("bad-end").write_text(random_profile("text", 1).read_text() + "---\nRubbish: 1\n")
    return ["foreign", "empty", "absent", "second-dump-cut", "second-dump-foreign", "bad-end"]


@pytest.mark.parametrize("mode", ["all", "warn"])
@pytest.mark.parametrize("threads", ["-j1", "-j4"])
def test_a_skipped_input_is_named_and_adds_nothing(library, bad_inputs, mode, threads):
    good = library.runs[1:]
    arguments = [good[0], *bad_inputs, good[1], library.binary, f"--failure-mode={mode}", threads]
    warnings = profconv("merge", *arguments, "-o", "out").stderr.splitlines()
    for name in bad_inputs:
        assert sum(line.startswith(f"profconv: warning: {name}: ") for line in warnings) == 1, name
    assert Path("out").read_bytes() == converted(*good, library.binary)


def test_by_default_the_first_bad_input_stops_the_job(library, bad_inputs):
    for skipped, name in enumerate(bad_inputs):
        arguments = [library.runs[1], *bad_inputs[skipped:], library.binary, "-j4"]
        assert f"{name}: " in refusal("merge", *arguments, "-o", "out")
    assert not Path("out").exists()


def test_a_job_with_only_bad_inputs_fails(library, bad_inputs):
    refusal("merge", *bad_inputs, library.binary, "--failure-mode=all", "-o", "out")
    assert not Path("out").exists()


def test_output_dir_converts_each_input_by_itself(library):
    inputs = [*library.runs, random_profile("text.yaml", 1)]
    assert profconv("merge", *inputs, library.binary, "--output-dir=each").stderr == ""
    written = sorted(path.read_bytes() for path in Path("each").iterdir())
    assert written == sorted(converted(path, library.binary) for path in inputs)


def test_output_dir_writes_nothing_for_a_skipped_input(library, bad_inputs):
    arguments = [*bad_inputs, library.runs[0], library.binary, "--failure-mode=all"]
    profconv("merge", *arguments, "--output-dir=each")
    written = [path.read_bytes() for path in Path("each").iterdir()]
    assert written == [converted(library.runs[0], library.binary)]


def test_far_more_inputs_than_open_files(library):
    os.mkdir("runs")
    for number in range(900):
        os.link(library.runs[number % 3], f"runs/{number}")

    def limit_open_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    weighted = [f"--weighted-input=300,{raw}" for raw in library.runs]
    merged = converted("runs", library.binary, "-j8", preexec_fn=limit_open_files)
    assert merged == converted(*weighted, library.binary)


def test_many_binaries_give_the_same_bytes_and_messages_at_any_thread_count():
    """More than are symbolized at once. Every other one lacks its split debug info."""
    source = "char *volatile kept; int main() { kept = new char[%d]; }"
    arguments = []
    for number in range(10):
        app = build(f"app{number}", source % (number + 1), *(["-gsplit-dwarf"] * (number % 2)))
        arguments += [record(f"{number}.raw", app), f"--profiled-binary={app}"]
    for split in Path().glob("*.dwo"):
        split.unlink()
    messages = [profconv("merge", *arguments, f"-j{j}", "-o", f"{j}.out").stderr for j in (1, 2, 5)]
    assert messages[0] == messages[1] == messages[2]
    assert re.findall(r"app(\d): split debug info is missing", messages[0]) == list("13579")
    assert Path("1.out").read_bytes() == Path("2.out").read_bytes() == Path("5.out").read_bytes()
