"""The lag of every partition, measured outside the workers, so that it shows when all of them are down."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hebbflow.ingest.decoding import live_topics
from hebbflow.journal.broker import Place
from hebbflow.runtime import Runtime
from hebbflow.telemetry import metrics
from hebbflow.telemetry.logs import surviving
from hebbflow_schemas.errors import Unavailable

ROUND_SECONDS = 5.0


@contextmanager
def exporting_lag(runtime: Runtime) -> Iterator[None]:
    """On a thread of its own, so that a scrape never waits for a store."""
    stopping = threading.Event()

    def keep_exporting() -> None:
        while not stopping.is_set():
            export(runtime)
            stopping.wait(ROUND_SECONDS)

    thread = threading.Thread(target=keep_exporting, name="hebbflow-lag", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(ROUND_SECONDS)


def export(runtime: Runtime) -> None:
    """While Kafka is away the lag is unknown, and no figure is better than a stale one."""
    with surviving("lag"):
        try:
            lags = measure(runtime)
        except Unavailable:
            metrics.LAG.clear()
            raise
        for (stage, (topic, partition)), lag in lags.items():
            metrics.LAG.labels(stage, f"{topic}/{partition}").set(lag)


def measure(runtime: Runtime) -> dict[tuple[str, Place], int]:
    """Ends are read before positions, so that what arrives in between does not count as lag."""
    broker, settings = runtime.broker, runtime.settings
    assert broker, "only a streaming runtime has lag"
    topics = broker.topics
    stages = {
        "intake": [p for topic in live_topics(settings, topics) for p in broker.places(topic)],
        "overflow": broker.places(topics.overflow.name),
        "backfill": broker.places(topics.backfill.name),
        "projector": broker.places(topics.journal.name),
    }
    ends = broker.ends(place for places in stages.values() for place in places)
    positions = broker.committed(topics.live_group, [*stages["intake"], *stages["projector"]])
    positions |= broker.committed(topics.spare_group, [*stages["overflow"], *stages["backfill"]])
    with suppress(Unavailable):  # without the graph, the offsets that workers committed stand in for it
        for place in stages["projector"]:
            positions[place] = runtime.generations.writing(place[1]).graph.watermark().offset
    return {
        (stage, place): max(ends[place] - positions[place], 0)
        for stage, places in stages.items()
        for place in places
    }
