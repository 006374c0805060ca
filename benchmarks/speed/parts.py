"""The parts of streaming ingest, each run bare on the same rows."""

import json
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import neo4j

from benchmarks.speed.corpus import Event
from benchmarks.speed.measuring import seconds
from hebbflow.embedders.static import StaticEmbedder
from hebbflow.settings import Settings
from hebbflow.streaming.broker import Broker, Inbound, Outbound
from hebbflow.streaming.faust_app import FaustApp
from hebbflow.vectors.edge import EdgeVectors
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import Point

BATCH = 500


def bare_seconds(turns: Sequence[Event], settings: Settings, folder: Path) -> dict[str, float]:
    batches = [turns[start : start + BATCH] for start in range(0, len(turns), BATCH)]
    embedder = StaticEmbedder()
    embedder.embed(["warm"])
    return {
        "Faust": _faust(turns, settings.model_copy(update={"prefix": "bare"})),
        "embedder": seconds(lambda: [embedder.embed([turn["text"] for turn in batch]) for batch in batches]),
        "Neo4j": _neo4j(batches, settings.neo4j.urls[0]),
        "Qdrant Edge": _edge(batches, embedder, folder),
    }


def _faust(turns: Sequence[Event], settings: Settings) -> float:
    """From one topic to another, timed from the first record delivered."""
    broker, done, started = Broker(settings), threading.Event(), []
    source, sink = broker.topics.turns.name, broker.topics.backfill.name
    broker.send([Outbound(source, None, None, json.dumps(turn).encode()) for turn in turns])
    seen: list[Inbound] = []

    def deliver(record: Inbound) -> bool:
        started.append(time.perf_counter()) if not seen else None
        seen.append(record)
        if len(seen) % BATCH == 0:
            broker.send([Outbound(sink, None, None, each.value) for each in seen[-BATCH:]])
        if len(seen) == len(turns):
            done.set()
        return True

    app = FaustApp(settings)
    app.deliver([source], deliver)
    app.start()
    done.wait(600)
    took = time.perf_counter() - started[0]
    app.stop()
    broker.close()
    return took


def _neo4j(batches: Sequence[Sequence[Event]], url: str) -> float:
    """One node with one unique key for each turn."""
    with neo4j.GraphDatabase.driver(url) as driver, driver.session() as session:
        session.run("CREATE CONSTRAINT bare IF NOT EXISTS FOR (n:Bare) REQUIRE n.key IS UNIQUE").consume()

        def write(batch: Sequence[Event], salt: str = "") -> None:
            rows = [[salt + turn["user_id"] + turn["turn_id"], json.dumps(turn)] for turn in batch]
            session.run("UNWIND $rows AS r MERGE (n:Bare {key: r[0]}) SET n.doc = r[1]", rows=rows).consume()

        for batch in batches:
            write(batch, "warm")
        return seconds(lambda: list(map(write, batches)))


def _edge(batches: Sequence[Sequence[Event]], embedder: StaticEmbedder, folder: Path) -> float:
    vectors, took = EdgeVectors(folder / "bare", embedder.dimensions), 0.0
    for batch in batches:
        dense = embedder.embed([turn["text"] for turn in batch]).astype("<f2")
        points = [
            Point(
                fingerprint(t["user_id"], t["turn_id"], width=32),
                t["user_id"],
                0,
                0,
                [],
                row.tobytes(),
                _terms(t),
            )
            for t, row in zip(batch, dense, strict=True)
        ]
        took += seconds(lambda points=points: vectors.apply(0, points, [], 0))  # type: ignore[misc]
    vectors.close()
    return took


def _terms(turn: Event) -> dict[int, float]:
    return {hash((turn["user_id"], word)) % 2**32: 1.0 for word in turn["text"].split() if len(word) > 3}
