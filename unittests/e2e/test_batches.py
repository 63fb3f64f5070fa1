"""--stats, --verbose, and merging in stages under a scheduler."""

import json
import os
import re
import shutil
from pathlib import Path

from example import ALLOCATIONS, example, runs_in  # noqa: F401
from tools import BUILD, ROOT, profconv, refusal, run

BYTES_PER_RUN = 256 * 8 + (1 << 20)


def test_stats_account_for_everything_that_was_read(example):
    odd_name = os.fsdecode(b'bad "\xff\n.raw')
    Path(odd_name).write_bytes(example.raws[0].read_bytes()[:100])
    inputs = [*example.raws[:2], f"--weighted-input=3,{example.raws[2]}", odd_name]
    profconv("merge", *inputs, example.binary, "--failure-mode=warn", "-o", "out", "--stats=stats")
    stats = json.loads(Path("stats").read_text())

    (skipped,) = stats["files"].pop("skipped")
    assert skipped["path"].lower() == r'bad "\xff\x0a.raw' and skipped["reason"]
    assert stats["files"] == {
        "read": 3,
        "bytes_read": sum(raw.stat().st_size for raw in example.raws),
        "written": 1,
        "bytes_written": os.path.getsize("out"),
    }
    kept = {"contexts": 3 * ALLOCATIONS, "allocations": 5 * ALLOCATIONS, "bytes": 5 * BYTES_PER_RUN}
    assert stats["kept"] == kept and stats["contexts_written"] == ALLOCATIONS
    assert stats["dropped"]["contexts"] > 0
    for measure in kept:
        dropped = stats["dropped"][measure]
        assert stats["read"][measure] == kept[measure] + dropped
        assert sum(tally[measure] for tally in stats["dropped_by_reason"].values()) == dropped
        assert sum(module["dropped"][measure] for module in stats["modules"]) == dropped
    (app,) = [module for module in stats["modules"] if module["path"] == str(example.app)]
    assert app["kept"] == kept and app["build_id"] in run("readelf", "-n", example.app).stdout


def test_verbose_tells_people_the_same(example):
    result = profconv("merge", *example.raws, example.binary, "-o", "out", "--stats=-", "--verbose")
    stats = json.loads(result.stdout)
    for name in ("read", "kept", "dropped"):
        row = " +".join(str(number) for number in stats[name].values())
        assert re.search(f"^ +{row}  {name}$", result.stderr, re.M)
    for module in stats["modules"]:
        assert module["build_id"] in result.stderr
    assert result.stderr.splitlines()[-1].startswith("profconv: read 3 files; kept 6 of ")


def test_every_field_of_the_stats_is_documented(example):
    result = profconv("merge", *example.raws, example.binary, "-o", "out", "--stats=-")
    page = (ROOT / "docs/batches.md").read_text()
    for field in set(re.findall(r'"(\w+)":', result.stdout)):
        assert f"`{field}`" in page


def test_the_outputs_of_a_run_fail_together(example):
    arguments = ["merge", example.raws[0], "-o", "out"]
    assert "absent/stats: " in refusal(*arguments, example.binary, "--stats=absent/stats")
    refusal(*arguments, "--stats=stats", "--depfile=out.d")
    assert os.listdir() == []


def test_the_documented_shard_and_reduce_recipe_gives_the_same_bytes(example, tmp_path):
    for host in range(7):
        Path(f"runs/host {host}").mkdir(parents=True)
        for number in range(100):
            os.link(example.raws[number % 3], f"runs/host {host}/memprof.profraw.{number}")
    Path("build").mkdir()
    shutil.copy(example.app, "build")
    page = (ROOT / "docs/batches.md").read_text()
    recipe = re.search(r"## Several machines.*?```sh\n(.*?)```", page, re.S)[1]
    run("bash", "-ec", recipe, env={"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(tmp_path)})

    profconv("merge", "runs", example.binary, "-o", "direct")
    assert len(os.listdir("shards")) > 1 and runs_in("direct") == 700
    assert Path("app.profdata").read_bytes() == Path("direct").read_bytes()
