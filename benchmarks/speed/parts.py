"""The parts of streaming ingest, each run bare on the same rows."""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import faust
import neo4j

from benchmarks.speed.corpus import Event
from benchmarks.speed.measuring import seconds
from hebbflow.journal.broker import Broker, Outbound
from hebbflow.journal.broker.kafka import KafkaBroker
from hebbflow.models.embedders.static import StaticEmbedder
from hebbflow.settings import Settings
from hebbflow.stores.vectors.edge import EdgeVectors
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import Point

BATCH = 500


def bare_seconds(turns: Sequence[Event], settings: Settings, folder: Path) -> dict[str, float]:
    batches = [turns[start : start + BATCH] for start in range(0, len(turns), BATCH)]
    embedder = StaticEmbedder()
    embedder.embed(["warm"])
    return {
        "Faust": _faust(turns, settings.model_copy(update={"prefix": "bare"}), folder),
        "embedder": seconds(lambda: [embedder.embed([turn["text"] for turn in batch]) for batch in batches]),
        "Neo4j": _neo4j(batches, settings.neo4j.urls[0]),
        "Qdrant Edge": _edge(batches, embedder, folder),
    }


def _faust(turns: Sequence[Event], settings: Settings, folder: Path) -> float:
    """An ordinary agent, from one topic to another, timed from the first record delivered."""

    async def pass_through(broker: Broker) -> float:
        source, sink = broker.topics.turns.name, broker.topics.backfill.name
        broker.send([Outbound(source, None, None, json.dumps(turn).encode()) for turn in turns])
        app: Any = faust.App(
            "bare",
            broker=f"kafka://{settings.kafka.servers}",
            value_serializer="raw",
            topic_allow_declare=False,
            topic_disable_leader=True,
            stream_wait_empty=False,
            web_enabled=False,
            datadir=folder / "faust",
            loop=asyncio.get_running_loop(),
        )
        done, times, passed = asyncio.Event(), [], []

        async def agent(stream: Any) -> None:
            async for value in stream:
                times.append(time.perf_counter())
                passed.append(Outbound(sink, None, None, value))
                if len(passed) % BATCH == 0:
                    broker.send(passed[-BATCH:])
                if len(passed) == len(turns):
                    done.set()

        app.agent(app.topic(source), name="pass-through")(agent)
        await app.start()
        await asyncio.wait_for(done.wait(), 600)
        took = time.perf_counter() - times[0]
        await app.stop()
        return took

    with closing(KafkaBroker(settings)) as broker:
        return asyncio.run(pass_through(broker))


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
