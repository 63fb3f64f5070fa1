"""Writes perf.data files, for what a machine without special hardware cannot record.

The tests use this too. Each function gives the bytes of one record or feature.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

# Bits of sample_type.
IP, TID, TIME, CALLCHAIN, PERIOD = 1, 2, 4, 1 << 5, 1 << 8
BRANCH_STACK, REGS_USER, STACK_USER, IDENTIFIER = 1 << 11, 1 << 12, 1 << 13, 1 << 16
PLAIN = IP | TID | TIME | PERIOD

# Values of branch_sample_type.
ALL_BRANCHES, ONLY_CALLS, CALL_STACK = 1 | 8, 1 | 16, 1 | 1 << 11

KERNEL, USER = 1, 2
KERNEL_MARK, USER_MARK, DEFERRED_MARK = 2**64 - 128, 2**64 - 512, 2**64 - 640
NO_PID = 2**32 - 1
READ, WRITE, EXECUTE = 1, 2, 4

BUILD_IDS, HOSTNAME, ARCH, EVENT_NAMES = 2, 3, 6, 12
SIMPLEPERF_FILES, SIMPLEPERF_META, SIMPLEPERF_FILES2 = 128, 129, 132

Branch = tuple[int, ...]  # From, to, and optionally flags.


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def record(kind: int, body: bytes = b"", misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, len(body) + 8) + body


def _name(name: str) -> bytes:
    data = name.encode(errors="surrogateescape")
    return data + bytes(8 - len(data) % 8)


def text(value: str) -> bytes:
    return struct.pack("<I", len(_name(value))) + _name(value)


ROUND = record(68)


@dataclass(frozen=True)
class Event:
    """An event, and the records that carry its fields."""

    fields: int = PLAIN
    name: str = "cpu-clock"
    config: int = 0
    id: int = 1
    read_format: int = 0
    branch_type: int = 0
    register_mask: int = 0
    period: int = 1000

    def attr(self) -> bytes:
        sample_id_all, mmap2 = 1 << 18, 1 << 23
        head = struct.pack("<II", 1, 128)
        head += words(self.config, self.period, self.fields, self.read_format)
        head += words(sample_id_all | mmap2 | 0x300)
        return (head + bytes(24) + words(self.branch_type, self.register_mask)).ljust(128, b"\0")

    def _side(self, kind: int, body: bytes, misc: int, task: tuple[int, int], time: int) -> bytes:
        trailer = struct.pack("<IIQ", *task, time)
        return record(kind, body + trailer + words(self.id) * bool(self.fields & IDENTIFIER), misc)

    def mmap(
        self,
        pid: int,
        start: int,
        size: int,
        offset: int,
        path: str,
        *,
        time: int = 0,
        prot: int = READ | EXECUTE,
        build_id: bytes = b"",
    ) -> bytes:
        misc = (KERNEL if pid == NO_PID else USER) | (0 if prot & EXECUTE else 0x2000)
        identity = struct.pack("<I20s", len(build_id), build_id)
        body = struct.pack("<II", pid, pid) + words(start, size, offset) + identity
        body += struct.pack("<II", prot, 2) + _name(path)
        return self._side(10, body, misc | (0x4000 if build_id else 0), (pid, pid), time)

    def comm(self, pid: int, name: str, *, tid: int = 0, time: int = 0, exec: bool = False) -> bytes:
        task = (pid, tid or pid)
        return self._side(3, struct.pack("<II", *task) + _name(name), exec << 13, task, time)

    def fork(self, pid: int, parent: int, *, tid: int = 0, time: int = 0, misc: int = 0) -> bytes:
        body = struct.pack("<IIIIQ", pid, parent, tid or pid, parent, time)
        return self._side(7, body, misc, (parent, parent), time)

    def exit(self, pid: int, *, tid: int = 0, time: int = 0) -> bytes:
        body = struct.pack("<IIIIQ", pid, 1, tid or pid, 1, time)
        return self._side(4, body, 0, (pid, tid or pid), time)

    def lost(self, count: int) -> bytes:
        return self._side(2, words(self.id, count), 0, (0, 0), 0)

    def deferred_chain(self, pid: int, cookie: int, chain: Sequence[int], time: int) -> bytes:
        return self._side(22, words(cookie, len(chain), *chain), USER, (pid, pid), time)

    def sample(
        self,
        pid: int,
        ip: int,
        *,
        tid: int = 0,
        time: int = 1,
        mode: int = USER,
        chain: Sequence[int] = (),
        branches: Sequence[Branch] = (),
        registers: Sequence[int] = (),
        stack: bytes = b"",
    ) -> bytes:
        entries = [value for branch in branches for value in (*branch, 2)[:3]]
        parts = {
            IDENTIFIER: words(self.id),
            IP: words(ip),
            TID: struct.pack("<II", pid, tid or pid),
            TIME: words(time),
            PERIOD: words(self.period),
            CALLCHAIN: words(len(chain), *chain),
            BRANCH_STACK: words(len(branches), *entries),
            REGS_USER: words(2, *registers) if registers else words(0),
            STACK_USER: words(len(stack)) + (stack + words(len(stack)) if stack else b""),
        }
        return record(9, b"".join(part for bit, part in parts.items() if self.fields & bit), mode)


def build_id_entry(path: str, build_id: bytes, mode: int = USER) -> bytes:
    body = struct.pack("<i20sI", -1, build_id, len(build_id)) + _name(path)
    return record(67, body, mode | 0x8000)


def event_names(events: Sequence[Event]) -> bytes:
    entries = (e.attr() + struct.pack("<I", 1) + text(e.name) + words(e.id) for e in events)
    return struct.pack("<II", len(events), 128) + b"".join(entries)


def symbol_table(
    path: str, kind: int, symbols: Sequence[tuple[int, int, str]], min_vaddr: int = 0, *more: int
) -> bytes:
    """One entry of SIMPLEPERF_FILES. `more` is the min_offset, in files that have one."""
    body = path.encode() + struct.pack("<xIQI", kind, min_vaddr, len(symbols))
    for address, size, name in symbols:
        body += struct.pack("<QI", address, size) + name.encode() + b"\0"
    body += words(*more)
    return struct.pack("<I", len(body)) + body


def file_mode(
    events: Sequence[Event], records: Iterable[bytes], features: Mapping[int, bytes] | None = None
) -> bytes:
    parts = sorted((features or {}).items())
    ids = words(*(event.id for event in events))
    attrs = b"".join(event.attr() + words(104 + 8 * i, 8) for i, event in enumerate(events))
    data = b"".join(records)
    data_at = 104 + len(ids) + len(attrs)
    header = b"PERFILE2" + words(104, 144, 104 + len(ids), len(attrs), data_at, len(data), 0, 0)
    header += sum(1 << bit for bit, _ in parts).to_bytes(32, "little")
    table, offset = b"", data_at + len(data) + 16 * len(parts)
    for _, content in parts:
        table += words(offset, len(content))
        offset += len(content)
    return b"".join([header, ids, attrs, data, table, *(content for _, content in parts)])


def pipe_mode(
    events: Sequence[Event], records: Iterable[bytes], features: Mapping[int, bytes] | None = None
) -> bytes:
    attrs = [record(64, event.attr() + words(event.id)) for event in events]
    facts = [record(80, words(bit) + content) for bit, content in (features or {}).items()]
    return b"".join([b"PERFILE2", words(16), *attrs, *facts, *records])
