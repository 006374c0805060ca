"""The projector stage, and the upkeep that falls to the owner of a journal partition."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from hebbflow import upkeep
from hebbflow.graph import Fenced
from hebbflow.journal import fresh_keys
from hebbflow.runtime import Runtime
from hebbflow.streaming.broker import Place
from hebbflow.streaming.faust_app import FaustApp
from hebbflow.streaming.journal import KafkaLog
from hebbflow.streaming.stage import ROUND_SECONDS, Stage

AT_ONCE = 3
"""Partitions, so that one is folded while the others wait for their stores."""
PACE_SECONDS = 0.15
"""A batch costs little more than one record, so without a pace even a trickle would fill a core."""


class Projection(Stage):
    def __init__(self, runtime: Runtime, log: KafkaLog, faust: FaustApp) -> None:
        super().__init__("projector", faust)
        self._runtime, self._log, self._topic = runtime, log, log.broker.topics.journal.name
        self._threads = ThreadPoolExecutor(AT_ONCE, "hebbflow-partition")
        self._tidied: dict[Place, int] = {}
        self._nudged_at: dict[Place, float] = {}
        faust.share(self._topic)

    def owned(self) -> list[int]:
        return sorted(partition for topic, partition in self.faust.assigned if topic == self._topic)

    def has_time(self) -> bool:
        """Whether less than a batch is waiting, at this moment."""
        waiting = sum(end - self.positions.get(place, 0) for place, end in self._ends().items())
        return waiting < self._runtime.settings.batch

    def step(self, looking: bool) -> None:
        started, ends = time.monotonic(), self._ends()
        if looking:
            self.note_ends(ends)
        ready = {place: end for place, end in ends.items() if not self.is_resting(place)}
        # Looking at an idle partition too is how a store that was restored or wiped is noticed.
        due = ready if looking else self._behind(ready)
        list(self._threads.map(partial(self._advance, tidying=looking), due, due.values()))
        if looking:
            self.faust.commit(self.positions)
        elif not ready:
            self.stopping.wait(PACE_SECONDS)
        elif not due:
            self._log.broker.await_records(ready, ROUND_SECONDS / 4)
        elif not self._behind(due):
            took = time.monotonic() - started
            self.stopping.wait(min(took, PACE_SECONDS - took))

    def start_afresh(self) -> None:
        super().start_afresh()
        self._tidied = {}

    def _ends(self) -> dict[Place, int]:
        return self._log.broker.ends(map(self._log.place, self.owned()))

    def _behind(self, ends: Mapping[Place, int]) -> dict[Place, int]:
        return {place: end for place, end in ends.items() if end > self.positions.get(place, 0)}

    def _advance(self, place: Place, end: int, *, tidying: bool) -> None:
        if self.stopping.is_set():
            return
        with self.alone(place), suppress(Fenced):  # fenced only means: read the watermark again
            projector = self._runtime.generations.writing(place[1])
            self.positions[place] = projector.advance(
                end, partial(upkeep.infer_use, self._runtime, projector)
            )
            if tidying:
                self._tidy(place)

    def _tidy(self, place: Place) -> None:
        """Purge and embed what is due, once all that the last round appended has been folded."""
        runtime, watermark, now = self._runtime, self.positions[place], time.monotonic()
        if watermark >= self._tidied.get(place, 0):
            projector = runtime.generations.writing(place[1])
            appended_to = upkeep.purge(runtime, projector) or upkeep.embed_missing(runtime, projector)
            rebuilding = len(runtime.catalog.generations) > 1  # a purge may be waiting for the new generation
            self._tidied[place] = appended_to or watermark + (not rebuilding)
        # Kafka closes a segment, and so compacts it, only on an append. A silent partition gets a no-op.
        if (
            now - self._nudged_at.setdefault(place, now)
            > runtime.settings.kafka.compaction_lag_hours * 3600 / 4
        ):
            runtime.journal.tombstone(place[1], fresh_keys(1))
            self._nudged_at[place] = now
