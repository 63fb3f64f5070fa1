"""Which mapping a sample counts for, and which address is looked up. A frame in a file that is
missing reads "file+offset", so each test sees both."""

import pytest
from perf_tools import BASE, facts, folded, one_byte_functions, write
from perf_tools import perf_writer as pw
from tools import refusal

E = pw.Event()
C = pw.Event(pw.PLAIN | pw.CALLCHAIN)
KERNEL = 0xFFFF_FFFF_8100_0000
SIMPLEPERF = {pw.SIMPLEPERF_META: b"simpleperf_version\x001\x00"}


def leaves(records, *arguments):
    """The frames of the samples, without thread names. Those in no mapping are left out."""
    stacks = folded(write(records), *arguments)
    result = {}
    for stack, count in stacks.items():
        if "+" in (leaf := stack.rsplit(";", 1)[1]):
            result[leaf] = result.get(leaf, 0) + count
    return result


def test_a_new_mapping_replaces_the_old_one_from_its_time_on():
    old, new = E.mmap(1, 0x1000, 0x1000, 0, "/m/old"), E.mmap(1, 0x1000, 0x1000, 0, "/m/new", time=5)
    before, after = E.sample(1, 0x1010, time=4), E.sample(1, 0x1010, time=6)
    assert leaves([old, before, new, after, after]) == {"old+0x10": 1, "new+0x10": 2}


def test_what_a_new_mapping_leaves_of_the_old_one_keeps_its_offsets():
    records = [E.mmap(1, 0x1000, 0x3000, 0x500, "/m/old"), E.mmap(1, 0x2000, 0x1000, 0, "/m/new")]
    records += [E.sample(1, ip) for ip in (0x1FFF, 0x2000, 0x2FFF, 0x3000, 0x4000)]
    assert leaves(records) == {"old+0x14ff": 1, "new+0x0": 1, "new+0xfff": 1, "old+0x2500": 1}


@pytest.mark.parametrize("between", [[], [pw.ROUND]])
def test_records_apply_in_the_order_of_time_and_not_of_the_file(between):
    records = [E.mmap(1, 0x1000, 0x1000, 0, "/m/old"), pw.ROUND, E.sample(1, 0x1010, time=9)]
    records += between + [E.mmap(1, 0x1000, 0x1000, 0, "/m/new", time=5)]
    assert leaves(records + [E.sample(1, 0x1020, time=2)]) == {"new+0x10": 1, "old+0x20": 1}


def test_another_process_at_the_same_address_does_not_count():
    records = [E.mmap(1, 0x1000, 0x1000, 0, "/m/one"), E.mmap(2, 0x1000, 0x1000, 0, "/m/two")]
    records += [E.sample(pid, 0x1010) for pid in (1, 2, 3, 2)]
    assert leaves(records) == {"one+0x10": 1, "two+0x10": 2}


def test_a_data_mapping_does_not_count_and_hides_the_code_below_it():
    records = [E.mmap(1, 0x1000, 0x2000, 0, "/m/app")]
    records += [E.mmap(1, start, 0x1000, 0, "/m/app", prot=pw.READ) for start in (0x2000, 0x8000)]
    records += [E.sample(1, ip) for ip in (0x1010, 0x2020, 0x8030)]
    assert leaves(records) == {"app+0x10": 1}
    assert facts("perf.data")["unmapped_samples"] == 2


def test_code_need_not_be_readable():
    mapping = E.mmap(1, 0x1000, 0x1000, 0, "/m/app", prot=pw.EXECUTE)
    assert leaves([mapping, E.sample(1, 0x1010)]) == {"app+0x10": 1}


def test_a_child_inherits_a_copy_of_the_mappings_and_the_name():
    records = [E.comm(1, "shell"), E.mmap(1, 0x1000, 0x1000, 0, "/m/old"), E.fork(2, 1, time=1)]
    records += [E.fork(3, 1, time=1), E.mmap(1, 0x1000, 0x1000, 0, "/m/parent", time=2)]
    records += [E.mmap(3, 0x1000, 0x1000, 0, "/m/child", time=2)]
    records += [E.sample(pid, 0x1010, time=3) for pid in (1, 2, 3)]
    assert set(folded(write(records))) == {f"shell;{f}+0x10" for f in ("parent", "old", "child")}


def test_a_thread_shares_the_mappings_of_its_process():
    records = [E.fork(1, 1, tid=2, time=1), E.mmap(1, 0x1000, 0x1000, 0, "/m/app", time=2)]
    assert leaves(records + [E.sample(1, 0x1010, tid=2, time=3)]) == {"app+0x10": 1}


def test_a_fork_that_the_recorder_made_up_inherits_nothing():
    records = [E.mmap(1, 0x1000, 0x1000, 0, "/m/parent"), E.fork(2, 1, misc=0x2000)]
    assert leaves(records + [E.sample(2, 0x1010), E.sample(1, 0x1020)]) == {"parent+0x20": 1}


@pytest.mark.parametrize("is_exec, count", [(True, 1), (False, 2)])
def test_an_exec_clears_the_mappings_and_a_new_name_does_not(is_exec, count):
    records = [E.mmap(1, 0x1000, 0x1000, 0, "/m/old"), E.sample(1, 0x1010)]
    records += [E.comm(1, "new", time=2, exec=is_exec), E.sample(1, 0x1010, time=3)]
    assert leaves(records) == {"old+0x10": count}


def test_a_pid_that_is_used_again_starts_afresh():
    records = [E.comm(2, "old"), E.mmap(2, 0x1000, 0x1000, 0, "/m/old"), E.exit(2, time=1)]
    records += [E.sample(2, 0x1010, time=2), E.fork(2, 1, time=3), E.sample(2, 0x1020, time=4)]
    assert leaves(records) == {"old+0x10": 1}


def test_a_process_lives_on_after_its_first_thread_and_many_others():
    records = [E.comm(1, "app"), E.mmap(1, 0x1000, 0x1000, 0, "/m/app"), E.fork(1, 1, tid=2)]
    records += [E.exit(1)] + [E.fork(pid, 1) + E.exit(pid) for pid in range(3, 1000)]
    assert leaves(records + [E.sample(1, 0x1010, tid=2)]) == {"app+0x10": 1}


def test_the_mode_of_a_sample_chooses_its_address_space():
    records = [E.mmap(pw.NO_PID, 0, 2**64 - 1, 0, "[kernel.kallsyms]")]
    records += [E.mmap(1, 0x1000, 0x1000, 0, "/m/app")]
    write(records + [E.sample(1, 0x1010, mode=mode) for mode in (pw.KERNEL, pw.USER, pw.USER, 5)])
    found = facts("perf.data")
    assert [(m["path"], m["samples"]) for m in found["modules"]] == [
        ("[kernel.kallsyms]", 1),
        ("/m/app", 2),
    ]
    assert found["unmapped_samples"] == 1


def test_pid_and_comm_narrow_the_samples():
    records = [E.comm(1, "main"), E.mmap(1, 0x1000, 0x1000, 0, "/m/app"), E.fork(2, 1), E.fork(3, 1)]
    records += [E.comm(1, "a-very-long-nam", tid=9), E.comm(3, "later", time=2)]
    records += [E.sample(1, 0x1001), E.sample(1, 0x1009, tid=9), E.sample(2, 0x1002)]
    records += [E.sample(3, 0x1003), E.sample(3, 0x1004, time=3)]

    def offsets(*arguments):
        return {int(leaf[-1]) for leaf in leaves(records, *arguments)}

    assert offsets("--pid=1") == {1, 9}
    assert offsets("--pid=2, 3") == offsets("--pid=2", "--pid=3") == {2, 3, 4}
    assert offsets("--comm=later") == {4}
    assert offsets("--comm=later,a-very-long-name-indeed") == {4, 9}
    assert offsets("--comm=main", "--pid=3") == {3}
    for option, words in (("--pid=4", "none of the samples"), ("--pid=1x", "process ids")):
        assert words in refusal("convert", "perf.data", "--format=folded", option, "-o", "out")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return one_byte_functions(tmp_path_factory.mktemp("library") / "libf.so")


def stack_in(library, make_samples, event=C, features=None):
    """The one stack of samples made from the addresses of f0 to f3."""
    f = [BASE + library.functions[f"f{i}"] for i in range(4)]
    records = [event.comm(1, "app"), event.mmap(1, *library.mapping(), str(library.path))]
    write(records + make_samples(f), [event], features)
    (stack,) = folded("perf.data", "--profiled-binary", library.path)
    return stack.replace("[kernel.kallsyms]+0xffffffff8100", "k").split(";")[1:]


def test_linux_return_addresses_move_once_and_the_sampled_one_stays(library):
    def make(f):
        return [C.sample(1, f[1], chain=[pw.USER_MARK, f[1], f[3], f[1]])]

    assert stack_in(library, make) == ["f0", "f2", "f1"]
    assert stack_in(library, make, features=SIMPLEPERF) == ["f1", "f3", "f1"]


def test_the_first_user_address_below_the_kernel_is_exact(library):
    def make(f):
        chain = [pw.KERNEL_MARK, KERNEL + 0x10, KERNEL + 0x20, pw.USER_MARK, f[1], f[3]]
        return [C.sample(1, KERNEL + 0x10, mode=pw.KERNEL, chain=chain)]

    assert stack_in(library, make) == ["f2", "f1", "k001f", "k0010"]
    assert stack_in(library, make, features=SIMPLEPERF) == ["f3", "f1", "k0020", "k0010"]


def test_a_chain_of_only_user_addresses_keeps_a_kernel_leaf(library):
    def make(f):
        return [C.sample(1, KERNEL + 0x10, mode=pw.KERNEL, chain=[pw.USER_MARK, f[1], f[3]])]

    assert stack_in(library, make) == ["f2", "f1", "k0010"]


def test_a_sample_with_an_empty_chain_is_its_own_address(library):
    assert stack_in(library, lambda f: [C.sample(1, f[2], chain=[pw.USER_MARK])]) == ["f2"]


def test_a_return_address_just_past_its_mapping_belongs_to_it():
    records = [C.mmap(1, 0x1000, 0x1000, 0, "/m/app"), C.mmap(1, 0x2000, 0x1000, 0, "/m/next")]
    write(records + [C.sample(1, 0x2000, chain=[pw.USER_MARK, 0x2000, 0x2000])], [C])
    assert folded("perf.data") == {":1;app+0xfff;next+0x0": 1}


def test_a_deferred_chain_completes_the_samples_that_wait_for_it(library):
    def make(f):
        chain = [pw.KERNEL_MARK, KERNEL + 0x10, pw.DEFERRED_MARK, 77]
        sample = C.sample(1, KERNEL + 0x10, mode=pw.KERNEL, chain=chain)
        return [sample, sample, C.deferred_chain(1, 77, [f[1], f[3]], time=2)]

    assert stack_in(library, make) == ["f2", "f1", "k0010"]
    assert stack_in(library, lambda f: make(f)[:2]) == ["k0010"]


def test_the_calls_of_a_hardware_call_stack_are_exact(library):
    event = pw.Event(pw.PLAIN | pw.CALLCHAIN | pw.BRANCH_STACK, branch_type=pw.CALL_STACK)

    def make(f):
        calls = [(f[2], f[0]), (f[3], f[2])]
        return [event.sample(1, f[1], chain=[pw.USER_MARK, f[1], f[1]], branches=calls)]

    assert stack_in(library, make, event) == ["f3", "f2", "f1"]
