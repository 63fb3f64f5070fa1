"""Branch stacks without the hardware, from a walk through a program's disassembly.

The tests use this too.
"""

import random
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from . import perf_writer
from .model import run

LOAD_ADDRESS = 0x5555_0000_0000
ELSEWHERE = 0x7F00_0000_1000  # In no mapping.
PID = 7

CALLS = {"callq", "bl", "blr"}
RETURNS = {"retq", "ret"}
JUMPS = {"jmp", "jmpq", "b", "br"}
CONDITIONAL = re.compile(r"j[a-z]+|b\.[a-z]+|[ct]bn?z")


@dataclass(frozen=True)
class Instruction:
    mnemonic: str
    target: int | None
    next: int


class Program:
    """A position-independent binary. Addresses are ELF addresses."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.functions: dict[str, int] = {}
        self.instructions: dict[int, Instruction] = {}
        listing = run("llvm-objdump-22", "-d", "--section=.text", path).decode()
        for line in listing.splitlines():
            if label := re.match(r"([0-9a-f]+) <(.*)>:$", line):
                self.functions[label[2]] = int(label[1], 16)
            elif row := re.match(r" *([0-9a-f]+): ([0-9a-f ]+)\t(\S+)([^#/]*)", line):
                address, target = int(row[1], 16), re.search(r"0x([0-9a-f]+) <", row[4])
                self.instructions[address] = Instruction(
                    row[3],
                    int(target[1], 16) if target else None,
                    address + len(row[2].replace(" ", "")) // 2,
                )
        headers = run("llvm-readelf-22", "-lnW", path).decode()
        segment = re.search(r"LOAD +(\S+) +(\S+) +\S+ +(\S+) +\S+ +R E", headers)
        build_id = re.search(r"Build ID: (\S+)", headers)
        assert segment
        self._offset, self._address, self._size = (int(field, 16) for field in segment.groups())
        self.build_id = bytes.fromhex(build_id[1]) if build_id else b""

    def mapping(self, base: int = LOAD_ADDRESS) -> tuple[int, int, int]:
        """The start, size and file offset of its code, when it is loaded at `base`."""
        slack = self._address % 4096
        size = (self._size + slack + 4095) // 4096 * 4096
        return base + self._address - slack, size, self._offset - slack

    def walk(self, seed: int) -> Iterator[tuple[int, int]]:
        """Endless taken branches, as runtime addresses, that the code could have produced."""
        choose = random.Random(seed)
        entries = list(self.functions.values())
        while True:
            at, callers = choose.choice(entries), []
            yield ELSEWHERE, LOAD_ADDRESS + at
            for _ in range(2000):
                if not (step := self.instructions.get(at)):
                    break
                source, target = at, step.target
                if step.mnemonic in CALLS:
                    callers.append(step.next)
                    target = target or choose.choice(entries)
                elif step.mnemonic in RETURNS:
                    target = callers.pop() if callers else None
                elif step.mnemonic not in JUMPS and not (
                    CONDITIONAL.fullmatch(step.mnemonic) and choose.random() < 0.5
                ):
                    at = step.next
                    continue
                if target is None or target not in self.instructions:
                    yield LOAD_ADDRESS + source, ELSEWHERE
                    if not callers:
                        break
                    yield ELSEWHERE + 16, ELSEWHERE + 64
                    source, target = ELSEWHERE + 80 - LOAD_ADDRESS, callers.pop()
                at = target
                yield LOAD_ADDRESS + source, LOAD_ADDRESS + at
            yield ELSEWHERE + 96, ELSEWHERE


def branch_recording(
    program: Program, branches: Iterable[tuple[int, int]], depth: int, base: int = LOAD_ADDRESS
) -> bytes:
    """A perf.data that has a sample for each `depth` of the branches."""
    event = perf_writer.Event(
        perf_writer.PLAIN | perf_writer.BRANCH_STACK, branch_type=perf_writer.ALL_BRANCHES
    )
    path = str(program.path.absolute())
    records = [event.comm(PID, "program"), event.mmap(PID, *program.mapping(base), path)]
    window: deque[tuple[int, int]] = deque(maxlen=depth)
    for count, branch in enumerate(branches, 1):
        window.appendleft(branch)
        if count % depth == 0:
            records.append(event.sample(PID, branch[1], time=count, branches=window))
        if count % (depth * 500) == 0:
            records.append(perf_writer.ROUND)
    return perf_writer.file_mode([event], records)
