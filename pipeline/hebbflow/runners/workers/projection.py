"""The projector stage, and the upkeep that falls to the owner of a journal partition."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

from hebbflow.identity import alarms
from hebbflow.ingest import catching_up
from hebbflow.ingest.decoding import letter_of_conflict
from hebbflow.journal import fresh_keys
from hebbflow.journal.broker import Broker, Place
from hebbflow.projection import outbox, purging
from hebbflow.projection.families import Families
from hebbflow.runners.workers.stage import ROUND_SECONDS, Stage
from hebbflow.runtime import Runtime
from hebbflow.stores.graph import Fenced
from hebbflow.telemetry import metrics
from hebbflow_schemas.records import Record


class Projection(Stage):
    def __init__(self, runtime: Runtime, broker: Broker, each: Callable[..., Iterable[None]] = map) -> None:
        """`each` maps a step over the partitions that are due, on several threads if it likes."""
        super().__init__("projector")
        self._runtime, self._broker, self._each = runtime, broker, each
        self._tidied: dict[Place, int] = {}
        self._families: dict[Place, Families] = {}
        self._rung: dict[Place, int] = {}
        self._relayed: dict[Place, tuple[int, float] | None] = {}
        """The watermark and the minute at which each outbox was last emptied."""
        self._nudged_at: dict[Place, float] = {}

    def has_time(self) -> bool:
        """Whether less than a batch is waiting, at this moment."""
        waiting = sum(end - self.positions.get(place, 0) for place, end in self._ends().items())
        return waiting < self._runtime.settings.batch

    def step(self) -> bool:
        """Fold a batch of each partition that is behind. Returns whether any still is."""
        new_round, ends = self.begin_step(), self._ends()
        self._tidied = {place: offset for place, offset in self._tidied.items() if place in self.positions}
        self._families = {place: self._families.get(place) or Families() for place in self.places}
        if new_round:
            self.note_ends(ends)
        ready = {place: end for place, end in ends.items() if not self.is_resting(place)}
        # Looking at an idle partition too is how a store that was restored or wiped is noticed.
        due = ready if new_round else self._behind(ready)
        list(self._each(partial(self._advance, tidying=new_round), due, due.values()))
        if new_round:
            self.end_round()
        return any(not self.is_resting(place) for place in self._behind(due))

    def await_records(self) -> None:
        """Return when there is something to fold, or when a round is nearly due."""
        if ready := {place: at for place, at in self.positions.items() if not self.is_resting(place)}:
            self._broker.await_records(ready, ROUND_SECONDS / 4)
        else:
            self._runtime.closing.wait(ROUND_SECONDS / 4)

    def _ends(self) -> dict[Place, int]:
        return self._broker.ends(self.places)

    def _behind(self, ends: Mapping[Place, int]) -> dict[Place, int]:
        return {place: end for place, end in ends.items() if end > self.positions.get(place, 0)}

    def _advance(self, place: Place, end: int, *, tidying: bool) -> None:
        if self._runtime.closing.is_set():
            return
        with self.alone(place), suppress(Fenced):  # another worker moved it on; the next step looks again
            projector = self._runtime.generations.writing(place[1])
            self.positions[place] = projector.advance(
                end, partial(self._runtime.learn_from_replies, projector), self._families[place]
            )
            if tidying:
                self._tidy(place)

    def _dead_letter(self, conflict: Record) -> None:
        """Its sender may not have waited to be told, and the record is about to be purged."""
        self._broker.send([letter_of_conflict(conflict, self._broker.topics)])
        metrics.DEAD_LETTERS.labels(self._broker.topics.turns.name).inc()

    def _tidy(self, place: Place) -> None:
        """Purge, embed, read and announce what is due, once the last round's records have been folded."""
        runtime, watermark, now = self._runtime, self.positions[place], time.monotonic()
        projector, serves = runtime.generations.writing(place[1]), place[1] in runtime.journal.partitions
        if watermark >= self._tidied.get(place, 0):
            appended_to = purging.purge(
                runtime.generations, projector, patient=False, on_conflict=self._dead_letter
            )
            appended_to = appended_to or (catching_up.catch_up(runtime, projector) if serves else None)
            rebuilding = len(runtime.catalog.generations) > 1  # a purge may be waiting for the new generation
            self._tidied[place] = appended_to or watermark + (not rebuilding)
        if serves and watermark >= self._rung.get(place, 0):
            self._rung[place] = alarms.ring(runtime, projector) or 0
        if serves and self._relayed.get(place) != (seen := (watermark, now // 60)):
            self._relayed[place] = None if outbox.relay(runtime.generations, projector) else seen
        # Kafka closes a segment, and so compacts it, only on an append. A silent partition gets a no-op.
        if (
            now - self._nudged_at.setdefault(place, now)
            > runtime.settings.kafka.compaction_lag_hours * 3600 / 4
        ):
            runtime.journal.tombstone(place[1], fresh_keys(1))
            self._nudged_at[place] = now
