"""What an indexed profile says, in forms that tests can compare."""

import functools
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from memprofdump import decode_indexed, guid
from tools import profconv, run

TOTALS = ("AllocCount", "TotalSize", "TotalLifetime", "TotalLifetimeAccessDensity")


def decoded(path):
    return decode_indexed(Path(path).read_bytes())


def naming(*binaries):
    return [f"--profiled-binary={binary}" for binary in binaries]


def convert(*arguments, output="out.profdata", **options):
    """Runs a conversion that must succeed without a word, and gives its output's path."""
    assert profconv("merge", *arguments, "-o", output, **options).stderr == ""
    return Path(output)


def converted(*arguments, **options):
    """The bytes that such a conversion writes."""
    return convert(*arguments, output="converted", **options).read_bytes()


def llvm_convert(*arguments, output="llvm.profdata", release=22):
    run(f"llvm-profdata-{release}", "merge", *arguments, "-o", output)
    return Path(output)


def leaf_chain(stack):
    ends = (i for i, frame in enumerate(stack, 1) if not frame.inline)
    return stack[: next(ends, len(stack))]


class Content(NamedTuple):
    allocs: dict  # (record's GUID, stack) -> TOTALS
    calls: set  # (record's GUID, chain)


def content(path):
    """Of a file of ours, which must list nothing twice."""
    records = decoded(path).records
    allocs = [((g, a.stack), a.info) for g, record in records.items() for a in record.allocs]
    calls = [(g, call.stack) for g, record in records.items() for call in record.calls]
    found = Content({key: tuple(info[name] for name in TOTALS) for key, info in allocs}, set(calls))
    assert (len(found.allocs), len(found.calls)) == (len(allocs), len(calls))
    return found


def llvm_content(path):
    """Of a file of llvm-profdata's, put in our form: line offsets cut to 16 bits, equal contexts
    summed, and a context counted once in a function that is inlined into itself."""

    @functools.cache
    def masked(stack):
        return tuple(frame._replace(line_offset=frame.line_offset & 0xFFFF) for frame in stack)

    sums, calls = {}, set()
    for function, record in decoded(path).records.items():
        for site in record.allocs:
            sums.setdefault((function, masked(site.stack)), Counter()).update(site.info)
        calls.update((function, masked(call.stack)) for call in record.calls)
    allocs = {}
    for (function, stack), total in sums.items():
        copies = sum(frame.guid == function for frame in leaf_chain(stack)) or 1
        allocs[function, stack] = tuple(total[name] // copies for name in TOTALS)
    return Content(allocs, calls)


def assert_same_as_llvm(ours, theirs):
    expected = llvm_content(theirs)
    assert expected.allocs
    assert content(ours) == expected


def contexts(path, functions):
    """{"leaf caller ...": (AllocCount, TotalSize)} for the contexts that consist of `functions`, a
    text of names. Contexts that differ only in their lines are added up."""
    names = {guid(name): name for name in functions.split()}
    found = {}
    for (function, stack), totals in content(path).allocs.items():
        if function == stack[0].guid and all(frame.guid in names for frame in stack):
            key = " ".join(names[frame.guid] for frame in stack)
            count, size = found.get(key, (0, 0))
            found[key] = (count + totals[0], size + totals[1])
    return found


def call_site_count(path, function):
    return sum(owner == guid(function) for owner, _ in content(path).calls)
