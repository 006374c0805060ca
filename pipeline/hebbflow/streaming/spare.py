"""A topic that yields to live traffic: the backfill, or the overflow of floods."""

import time
from collections.abc import Callable, Sequence

from hebbflow.settings import Settings
from hebbflow.streaming.broker import Broker, Place
from hebbflow_schemas.names import partition_of

LONGEST_WAIT_SECONDS = 5.0
"""After this it gets a batch however busy the worker is, since its records would otherwise expire unread."""


def spare_group(settings: Settings) -> str:
    return f"{settings.prefix}.backfill"


def spare_place(broker: Broker, topic: str, owner: str) -> Place:
    """The worker that owns the user's journal partition takes it, and so sees the lag that it causes."""
    home = partition_of(owner, broker.partitions[broker.topics.journal.name])
    return topic, home % broker.partitions[topic]


class SpareTopic:
    def __init__(self, name: str, broker: Broker, group: str) -> None:
        self.name, self._broker, self._group = name, broker, group
        self.has_records = True
        """In any partition, whichever worker's, at the last look."""
        self._taken_at = time.monotonic()
        self._last: Place = (name, -1)

    def look(self) -> None:
        self.has_records = bool(self._left(self._broker.places(self.name)))

    def next(
        self, may_take: Callable[[Place], bool], has_time: Callable[[], bool]
    ) -> tuple[Place, range] | None:
        """The partition whose turn it is, with the offsets that are left in it."""
        if not self.has_records or not (
            time.monotonic() - self._taken_at > LONGEST_WAIT_SECONDS or has_time()
        ):
            return None
        self._taken_at = time.monotonic()
        if not (left := self._left(list(filter(may_take, self._broker.places(self.name))))):
            return None
        self._last = min(left, key=lambda place: (place <= self._last, place))
        return self._last, left[self._last]

    def commit(self, place: Place, offset: int) -> None:
        self._broker.commit(self._group, place, offset)

    def _left(self, places: Sequence[Place]) -> dict[Place, range]:
        ends = {place: end for place, end in self._broker.ends(places).items() if end}
        starts = self._broker.committed(self._group, ends)
        return {place: range(start, ends[place]) for place, start in starts.items() if start < ends[place]}
