"""profconv diff."""

import json
import shutil
from pathlib import Path

import pytest
from tools import build, profconv, record, refusal
from view_samples import (
    FOLDER,
    HABITS,
    SHOP,
    as_json,
    indexed_shop,
    shop,
    spin,
    with_habits,
)

CHANGES = ("changed_class", "appeared", "vanished", "grew", "shrank")


@pytest.fixture(scope="module")
def arguments():
    """Against a run that prints more labels, has no ledger, allocates in main, and is done with
    its archive early."""
    raw = record(FOLDER / "busy", shop().program, "busy")
    new = with_habits(raw, FOLDER / "busy.raw", {**HABITS, 40000: (5, 0)})
    return [shop().profile, new, "--profiled-binary", shop().program]


def changes(result):
    def entry(context):
        sides = (context[side] and tuple(context[side].values()) for side in ("old", "new"))
        return (context["site"]["brief"], *sides)

    return {key: [entry(c) for c in result[key]["top"]] for key in CHANGES if result[key]["contexts"]}


def test_each_kind_of_change_is_listed(arguments):
    result = as_json("diff", *arguments)
    assert changes(result) == {
        "changed_class": [("shop::archive", (40000, "cold"), (40000, "notcold"))],
        "appeared": [("main", None, (1234, "notcold"))],
        "vanished": [("shop::ledger", (5000, "cold"), None)],
        "grew": [("shop::label", (1600, "notcold"), (3200, "notcold"))],
    }
    total = result["new"]["bytes"]
    assert result["unchanged_bytes"] == total - 40000 - 1234
    assert result["unchanged_percent"] == pytest.approx(100 * result["unchanged_bytes"] / total)
    assert as_json("diff", arguments[1], arguments[0], *arguments[2:])["shrank"]["bytes"] == 1600

    text = profconv("diff", *arguments).stdout
    assert f"unchanged for {result['unchanged_percent']:.1f}% of the bytes" in text
    assert "Grew: 1 context, by 1.56 KiB" in text and "from shop::print_labels < main" in text


def test_thresholds_and_focus_apply_to_both_sides(arguments):
    relaxed = as_json("diff", *arguments, "-memprof-ave-lifetime-cold-threshold=0")
    assert "changed_class" not in changes(relaxed)
    focused = as_json("diff", *arguments, "--focus=label")
    assert (list(changes(focused)), focused["unchanged_percent"]) == (["grew"], 100)


def test_fail_under_is_a_gate_that_still_prints_the_diff(arguments):
    percent = as_json("diff", *arguments)["unchanged_percent"]
    profconv("diff", *arguments, f"--fail-under={percent - 0.001}%")
    failed = profconv("diff", *arguments, f"--fail-under={percent + 0.001}", "--format=json", status=1)
    assert json.loads(failed.stdout)["unchanged_percent"] == percent
    assert "stale" in failed.stderr


def test_a_raw_profile_equals_its_conversion():
    result = as_json("diff", indexed_shop().profile, *shop().arguments, "--fail-under=100")
    assert not changes(result) and result["new"]["dropped_bytes"] > 0


def test_contexts_match_across_builds_that_inline_and_lie_differently():
    inline = "inline __attribute__((always_inline))"
    source = "\n\n" + SHOP.replace(inline, "NOINLINE".ljust(len(inline)))
    program = build("rebuilt", source)
    new = with_habits(record("run", program), "new.raw", HABITS)
    binaries = ["--profiled-binary", shop().program, "--profiled-binary", program]
    result = profconv("diff", shop().profile, new, *binaries, "--fail-under=100")
    assert "the same contexts" in result.stdout and not result.stderr


def test_a_line_added_inside_a_function_makes_its_contexts_stale():
    program = build("edited", SHOP.replace("  script();", "\n  script();"))
    new = with_habits(record("run", program), "new.raw", HABITS)
    result = as_json("diff", indexed_shop().profile, new, "--profiled-binary", program)
    assert result["appeared"]["bytes"] == result["vanished"]["bytes"] == 6000 + 3000 + 2000
    assert result["vanished"]["top"][0]["frames"][1]["function"] == "main"


def test_a_side_may_be_a_folder():
    Path("runs").mkdir()
    for name in "ab":
        shutil.copy(shop().profile, f"runs/{name}")
    result = as_json("diff", indexed_shop().profile, "runs", "--profiled-binary", shop().program)
    assert result["new"]["bytes"] == 2 * result["old"]["bytes"] == 2 * result["grew"]["bytes"]


def test_what_cannot_be_compared_is_refused():
    raw = shop().profile
    assert "two profiles" in refusal("diff", raw)
    assert "--profiled-binary" in refusal("diff", raw, raw, "--fail-under=50")
    assert "spin.data" in refusal("diff", indexed_shop().profile, spin().profile)
    for percent in ("101", "-1", "nan", "", "9,5"):
        assert "--fail-under" in refusal("diff", raw, raw, f"--fail-under={percent}")
