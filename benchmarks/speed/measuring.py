"""Clocks, percentiles and the rows of the table."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Row(NamedTuple):
    measure: str
    figures: str
    ratio: str = ""


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def latencies(call: Callable[[T], object], inputs: Iterable[T]) -> list[float]:
    """In milliseconds."""
    return [1000 * seconds(lambda each=each: call(each)) for each in inputs]  # type: ignore[misc]


def in_turn(call: Callable[[T, int], object], subjects: Sequence[T], rounds: int) -> list[float]:
    """The median milliseconds of each subject, when they take turns."""
    times = [latencies(partial(lambda n, each: call(each, n), number), subjects) for number in range(rounds)]
    return [p50(list(column)) for column in zip(*times, strict=True)]


def p50(values: list[float]) -> float:
    return statistics.median(values)


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def bytes_in(path: Path) -> int:
    """Blocks in use, since Qdrant and Kafka make sparse files."""
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return sum(file.stat().st_blocks * 512 for file in files)


def resident_mib(pid: int) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmRSS"].split()[0]) / 1024
