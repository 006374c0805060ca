"""The live input topics. An offset is committed only once the journal holds all that came before it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hebbflow.ingest.consuming import BATCH_BYTES, TopicIntake, within
from hebbflow.journal.broker import Broker, Inbound, Place
from hebbflow.runners.workers.expiry import report_expired
from hebbflow.runners.workers.stage import Stage
from hebbflow.runtime import Runtime
from hebbflow_schemas.errors import Unavailable

Batch = tuple[Place, list[Inbound], int]


class LiveInput(Stage):
    def __init__(self, runtime: Runtime, broker: Broker, topics: Sequence[str]) -> None:
        super().__init__("intake")
        self.topics = topics
        self._broker, self._batch = broker, runtime.settings.batch
        self._intake = TopicIntake(runtime, broker)
        self._ends: dict[Place, int] = {}

    def take(self, delivered: Sequence[Inbound]) -> bool:
        """Journal the next batch of each partition. Returns whether more is waiting.

        A delivery may start late, repeat itself or have holes. Whatever it lacks is read from the broker.
        """
        new_round, group = self.begin_step(), self._broker.topics.live_group
        if unknown := [place for place in self.places if place not in self.positions]:
            report_expired(self._broker, group, unknown)
            self.positions |= self._broker.committed(group, unknown)
        if new_round:
            self._ends = self._broker.ends(self.places)
            self.note_ends(self._ends)
        batches = list(self._next_batches(delivered))
        reached = dict(self._journal(batches))
        self.positions |= reached
        self._broker.commit(group, self.positions if new_round else reached)  # all, in case one was lost
        return bool(self._waiting())

    def _journal(self, batches: Sequence[Batch]) -> Iterator[tuple[Place, int]]:
        """Journal the batches together. After a bug, try each apart, so that only its partition halts."""
        try:
            self._intake.journal([record for _, records, _ in batches for record in records])
        except Unavailable:
            raise
        except Exception:
            for place, records, position in batches:
                with self.alone(place):
                    self._intake.journal(records)
                    yield place, position
        else:
            for place, _, position in batches:
                self.recovered(place)
                yield place, position

    def _next_batches(self, delivered: Sequence[Inbound]) -> Iterator[Batch]:
        """Each partition's next records and the offset after them. The quietest go first, so none starves."""
        at_hand = defaultdict(list)
        for record in delivered:
            place = (record.topic, record.partition)
            if place in self.positions and record.offset >= self.positions[place]:
                at_hand[place].append(record)
                self._ends[place] = max(self._ends.get(place, 0), record.offset + 1)
        room = BATCH_BYTES
        for place in self._waiting():
            start, end, records = self.positions[place], self._ends[place], at_hand[place]
            if room > 0:
                with self.alone(place, ends_a_halt=False):
                    if not records or [r.offset for r in records] != list(range(start, start + len(records))):
                        records = self._read(place, start, end)
                    records, room = within(records, room)
                    yield (
                        place,
                        records,
                        records[-1].offset + 1 if records else max(end, self.positions[place]),
                    )

    def _read(self, place: Place, start: int, end: int) -> list[Inbound]:
        records = self._broker.read(place, start, end, self._batch)
        if not records or records[0].offset > start:  # either a transaction's marker, or a loss
            self.positions |= report_expired(self._broker, self._broker.topics.live_group, [place])
        return records

    def _waiting(self) -> list[Place]:
        lags = {place: self._ends.get(place, 0) - position for place, position in self.positions.items()}
        return sorted(
            (p for p, lag in lags.items() if lag > 0 and not self.is_resting(p)), key=lags.__getitem__
        )
