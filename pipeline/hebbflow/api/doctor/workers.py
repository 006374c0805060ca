"""Whether workers take what waits in each partition."""

import time
from collections.abc import Sequence
from contextlib import closing

import httpx

from hebbflow.journal.broker import Broker
from hebbflow.settings import Settings
from hebbflow_schemas.errors import Unavailable

MEND = "Start `hebbflow worker`. If one is running, its log says why it has stopped."
LOOK_SECONDS = 0.5


def on_kafka(settings: Settings) -> str:
    from hebbflow.journal.broker.kafka import KafkaBroker

    with closing(KafkaBroker(settings, create=False)) as broker:
        return at_work(broker, settings)


def at_work(broker: Broker, settings: Settings) -> str:
    """It watches only for as long as some partition has records waiting and has not moved."""
    from hebbflow.runners.workers import lag

    if any(topic.name not in broker.partitions for topic in broker.topics.all()):
        return "nothing waits before the first start"
    first, deadline = lag.committed_progress(broker, settings), time.monotonic() + lag.STILL_SECONDS
    still = lag.unmoved(first, first)
    while still and time.monotonic() < deadline:
        time.sleep(LOOK_SECONDS)
        still = lag.unmoved(first, lag.committed_progress(broker, settings))
    return _judged([lag.name_of(place) for place in sorted(still)])


def behind_server(settings: Settings) -> str:
    return _judged(httpx.get(f"{settings.data.rstrip('/')}/readyz").json().get("no_worker", []))


def _judged(unattended: Sequence[str]) -> str:
    if unattended:
        raise Unavailable(f"records wait, and no worker takes them, in {', '.join(unattended)}")
    return "no partition is left waiting"
