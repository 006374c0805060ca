"""The streaming measures, on real Kafka and Neo4j."""

import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.speed.corpus import Corpus, Event
from benchmarks.speed.load import on_schedule, produce, stream
from benchmarks.speed.measuring import Row, bytes_in, latencies, p50, p95, resident_mib
from benchmarks.speed.parts import bare_seconds
from benchmarks.speed.stack import Stack
from hebbflow import Memory
from hebbflow.api.client.local import Local
from hebbflow.runners.wiring import open_streaming
from infra.servers import Worker
from tests.stand_ins.qdrant import QdrantStandIn

USERS = 1000
LOADED_SECONDS = 30
RECALLS_A_SECOND = (4, 10)
WARM_UP = 20_000
"""Events of each kind of load that go untimed, while the JVMs compile."""


def pipeline(corpus: Corpus, folder: Path) -> Iterator[Row]:
    with Stack(folder / "pipeline") as stack:
        stack.start()
        stack.rate_of(("turns", turn) for turn in corpus.turns(range(10), range(600)))
        each = WARM_UP // USERS
        stack.rate_of(("turns", turn) for turn in corpus.turns(range(10, 10 + USERS), range(each)))
        turns = corpus.turns(range(10, 10 + USERS), range(each, 2 * each))
        rate = stack.rate_of(("turns", turn) for turn in turns)
        stored = stack.folded()
        journal = sum(map(bytes_in, stack.kafka.data_folder.glob("hebbflow.journal-*"))) // stored
        parts = {
            name: len(turns) / took for name, took in bare_seconds(turns, stack.settings, folder).items()
        }
        bound = 1 / sum(1 / each for each in parts.values())
        bare = ", ".join(f"{name} {each:,.0f}" for name, each in parts.items())
        yield Row(
            "Streaming ingest, static",
            f"{rate:,.0f} turns/s; bound {bound:,.0f} from {bare}",
            f"{rate / bound:.0%}",
        )
        graph = _graph_bytes(stack) // stored
        yield Row("Bytes for each turn, streaming, static", f"journal topic {journal:,}, Neo4j {graph:,}")

        def ask(number: int) -> None:
            stack.memory.recall(f"u{number % 10}", corpus.question(number), learn=False)

        latencies(ask, range(1000))
        over_http = p50(latencies(ask, range(300)))
        traffic = corpus.traffic(USERS, 0, "mix-")
        stack.rate_of(islice(traffic, WARM_UP))
        half = stack.rate_of(islice(traffic, 10_000)) / 2
        for recalls in RECALLS_A_SECOND:
            yield from _under_load(stack, traffic, half, recalls, ask)
        stack.api.stop()
        inside = _in_stores(stack, corpus)
        yield Row(
            "Streaming recall over HTTP, p50",
            f"{over_http:.1f} ms; stores and embedding {inside:.1f} ms",
            f"{over_http / inside:.1f}×",
        )


def backlog(corpus: Corpus, folder: Path, events: int, patience: float) -> Iterator[Row]:
    """A `hebbflow worker` by itself. Its vectors go to the stand-in for a Qdrant server."""
    with Stack(folder / "backlog") as stack, QdrantStandIn(folder / "qdrant") as qdrant:
        stack.start()
        stack.api.stop()
        produce(stack.broker, "hebbflow", islice(corpus.traffic(USERS, 1, ""), events))
        with Worker(folder / "worker", stack.variables | {"HEBBFLOW_QDRANT__URL": qdrant.url}) as worker:
            stack.watched = worker.url
            samples, deadline = [], time.monotonic() + patience
            while (folded := stack.folded()) < events and time.monotonic() < deadline:
                samples.append(round(resident_mib(worker.pid or 0)))
                time.sleep(2)
    spaced = [samples[(len(samples) - 1) * tenth // 10] for tenth in (1, 4, 7, 10)]
    yield Row(
        f"Worker memory on a backlog of {events:,}",
        f"{', '.join(map(str, spaced))} MiB, at most {max(samples)}; {folded:,} events drained",
    )


def _under_load(
    stack: Stack, traffic: Iterator[tuple[str, Event]], rate: float, recalls: int, ask: Callable[[int], None]
) -> Iterator[Row]:
    """Memories grow under load, so the idle recalls are timed both before and after it."""
    idle, aside = on_schedule(recalls, LOADED_SECONDS / 2, ask), stack.set_aside()
    with ThreadPoolExecutor() as pool:
        streaming = pool.submit(stream, stack.broker, "hebbflow", traffic, rate, LOADED_SECONDS)
        probing = pool.submit(on_schedule, 2, LOADED_SECONDS, lambda _: _until_recallable(stack))
        loaded = p95(on_schedule(recalls, LOADED_SECONDS, ask))
        streaming.result()
    stack.drain()
    idle += on_schedule(recalls, LOADED_SECONDS / 2, ask)
    yield Row(
        f"Recall p95 at half the top rate ({rate:,.0f} events/s), {recalls} recalls/s",
        f"{loaded:.0f} ms; idle {p95(idle):.0f} ms",
        f"{loaded / p95(idle):.1f}×",
    )
    fresh = probing.result()
    yield Row(
        "Produce to recallable at that rate",
        f"p50 {p50(fresh):.0f} ms, p95 {p95(fresh):.0f} ms",
        f"{stack.set_aside() - aside} events set aside",
    )


def _until_recallable(stack: Stack) -> None:
    user = "probe-" + secrets.token_hex(8)
    produce(stack.broker, "hebbflow", [("turns", {"user_id": user, "text": "Is this recallable yet?"})])
    with stack.polling:  # one probe at a time, or a late one would add the load that makes the next later
        while not any(stack.memory.memories(user)):
            time.sleep(0.1)


def _graph_bytes(stack: Stack) -> int:
    """A clean stop is what writes Neo4j's pages out. Its transaction logs are left out: they are pruned."""
    stack.neo4j.stop()
    size = bytes_in(stack.neo4j.folder / "data" / "databases" / "neo4j")
    stack.neo4j.start()
    return size


def _in_stores(stack: Stack, corpus: Corpus) -> float:
    """The median of the milliseconds that a recall spends inside its store and embedder calls."""
    runtime, spent = open_streaming(stack.settings), [0.0]

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments)
            spent[-1] += 1000 * (time.perf_counter() - started)
            return result

        return call

    stores, encoder = runtime.generations.reading(0), runtime.models.reader.encoder
    for target, name in (
        (stores.graph.store, "read"),
        (stores.vectors, "search"),
        (stores.vectors, "rarities"),
        (stores.vectors, "dense"),
        (encoder, "encode"),
    ):
        setattr(target, name, timed(getattr(target, name)))
    with Memory._over(Local(runtime), stack.settings.limits) as memory:
        for number in range(300):
            spent.append(0.0)
            memory.recall(f"u{number % 10}", corpus.question(number), learn=False)
    return p50(spent[1:])
