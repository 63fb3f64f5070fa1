"""Writing YAML profiles, by hand and at random."""

import random
from pathlib import Path

from memprofdump import FIELDS


def frame(function, line=1, column=1, inline=False):
    return (
        f"{{ Function: {function}, LineOffset: {line}, Column: {column}, "
        f"IsInlineFrame: {str(inline).lower()} }}"
    )


def _frame_lines(frames):
    return "".join(f"          - {text}\n" for text in frames)


def alloc_site(frames, **fields):
    block = "".join(f"          {name}: {value}\n" for name, value in fields.items())
    return f"      - Callstack:\n{_frame_lines(frames)}        MemInfoBlock:\n{block}"


def call_site(frames, callees=()):
    listed = f"        CalleeGuids: [ {', '.join(callees)} ]\n" if callees else ""
    return f"      - Frames:\n{_frame_lines(frames)}{listed}"


def function_record(function, allocs=(), calls=()):
    return (
        f"  - GUID: {function}\n"
        + ("    AllocSites:\n" + "".join(allocs) if allocs else "")
        + ("    CallSites:\n" + "".join(calls) if calls else "")
    )


def write_profile(path, *records, tail=""):
    Path(path).write_text("---\nHeapProfileRecords:\n" + "".join(records) + tail + "...\n")
    return Path(path)


def _random_chain(rng):
    """[(function, its frame)]. Few functions and lines, so that profiles overlap."""
    functions = [hex(rng.randrange(1, 8) * 0x1234567890ABCDEF) for _ in range(rng.randint(1, 3))]
    return [
        (function, frame(function, rng.choice([0, 1, 65535]), 5, i < len(functions)))
        for i, function in enumerate(functions, 1)
    ]


def random_profile(path, seed, context_count=60):
    """Lists its contexts and call sites as llvm-profdata would, repeats and all."""
    chains = [_random_chain(random.Random(number)) for number in range(9)]
    rng = random.Random(seed)
    allocs, calls = {}, {}
    for _ in range(context_count):
        stack = rng.choices(chains, k=rng.choice([1, 2, 2, 3, 12]))
        fields = {name: rng.randrange(1, 10**6) for name, _ in FIELDS[:25]}
        site = alloc_site([text for chain in stack for _, text in chain], **fields)
        for function, _ in stack[0]:
            allocs.setdefault(function, []).append(site)
        for depth, chain in enumerate(stack):
            for function, _ in chain[depth == 0 :]:
                calls.setdefault(function, set()).add(call_site([text for _, text in chain]))
    functions = sorted(allocs.keys() | calls.keys())
    rng.shuffle(functions)
    records = (function_record(f, allocs.get(f), sorted(calls.get(f, ()))) for f in functions)
    return write_profile(path, *records)
