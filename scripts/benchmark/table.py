"""Results as Markdown."""

from collections.abc import Sequence

from .timing import Result

RESULT_COLUMNS = (
    "Benchmark",
    "Input MB",
    "Time ms",
    "CPU ms",
    "Peak MB",
    "Floor ms",
    "Peer",
    "Peer ms",
    "Peer MB",
    "Faster by",
    "Memory",
)
GROWTH_COLUMNS = ("From", "To", "Input", "Time", "Memory")


def _number(value: float) -> str:
    """Three digits or more, and never an exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _ratio(value: float, base: float) -> str:
    return f"{_number(value / base)}x" if base else ""


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def head(columns: Sequence[str]) -> str:
    return _row(columns) + "\n" + _row(["---"] * len(columns))


def result_row(name: str, result: Result) -> str:
    ours, peer = result.ours, result.peer
    cells = [
        f"`{name}`",
        _number(result.input_bytes / 1e6) if result.input_bytes else "",
        _number(ours.wall * 1e3),
        _number(ours.cpu * 1e3),
        _number(ours.peak_bytes / 1e6),
        _number(result.floor.wall * 1e3) if result.floor else "",
    ]
    if peer:
        cells += [
            result.peer_name,
            _number(peer.wall * 1e3),
            _number(peer.peak_bytes / 1e6),
            _ratio(peer.wall, ours.wall),
            _ratio(ours.peak_bytes, peer.peak_bytes),
        ]
    return _row(cells + [""] * (len(RESULT_COLUMNS) - len(cells)))


def growth_row(small_name: str, small: Result, large_name: str, large: Result) -> str:
    return _row(
        [
            f"`{small_name}`",
            f"`{large_name}`",
            _ratio(large.input_bytes, small.input_bytes),
            _ratio(large.ours.wall, small.ours.wall),
            _ratio(large.ours.peak_bytes, small.ours.peak_bytes),
        ]
    )
