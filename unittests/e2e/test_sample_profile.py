"""LLVM's sample profile, held against llvm-profgen, llvm-profdata and clang."""

import itertools
import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from perf_tools import BASE, BUSY, Program, branch_walk, compile_to, convert, write
from perf_tools import perf_writer as pw
from tools import DEBUG, profconv, refusal, run

E = pw.Event()
B = pw.Event(pw.PLAIN | pw.BRANCH_STACK, branch_type=pw.ALL_BRANCHES)
TO_FILE = ("convert", "perf.data", "-o", "out")

CXX = """
#include <map>
#include <string>
struct Shape { virtual int area(int) const = 0; virtual ~Shape() = default; };
struct Square : Shape { int area(int side) const override { return side * side; } };
int start();
std::string global = std::to_string(start());
thread_local std::string local = global + "x";
int start() { return local.size(); }
__attribute__((noinline)) int total(const int *values, int count, const Shape &shape) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  switch (count) { case 1: sum ^= start(); case 2: sum *= 3; case 3: sum += start(); case 5: sum--; }
  return shape.area(sum);
}
int main(int argc, char **argv) {
  std::map<std::string, int> counts;
  for (int i = 0; i < argc; i++) counts[argv[i]] += total(&argc, i, Square());
  return counts.size();
}
"""

FREESTANDING = """
static inline int square(int x) { return x * x; }
__attribute__((noinline)) static int helper(int *values, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += values[i] > 3 ? square(values[i]) : i;
  return sum;
}
int NAME(int *values, int count, int (*next)(int)) {
  return next(helper(values, count)) + helper(values + 1, count / 2);
}
"""
LIBRARY = ("-shared", "-nostdlib", "-fPIC", "-fuse-ld=lld")


def two_units(output, *flags):
    """Each unit has a static function named `helper`."""
    Path(output).with_name("other.c").write_text(FREESTANDING.replace("NAME", "two"))
    other = Path(output).with_name("other.c")
    return compile_to(output, FREESTANDING.replace("NAME", "one"), other, *LIBRARY, *flags)


BUILDS = {
    "c": lambda output: compile_to(output, BUSY),
    "c++": lambda output: compile_to(output, CXX, compiler="clang++-22", suffix=".cpp"),
    "gcc": lambda output: compile_to(output, CXX, compiler="g++", debug=["-g"], suffix=".cpp"),
    "equal names": two_units,
    "unique names": lambda output: two_units(output, "-funique-internal-linkage-names"),
    "flow sensitive": lambda output: compile_to(output, BUSY, "-mllvm", "-enable-fs-discriminator"),
    "aarch64": lambda output: two_units(output, "--target=aarch64-linux-gnu"),
}


@pytest.fixture(scope="module")
def program_of(tmp_path_factory):
    built = {}

    def get(kind):
        if kind not in built:
            built[kind] = Program(BUILDS[kind](tmp_path_factory.mktemp("program") / "program"))
        return built[kind]

    return get


@pytest.fixture
def busy(program_of):
    return program_of("c")


def ours(program, *arguments):
    arguments = arguments or ["perf.data"]
    return convert(*arguments, "--profiled-binary", program.path, "--format=sample-text").stdout


def profgen(program, *arguments):
    run("llvm-profgen-22", f"--binary={program.path}", "--format=text", "-o", "theirs", *arguments)
    return Path("theirs").read_text()


def record_walk(program, count=20000, seed=1, name="perf.data"):
    branches = itertools.islice(program.walk(seed), count)
    Path(name).write_bytes(branch_walk.branch_recording(program, branches, 16))


def record_addresses(program, addresses):
    mapping = E.mmap(1, *program.mapping(), str(program.path))
    write([mapping] + [E.sample(1, BASE + address) for address in addresses])


def profgen_of_addresses(program, addresses):
    counts = Counter(addresses)
    ranges = "".join(f"{address:x}-{address:x}:{count}\n" for address, count in counts.items())
    Path("ranges").write_text(f"{len(counts)}\n{ranges}0\n")
    return profgen(program, "--unsymbolized-profile=ranges", "--use-offset=0")


@pytest.mark.parametrize("kind", BUILDS)
def test_branch_stacks_give_the_text_of_llvm_profgen(program_of, kind):
    program = program_of(kind)
    record_walk(program)
    text = ours(program)
    assert text == profgen(program, "--perfdata=perf.data")
    assert re.search(r"^ +[\d.]+: \d+ \S+:\d+$", text, re.M), "the walk made no call"


@pytest.mark.parametrize("kind", BUILDS)
def test_plain_samples_give_the_text_of_llvm_profgen(program_of, kind):
    program = program_of(kind)
    every = sorted(program.instructions)
    addresses = random.Random(1).choices(every[len(every) // 3 :: 7], k=500)
    record_addresses(program, addresses)
    assert ours(program) == profgen_of_addresses(program, addresses)


def test_impossible_ranges_are_dropped_as_by_llvm_profgen(program_of):
    program, choose = program_of("c++"), random.Random(2)
    every = sorted(program.instructions)

    def nonsense():
        at = choose.randrange(len(every) - 12)
        for _ in range(20000):
            source = every[at + choose.randrange(-2, 12)] + (choose.random() < 0.05)
            at = choose.randrange(len(every) - 12)
            yield BASE + source, BASE + every[at] + (choose.random() < 0.05)

    Path("perf.data").write_bytes(branch_walk.branch_recording(program, nonsense(), 16))
    assert ours(program) == profgen(program, "--perfdata=perf.data")


def test_both_ends_of_a_branch_must_lie_in_the_process_that_took_it(busy):
    call = next(a for a, step in busy.instructions.items() if step.target == busy.functions["churn"])
    branch = (BASE + call, BASE + busy.functions["churn"])
    wrong_path = 1 << 24
    records = [B.mmap(1, *busy.mapping(), str(busy.path)), B.mmap(2, *busy.mapping(), "/other")]
    records += [B.sample(pid, branch[1], branches=[branch]) for pid in (1, 2)]
    records += [B.sample(1, branch[1], branches=[(0, 0), (*branch, wrong_path), (5, branch[1])])]
    write(records, [B])
    text = ours(busy)
    assert "churn:0:2\n" in text and re.search(r": 1 churn:1\n", text)


def test_only_samples_in_the_binarys_code_at_their_time_count(busy):
    path, at = str(busy.path), BASE + busy.functions["churn"]
    records = [E.mmap(1, *busy.mapping(), path), E.fork(2, 1), E.sample(1, at), E.sample(2, at)]
    records += [E.mmap(3, *busy.mapping(), path, prot=pw.READ), E.sample(3, at), E.sample(4, at)]
    records += [E.mmap(1, *busy.mapping(), "/other", time=2), E.comm(2, "x", time=2, exec=True)]
    write(records + [E.sample(1, at, time=3), E.sample(2, at, time=3)])
    assert ours(busy) == profgen_of_addresses(busy, [at - BASE] * 2)


def test_filtered_branches_count_as_plain_samples(busy):
    event = pw.Event(pw.PLAIN | pw.BRANCH_STACK, branch_type=pw.ONLY_CALLS)
    at = BASE + busy.functions["churn"]
    records = [event.mmap(1, *busy.mapping(), str(busy.path))]
    write(records + [event.sample(1, at, branches=[(at, at), (at, at)])], [event])
    result = convert("perf.data", "--profiled-binary", busy.path, "--format=sample-text")
    assert result.stdout == profgen_of_addresses(busy, [at - BASE])
    assert "record with -b" in result.stderr


def test_recordings_merge_in_any_order_and_by_weight(busy):
    first, second = (list(itertools.islice(busy.walk(seed), 1600)) for seed in (1, 2))
    for name, branches in (("a", first), ("b", second), ("all", first + second * 3)):
        Path(name).write_bytes(branch_walk.branch_recording(busy, branches, 16))
    assert ours(busy, "a", "--weighted-input=3,b") == ours(busy, "all")
    assert ours(busy, "b", "b", "a", "b") == ours(busy, "all")


def test_the_profiles_of_several_binaries_are_summed(program_of):
    programs = [program_of("equal names"), program_of("aarch64"), program_of("c")]
    for i, program in enumerate(programs):
        record_walk(program, name=f"{i}.data")
        Path(f"{i}.txt").write_text(ours(program, f"{i}.data"))
    binaries = [f"--profiled-binary={program.path}" for program in programs]
    merged = convert("0.data", "1.data", "2.data", *binaries, "--format=sample-text").stdout
    sums = run("llvm-profdata-22", "merge", "--sample", "--text", "0.txt", "1.txt", "2.txt").stdout
    assert merged == sums


@pytest.mark.parametrize("kind", ["c++", "unique names", "flow sensitive"])
def test_the_binary_form_has_the_content_summary_and_flags_of_llvms(program_of, kind):
    program = program_of(kind)
    record_walk(program)
    profconv("convert", "perf.data", "--profiled-binary", program.path, "-o", "ours")
    run("llvm-profgen-22", f"--binary={program.path}", "--perfdata=perf.data", "-o", "theirs")

    def described(path):
        show = ("llvm-profdata-22", "show", "--sample", path)
        sections = run(*show, "--show-sec-info-only").stdout
        flags = re.findall(r"^(ProfileSummary|NameTable)Section.*(Flags.*)", sections, re.M)
        return flags, run(*show, "--detailed-summary").stdout

    assert described("ours") == described("theirs")


def test_clang_applies_the_profile_of_a_real_recording(busy):
    perf = ("perf", "record", "-e", "cpu-clock:u", "-g", "-o", "perf.data", busy.path, 60000)
    run(*perf, env={"HOME": str(Path.cwd())})
    assert profconv("convert", "perf.data", "--profiled-binary", busy.path, "-o", "p").stderr == ""
    use = ("-fprofile-sample-use=p", "-Rpass-analysis=sample-profile")
    remarks = run("clang-22", "-O2", *DEBUG, *use, "-c", BUSY).stderr
    assert re.search(r"remark: Applied [1-9]\d* samples from profile", remarks)


def test_the_compiler_gets_only_the_binaries_that_were_chosen(busy):
    record_walk(busy, 160)
    message = refusal(*TO_FILE)
    assert "--profiled-binary" in message and str(busy.path) in message
    for option in ("--symfs=/", f"--binary-dir={busy.path.parent}"):
        assert convert("perf.data", option, "--format=sample-text").stdout == ours(busy)


def test_a_profile_that_clang_cannot_use_is_an_error(busy):
    record_walk(busy, 160)
    assert "no sample lies in" in refusal(*TO_FILE, "--profiled-binary", two_units("unrelated"))
    for debug, words in (([], "debug info"), (["-gline-tables-only"], "-fdebug-info-for-profiling")):
        program = Program(compile_to("plain", BUSY, debug=debug))
        record_walk(program, 1600)
        assert words in refusal(*TO_FILE, "--profiled-binary=plain")
    write([])
    assert "no samples" in refusal(*TO_FILE, "--profiled-binary=plain")
    assert not Path("out").exists()


@pytest.mark.parametrize("with_build_id", [False, True])
def test_a_named_debug_file_is_joined_with_the_stripped_binary_that_ran(busy, with_build_id):
    run("llvm-objcopy-22", "--only-keep-debug", busy.path, "busy.debug")
    run("llvm-objcopy-22", "--strip-all", busy.path, "stripped")
    at, build_id = busy.functions["churn"], busy.build_id * with_build_id
    mapping = E.mmap(1, *busy.mapping(), str(Path("stripped").absolute()), build_id=build_id)
    write([mapping, E.sample(1, BASE + at)])
    arguments = ("perf.data", "--profiled-binary=busy.debug")
    assert convert(*arguments, "--format=sample-text").stdout == profgen_of_addresses(busy, [at])
    assert ";churn" in convert(*arguments, "--format=folded").stdout
    Path("stripped").unlink()
    words = "holds only debug info" if with_build_id else "no sample lies in"
    assert words in refusal("convert", *arguments, "-o", "out")


def record_at(program, *addresses, name="perf.data"):
    samples = [E.sample(1, BASE + address) for address in addresses]
    return write([E.mmap(1, *program.mapping(), str(program.path)), *samples], name=name)


def test_samples_without_debug_info_are_counted_as_dropped(busy):
    record_at(busy, *[busy.functions["churn"]] * 19, busy.functions["_start"])
    profconv(*TO_FILE, "--profiled-binary", busy.path, "--stats=stats.json")
    counts = json.loads(Path("stats.json").read_text())["samples"]
    assert counts == {"read": 20, "kept": 19, "without_debug_info": 1, "lost": 0}


def test_a_recording_that_adds_nothing_is_named(busy, program_of):
    other = program_of("c++")
    record_at(busy, busy.functions["churn"])
    record_at(other, other.functions["main"], name="other.data")
    shutil.copy(busy.path, "renamed")
    warnings = profconv(*TO_FILE, "other.data", "--profiled-binary=renamed").stderr
    assert "other.data: it adds nothing" in warnings and str(other.path) in warnings


def test_a_binary_with_pseudo_probes_is_refused():
    probed = Program(compile_to("probed", BUSY, "-fpseudo-probe-for-profiling", debug=["-g"]))
    record_at(probed, probed.functions["main"])
    assert "-fpseudo-probe-for-profiling" in refusal(*TO_FILE, "--profiled-binary=probed")
