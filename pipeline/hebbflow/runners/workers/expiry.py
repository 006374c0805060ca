"""Input that the broker deleted before a worker read it. It is lost, and can only be reported."""

from collections.abc import Iterable

from hebbflow.journal.broker import Broker, Place
from hebbflow.telemetry import metrics
from hebbflow.telemetry.logs import log


def report_expired(broker: Broker, group: str, places: Iterable[Place]) -> dict[Place, int]:
    """Count what has expired, and commit past it so that it is counted once. Returns those commits."""
    expired = broker.expired(group, places)
    for (topic, partition), lost in expired.items():
        metrics.EXPIRED.labels(topic).inc(len(lost))
        log.warning(
            "input expired unread; send it again, and add workers or raise the topic's retention.ms",
            topic=topic,
            partition=partition,
            first_offset=lost.start,
            count=len(lost),
        )
    oldest = {place: lost.stop for place, lost in expired.items()}
    broker.commit(group, oldest)
    return oldest
