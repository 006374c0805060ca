"""The projector stage, and the upkeep that falls to the owner of a journal partition."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from hebbflow import upkeep
from hebbflow.graph import Fenced
from hebbflow.runtime import Runtime
from hebbflow.streaming.broker import Inbound, Place
from hebbflow.streaming.faust_app import FaustApp
from hebbflow.streaming.inbox import Inbox
from hebbflow.streaming.journal import KafkaLog, stored
from hebbflow.streaming.stage import ROUND_SECONDS, Stage


class Projection(Stage):
    def __init__(self, runtime: Runtime, log: KafkaLog, faust: FaustApp) -> None:
        super().__init__("projector", faust)
        self._runtime, self._log, self._topic = runtime, log, log.broker.topics.journal.name
        self._inbox = Inbox(16 * runtime.settings.batch)
        self._ends: dict[Place, int] = {}
        self._tidied: dict[Place, int] = {}
        self._nudged_at: dict[Place, float] = {}
        faust.deliver([self._topic], self._offer)

    def owned(self) -> list[int]:
        return sorted(partition for topic, partition in self.faust.assigned if topic == self._topic)

    def step(self, looking: bool) -> None:
        mine = [self._log.place(partition) for partition in self.owned()]
        ready = [place for place in mine if not self.is_resting(place)]
        delivered = self._inbox.take(
            8 * self._runtime.settings.batch, 0 if any(map(self._is_behind, ready)) else ROUND_SECONDS / 4
        )
        if looking:
            self._ends = self._log.broker.ends(mine)
            self.note_ends(self._ends)
        for place in ready:
            records = delivered.get(place, [])
            self._ends[place] = max(self._ends.get(place, 0), records[-1].offset + 1 if records else 0)
            # Looking at an idle partition too is how a store that was restored or wiped is noticed.
            if (looking or self._is_behind(place)) and not self.stopping.is_set():
                with self.alone(place), suppress(Fenced):  # fenced only means: read the watermark again
                    self._advance(place, records)
                    if looking:
                        self._tidy(place)
        if looking:
            self.faust.commit(self.positions)

    def start_afresh(self) -> None:
        super().start_afresh()
        self._tidied = {}

    def _offer(self, record: Inbound) -> bool:
        """Never makes Faust wait: the projector reads for itself what it has no room for."""
        self._inbox.offer(record)
        return True

    def _is_behind(self, place: Place) -> bool:
        return self._ends.get(place, 0) > self.positions.get(place, 0)

    def _advance(self, place: Place, delivered: Sequence[Inbound]) -> None:
        projector = self._runtime.generations.writing(place[1])
        after = partial(upkeep.infer_use, self._runtime, projector)
        self.positions[place] = projector.advance(
            self._ends[place], [stored(each) for each in delivered], after
        )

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
            runtime.journal.tombstone(place[1], [secrets.token_hex(16)])
            self._nudged_at[place] = now
