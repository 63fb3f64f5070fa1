"""What the tests of perf.data inputs share."""

import json
import sys
from collections import Counter
from pathlib import Path

from tools import DEBUG, ROOT, profconv, run

sys.path.append(str(ROOT / "scripts"))
from benchmark import branch_walk, perf_writer  # noqa: E402

BUSY = ROOT / "inputs/bench/busy.c"
BASE = branch_walk.LOAD_ADDRESS
Program = branch_walk.Program


def compile_to(output, source, *flags, compiler="clang-22", debug=DEBUG, suffix=".c"):
    """Builds a path or a text with optimization, and gives the output's absolute path."""
    output = Path(output).absolute()
    output.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(source, str):
        output.with_suffix(suffix).write_text(source)
        source = output.with_suffix(suffix)
    run(compiler, "-O2", *debug, "-Wl,--build-id", source, *flags, "-o", output)
    return output


def one_byte_functions(output, prefix="f", *flags):
    """A library of the functions PREFIX0 to PREFIX3, so that each address has its own name."""
    source = "".join(
        f".globl {prefix}{i}\n.type {prefix}{i},@function\n{prefix}{i}: ret\n.size {prefix}{i},1\n"
        for i in range(4)
    )
    return Program(compile_to(output, source, "-shared", "-nostdlib", *flags, debug=[], suffix=".s"))


def write(records, events=None, features=None, name="perf.data", mode=perf_writer.file_mode):
    Path(name).write_bytes(mode(events or [perf_writer.Event()], records, features))
    return name


def parse_folded(text):
    stacks = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[stack] += int(count)
    return stacks


def convert(*arguments, **options):
    """Runs a conversion that cannot see the user's cache of binaries."""
    options.setdefault("env", {"HOME": str(Path.cwd())})
    return profconv("convert", *arguments, "-o", "-", **options)


def folded(*arguments, **options):
    return parse_folded(convert("--format=folded", *arguments, **options).stdout)


def facts(path, *arguments, **options):
    return json.loads(profconv("show", "--format=json", path, *arguments, **options).stdout)
