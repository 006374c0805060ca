"""An open-loop load generator: events leave on a schedule, whether or not hebbflow keeps up."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from benchmarks.speed.corpus import Event
from hebbflow.journal.broker import Broker, Outbound

TICK = 0.05


def produce(broker: Broker, prefix: str, events: Iterable[tuple[str, Event]]) -> None:
    events = iter(events)
    while batch := list(islice(events, 5000)):
        broker.send([Outbound(f"{prefix}.{topic}", None, None, json.dumps(e).encode()) for topic, e in batch])


def on_schedule(per_second: float, duration: float, task: Callable[[int], object]) -> list[float]:
    """Milliseconds from when each task was due to when it ended, so that waiting for a turn is counted."""
    started = time.perf_counter()

    def timed(number: int) -> float:
        task(number)
        return 1000 * (time.perf_counter() - started - number / per_second)

    with ThreadPoolExecutor(32) as pool:
        running: list[Future[float]] = []
        for number in range(int(per_second * duration)):
            time.sleep(max(started + number / per_second - time.perf_counter(), 0))
            running.append(pool.submit(timed, number))
    return [each.result() for each in running]


def stream(
    broker: Broker, prefix: str, events: Iterator[tuple[str, Event]], rate: float, duration: float
) -> None:
    ticks = [list(islice(events, max(round(rate * TICK), 1))) for _ in range(int(duration / TICK))]
    on_schedule(1 / TICK, duration, lambda number: produce(broker, prefix, ticks[number % len(ticks)]))
