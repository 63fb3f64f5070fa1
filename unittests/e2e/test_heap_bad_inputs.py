"""Bad input gets one clear line, and the output of an earlier run stays as it was."""

import random
from pathlib import Path

import pytest
from heap_content import converted, naming
from heap_programs import build_c, library
from tools import profconv, record, refusal

SIMPLE = "int main(void) { kept = malloc(24); }"


def refused(*arguments):
    earlier = Path("out")
    earlier.write_text("earlier")
    before = set(Path().iterdir())
    message = refusal("merge", *arguments, "-o", earlier)
    assert earlier.read_text() == "earlier" and set(Path().iterdir()) == before
    return message


def with_word(data, offset, value):
    return data[:offset] + value.to_bytes(8, "little") + data[offset + 8 :]


def word_at(data, offset):
    return int.from_bytes(data[offset : offset + 8], "little")


def test_an_empty_profile(library):
    Path("nothing.raw").touch()
    message = refused("nothing.raw", library.binary)
    assert "nothing.raw" in message and "empty" in message


def test_a_missing_profile(library):
    assert "absent.raw" in refused(library.runs[0], "absent.raw", library.binary)


def test_a_text_mode_profile(library):
    record("report", library.program, "a", options="print_text=1")
    message = refused("report", library.binary)
    assert "report" in message and "print_text" in message


def test_a_binary_given_as_a_profile(library):
    assert "--profiled-binary" in refused(library.program)


@pytest.mark.parametrize("form", ["raw", "2", "3", "4", "0", "zst"])
def test_a_profile_cut_anywhere(library, form):
    raw = library.runs[0]
    if form == "zst":
        profconv("merge", raw, library.binary, "-o", "whole.zst")
        whole = Path("whole.zst").read_bytes()
    elif form == "raw":
        whole = raw.read_bytes()
    else:
        whole = converted(raw, library.binary, f"--memprof-version={form}")
    for size in [*range(1, len(whole), len(whole) // 20), len(whole) - 1]:
        Path("cut").write_bytes(whole[:size])
        assert "cut: " in refused("cut", library.binary), size


DAMAGE = {
    "unknown version": lambda raw: with_word(raw, 8, 6),
    "size of zero": lambda raw: with_word(raw, 16, 0),
    "size beyond the file": lambda raw: with_word(raw, 16, 1 << 62),
    "stacks outside the dump": lambda raw: with_word(raw, 40, 1 << 30),
    "endless segments": lambda raw: with_word(raw, 48, 1 << 60),
    "long build id": lambda raw: with_word(raw, 80, 33),
    "endless blocks": lambda raw: with_word(raw, word_at(raw, 32), 1 << 60),
    "block of no stack": lambda raw: with_word(raw, word_at(raw, 32) + 8, 987654321),
    "endless stacks": lambda raw: with_word(raw, word_at(raw, 40), 1 << 60),
    "endless stack": lambda raw: with_word(raw, word_at(raw, 40) + 16, 1 << 61),
    "rubbish after a dump": lambda raw: raw + b"rubbish!" * 8,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_raw_profile(library, damage):
    Path("damaged").write_bytes(DAMAGE[damage](library.runs[0].read_bytes()))
    assert "damaged: " in refused("damaged", library.binary)


@pytest.mark.parametrize("form", ["raw", "--memprof-version=2", "--memprof-version=4", "--text"])
def test_random_damage_is_converted_or_refused(library, form):
    raw = library.runs[0]
    whole = raw.read_bytes() if form == "raw" else converted(raw, library.binary, form)
    rng = random.Random(form)
    statuses = set()
    for _ in range(40):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 6)):
            data[rng.randrange(len(data))] = rng.choice([0, 0xFF, rng.randrange(256)])
        Path("damaged").write_bytes(data)
        result = profconv("merge", "damaged", library.binary, "-o", "out", status=None)
        assert all(line.startswith("profconv: ") for line in result.stderr.splitlines())
        statuses.add(result.returncode)
    assert 1 in statuses and statuses <= {0, 1}


def test_no_binary_and_the_wrong_one_both_name_the_build_id_needed():
    raw = record("nightly.raw", build_c("daemon", SIMPLE, "-Wl,--build-id=0xa11ce00011112222"))
    build_c("daemon", SIMPLE, "-Wl,--build-id=0xb0b0000011112222")
    assert "a11ce00011112222" in refused(raw)
    message = refused(raw, *naming("daemon"))
    assert "nightly.raw" in message and "a11ce00011112222" in message


def test_a_library_that_matches_does_not_hide_a_stale_program():
    build_c("libtable.so", "APART void table(void) { kept = malloc(8); }", "-fPIC", "-shared")
    source = "void table(void); int main(void) { table(); }"
    raw = record("raw", build_c("editor", source, "./libtable.so", "-Wl,--build-id=0x01d001d0"))
    build_c("editor", source, "./libtable.so", "-Wl,--build-id=0x0e0e0e0e")
    message = refused(raw, *naming("editor", "libtable.so"))
    assert "editor" in message and "01d001d0" in message


def test_a_program_that_matches_does_not_hide_a_stale_library():
    table = "APART void table(void) { kept = malloc(8); }"
    build_c("libtable.so", table, "-fPIC", "-shared", "-Wl,--build-id=0x01d001d0")
    editor = build_c("editor", "void table(void); int main(void) { table(); }", "./libtable.so")
    raw = record("raw", editor)
    build_c("libtable.so", table, "-fPIC", "-shared", "-Wl,--build-id=0x0e0e0e0e")
    assert "libtable.so" in refused(raw, *naming("editor", "libtable.so"))


def test_a_binary_without_a_build_id():
    raw = record("raw", build_c("indexer", SIMPLE, "-Wl,--build-id=none"))
    build_c("indexer", SIMPLE, "-Wl,--build-id=none", "-O0", "-fuse-ld=lld-22")
    message = refused(raw, *naming("indexer"))
    assert "indexer" in message and "--build-id" in message


def test_a_binary_without_debug_info():
    message = refused(record("raw", build_c("bare", SIMPLE, debug=[])), *naming("bare"))
    assert "bare" in message and "-g" in message


def test_a_binary_that_is_missing_or_no_binary(library):
    Path("script").write_text("#!/bin/sh\n")
    Path("half").write_bytes(library.program.read_bytes()[:100_000])
    for binary in "absent", "script", "half":
        assert binary in refused(library.runs[0], *naming(binary))


@pytest.mark.parametrize("output", ["no/such/folder/out", ".", "/dev/full"])
def test_an_output_that_cannot_be_written(library, output):
    assert f"{output}: " in refusal("merge", library.runs[0], library.binary, "-o", output)
