"""A topic that yields to live traffic: the backfill, or the overflow of floods."""

import time
from collections.abc import Callable

from hebbflow.ingest.consuming import BATCH_BYTES, TopicIntake, within
from hebbflow.journal.broker import Broker, Place
from hebbflow.runners.workers.expiry import report_expired
from hebbflow.runners.workers.stage import Stage
from hebbflow.runtime import Runtime

LONGEST_WAIT_SECONDS = 5.0
"""After this it gets a batch however busy the worker is, since its records would otherwise expire unread."""


class SpareInput(Stage):
    def __init__(self, runtime: Runtime, broker: Broker, name: str, topic: str) -> None:
        super().__init__(name)
        self.topic = topic
        self.has_records = True
        """In any partition, whichever worker's, when it last looked."""
        self._broker, self._batch = broker, runtime.settings.batch
        self._intake = TopicIntake(runtime, broker)
        self._taken_at = time.monotonic()
        self._last: Place = (topic, -1)

    def take(self, has_time: Callable[[], bool]) -> bool:
        """Journal a batch of the partition whose turn it is, if there is time. Returns whether it did."""
        if self.begin_step():
            report_expired(self._broker, self._broker.topics.spare_group, self.places)
            self.has_records = bool(self._left(self._broker.places(self.topic)))
        overdue = time.monotonic() - self._taken_at > LONGEST_WAIT_SECONDS
        if not self.has_records or not (overdue or has_time()):
            return False
        self._taken_at = time.monotonic()
        if not (left := self._left([place for place in self.places if not self.is_resting(place)])):
            return False
        place = self._last = min(left, key=lambda place: (place <= self._last, place))
        with self.alone(place):
            start, end = left[place]
            records, _ = within(self._broker.read(place, start, end, self._batch), BATCH_BYTES)
            self._intake.journal(records)
            reached = records[-1].offset + 1 if records else end
            self._broker.commit(self._broker.topics.spare_group, {place: reached})
        return True

    def _left(self, places: list[Place]) -> dict[Place, tuple[int, int]]:
        ends = {place: end for place, end in self._broker.ends(places).items() if end}
        starts = self._broker.committed(self._broker.topics.spare_group, ends)
        return {place: (start, ends[place]) for place, start in starts.items() if start < ends[place]}
