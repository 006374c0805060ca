"""How long a produced turn takes to become recallable, while the workers are at half of their top rate."""

import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.corpus import Event, nth
from benchmarks.speed.load import on_schedule
from benchmarks.speed.measuring import Timing, in_turn, milliseconds
from benchmarks.speed.releases import NEW, OLD
from benchmarks.speed.rows import Ratio, Row, faster, latency_row
from benchmarks.speed.stack import STALLED_SECONDS, Deployment, deployed
from hebbflow import Memory

# Each for a second.
SENDS, RECALLS, PROBES = 20, 10, 4
POLL_SECONDS = 0.05


class Loaded:
    def __init__(self, deployment: Deployment, bench: Bench) -> None:
        self._deployment, self._bench = deployment, bench
        self._traffic = bench.corpus.traffic(bench.sizes.crowd)
        self._polling = threading.Lock()
        self.recalls: list[Timing] = []
        deployment.consume(self._next(bench.sizes.streamed // 4))
        deployment.call("recall", bench.corpus.questions(1, range(RECALLS)))  # so that Neo4j has planned them
        self.rate = deployment.consume(self._next(bench.sizes.streamed // 2)).rate / 2

    def round(self, number: int, recalls_a_second: int) -> Timing:
        deployment, sizes, sender = self._deployment, self._bench.sizes, self._deployment.sender
        sends, recalls, probes = (int(sizes.loaded_seconds * n) for n in (SENDS, recalls_a_second, PROBES))
        batches = [sender.encoded(self._next(max(round(self.rate / SENDS), 1))) for _ in range(sends)]
        asked = self._bench.corpus.questions(sizes.users, nth(number, recalls))
        goal = deployment.folded() + sum(map(len, batches)) + probes
        with Memory(deployment.api.url) as memory, ThreadPoolExecutor() as pool:
            sending = pool.submit(on_schedule, SENDS, sends, lambda n: sender.send(batches[n]))
            recalling = pool.submit(
                on_schedule, recalls_a_second, recalls, lambda n: memory.recall(*asked[n], learn=False)
            )
            waits = on_schedule(PROBES, probes, lambda _: self._until_recallable(memory))
            sending.result()
            self.recalls += [Timing(recalling.result(), recalls)] if recalls else []
        deployment.wait_until_folded(goal)  # so that the next round begins on an idle machine
        return Timing(waits, probes)

    def _next(self, count: int) -> list[tuple[str, Event]]:
        return list(islice(self._traffic, count))

    def _until_recallable(self, memory: Memory) -> None:
        user, sender = "probe-" + secrets.token_hex(8), self._deployment.sender
        sender.send(sender.encoded([("turns", {"user_id": user, "text": "Is this recallable yet?"})]))
        deadline = time.monotonic() + STALLED_SECONDS
        with self._polling:  # one probe at a time, or a late one would add the load that makes the next later
            while not any(memory.memories(user)):
                if time.monotonic() > deadline:
                    raise RuntimeError(f"a turn was not recallable after {STALLED_SECONDS} seconds")
                time.sleep(POLL_SECONDS)


def at_half_load(bench: Bench, folder: Path) -> Iterator[Row]:
    with deployed(folder, bench.servers, OLD, NEW) as deployments:
        loaded = {name: Loaded(deployment, bench) for name, deployment in deployments.items()}
        for recalls, beside in ((0, ""), (RECALLS, f", beside {RECALLS} recalls a second")):
            play = partial(Loaded.round, recalls_a_second=recalls)
            waits = milliseconds(in_turn(loaded, bench.sizes.long_rounds, play), 95)
            wait = Ratio(waits[NEW] / 1000, "{:.2f}\N{NO-BREAK SPACE}s", most=1)
            measure = f"Produce to recallable at half load{beside}, p95"
            yield Row(measure, "ms", waits, [wait, faster(waits[OLD] / waits[NEW])])
    yield latency_row("Those recalls", {name: each.recalls for name, each in loaded.items()})
    yield Row("That load", "events/s", {name: each.rate for name, each in loaded.items()})
