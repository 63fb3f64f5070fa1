"""The program of inputs/example, and raw profiles of it."""

from pathlib import Path
from typing import NamedTuple

import memprofdump
import pytest
from tools import DEBUG, MEMPROF, ROOT, record, run

SOURCE = ROOT / "inputs/example"
# Each run makes this many allocations in the example's own code, from one context each.
ALLOCATIONS = 2


class Example(NamedTuple):
    app: Path
    raws: list[Path]

    @property
    def binary(self):
        return f"--profiled-binary={self.app}"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    app = folder / "app"
    run("clang++-22", *MEMPROF, *DEBUG, SOURCE / "main.cpp", SOURCE / "store.cpp", "-o", app)
    return Example(app, [record(folder / f"{name}.raw", app, 1000) for name in "abc"])


def runs_in(path):
    """How many runs of the example an indexed profile stands for."""
    profile = memprofdump.decode_indexed(Path(path).read_bytes())
    sites = profile.records[memprofdump.guid("_ZN5StoreC2Em")].allocs
    assert len(sites) == ALLOCATIONS
    (count,) = {site.info["AllocCount"] for site in sites}
    return count
