"""Whatever goes wrong around a run, the earlier output survives and no other file is left."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from example import example, runs_in  # noqa: F401
from tools import PROFCONV, SANITIZED, profconv, refusal, run

EARLIER = b"the earlier output"
OUT = "results/out"


@pytest.fixture(scope="module")
def preload(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    run("gcc", "-shared", "-fPIC", Path(__file__).with_name("faults.c"), "-o", library)
    return library


@pytest.fixture
def fault(preload):
    """Gives the environment for one of the faults of faults.c, and checks that it happened."""
    yield lambda name: {"LD_PRELOAD": str(preload), "FAULT": name}
    assert Path("fault-happened").exists()


@pytest.fixture
def merge(example):
    os.mkdir("results")
    Path(OUT).write_bytes(EARLIER)
    return ["merge", example.binary, "-o", OUT, "--stats=results/stats", "--depfile=results/deps"]


def assert_untouched():
    assert os.listdir("results") == ["out"] and Path(OUT).read_bytes() == EARLIER


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def test_a_full_disk(example, merge, fault):
    line = refusal(*merge, *example.raws, env=fault("full-disk"))
    assert "results/" in line and "no space left" in line.lower()
    assert_untouched()


def test_a_full_device(example):
    with open("/dev/full", "w") as full:
        for arguments in (["--help"], ["merge", example.binary, *example.raws, "-o", "-"]):
            line = refusal(*arguments, stdout=full)
            assert "standard output: " in line and "no space left" in line.lower()


def test_a_cap_on_file_size(example, merge):
    line = refusal(*merge, *example.raws, preexec_fn=limit(resource.RLIMIT_FSIZE, 100))
    assert "results/" in line and "too large" in line.lower()
    assert_untouched()


@pytest.mark.parametrize("words", [["merge", "-o", "-"], ["merge", "--text"], ["show"], ["report"]])
def test_a_closed_pipe(example, words):
    reader, writer = os.pipe()
    os.close(reader)
    line = refusal(*words, example.binary, example.raws[0], stdout=writer)
    os.close(writer)
    assert "standard output: " in line and "broken pipe" in line.lower()


@pytest.mark.parametrize("closed", [0, 1, 2])
def test_a_closed_standard_stream_is_not_replaced_by_the_output(example, merge, closed):
    arguments = [*merge, example.raws[0], "absent", "--failure-mode=all"]
    profconv(*arguments, preexec_fn=lambda: os.close(closed))
    assert runs_in(OUT) == 1
    assert Path("results/stats").read_text().startswith("{")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_writing(example, merge, fault, number):
    profconv(
        *merge,
        *example.raws,
        env=fault(f"signal:{number:d}"),
        status=-number,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Off in background jobs.
    )
    assert_untouched()


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve terabytes of address space")
def test_too_little_memory(example, merge):
    refusals = 0
    for size in range(4 << 20, 1 << 30, 256 << 10):
        cap = limit(resource.RLIMIT_AS, size)
        try:
            if profconv("--version", status=None, preexec_fn=cap).returncode not in (0, 1):
                continue  # The program cannot even be loaded.
        except OSError:
            continue
        result = profconv(*merge, *example.raws, status=None, preexec_fn=cap)
        if result.returncode == 0:
            break
        assert result.returncode == 1, (size, result.stderr)
        (line,) = result.stderr.splitlines()
        assert line.startswith("profconv: error: ") and "memory" in line
        assert_untouched()
        refusals += 1
    assert refusals and runs_in(OUT) == 3


def test_few_open_files(example, merge):
    profconv(*merge, *example.raws * 100, preexec_fn=limit(resource.RLIMIT_NOFILE, 32))
    assert runs_in(OUT) == 300


def test_no_threads_to_be_had(example, merge, fault):
    profconv("merge", example.binary, *example.raws * 20, "-j4", "-o", "usual")
    assert profconv(*merge, *example.raws * 20, "-j4", env=fault("no-threads")).stderr == ""
    assert Path(OUT).read_bytes() == Path("usual").read_bytes()


def test_a_profile_that_shrinks_to_a_whole_dump(example, merge, fault):
    Path("raw").write_bytes(example.raws[0].read_bytes() * 2)
    line = refusal(*merge, "raw", env=fault("shrink:raw"))
    assert "raw: " in line and "shr" in line
    assert_untouched()


def test_a_binary_that_shrinks(example, merge, fault):
    shutil.copy(example.app, "app")
    merge[1] = "--profiled-binary=app"
    line = refusal(*merge, *example.raws, env=fault("shrink:app"))
    assert f"{Path('app').resolve()}: the file shrank" in line
    assert_untouched()


def test_two_runs_with_one_output(example, merge):
    """The first run is held, by a FIFO for its input, while the second runs from start to end."""
    os.mkfifo("slow")
    with subprocess.Popen([PROFCONV, *merge, "slow"]) as first:
        with open("slow", "wb") as slow:
            assert_untouched()
            profconv(*merge, *example.raws)
            assert runs_in(OUT) == 3
            slow.write(example.raws[0].read_bytes())
    assert first.returncode == 0 and runs_in(OUT) == 1
    assert sorted(os.listdir("results")) == ["deps", "out", "stats"]


def test_many_runs_racing_for_one_output(example, merge):
    runs = [subprocess.Popen([PROFCONV, *merge, *example.raws * n]) for n in range(1, 9)]
    assert [each.wait() for each in runs] == [0] * 8
    assert runs_in(OUT) in range(3, 25, 3)
    assert sorted(os.listdir("results")) == ["deps", "out", "stats"]
