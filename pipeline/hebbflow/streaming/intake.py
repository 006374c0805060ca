"""The intake stage. An input offset is committed only once the journal has acknowledged its records."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from hebbflow import metrics
from hebbflow.logs import log
from hebbflow.precedence import give_way
from hebbflow.runtime import Runtime
from hebbflow.streaming.broker import Broker, Inbound, Outbound, Place
from hebbflow.streaming.decoding import Decoder, live_topics
from hebbflow.streaming.faust_app import FaustApp, group_of
from hebbflow.streaming.floods import Floods
from hebbflow.streaming.inbox import Inbox
from hebbflow.streaming.spare import SpareTopic, spare_group, spare_place
from hebbflow.streaming.stage import ROUND_SECONDS, Stage
from hebbflow_schemas.errors import InvalidInput, Unavailable
from hebbflow_schemas.records import Record

Event = tuple[Inbound, list[Record]]

BATCH_BYTES = 2**20
"""Of input in one step, which bounds how long a stop waits for the embedder."""


class Intake(Stage):
    def __init__(
        self, runtime: Runtime, broker: Broker, faust: FaustApp, projector_has_time: Callable[[], bool]
    ) -> None:
        super().__init__("intake", faust)
        self._runtime, self._broker, self._batch = runtime, broker, runtime.settings.batch
        self._decoder = Decoder(runtime.settings, broker.topics, runtime.journal.keyring)
        self._inbox = Inbox(4 * self._batch)
        self._topics, self._projector_has_time = (
            live_topics(runtime.settings, broker.topics),
            projector_has_time,
        )
        self._floods = Floods(runtime.settings.kafka.flood_events)
        self._overflow = SpareTopic(broker.topics.overflow.name, broker, spare_group(runtime.settings))
        self.backfill = SpareTopic(broker.topics.backfill.name, broker, spare_group(runtime.settings))
        self._delivered_to: dict[Place, int] = {}
        faust.deliver(self._topics, self._inbox.offer)

    def step(self, looking: bool) -> None:
        mine = [place for place in self.faust.assigned if place[0] in self._topics]
        if unknown := [place for place in mine if place not in self.positions]:
            self.positions |= self._broker.committed(group_of(self._runtime.settings), unknown)
        ends = self._broker.ends(mine) if looking else {}
        if looking:
            self.note_ends(ends)
            self._overflow.look()
            self.backfill.look()
        ready = [place for place in mine if not self.is_resting(place)]
        spared = [self._take_spare(topic) for topic in (self._overflow, self.backfill)]
        busy = any(spared) or any(self._delivered_to.get(place, 0) > self.positions[place] for place in ready)
        delivered = self._inbox.take(self._batch, 0 if busy else ROUND_SECONDS / 4)
        self._delivered_to |= {place: records[-1].offset + 1 for place, records in delivered.items()}
        wanted = {place: max(ends.get(place, 0), self._delivered_to.get(place, 0)) for place in ready}

        batch: list[Inbound] = []
        reached: dict[Place, int] = {}
        for place, records, position in self._next(wanted, delivered):
            batch += records
            reached[place] = position
        self._journal(batch)
        self.positions |= reached
        # Once a round all are committed again, in case an earlier commit was lost.
        self.faust.commit(self.positions if looking else reached)

    def _next(
        self, ends: Mapping[Place, int], delivered: Mapping[Place, Sequence[Inbound]]
    ) -> Iterator[tuple[Place, Sequence[Inbound], int]]:
        """The next records of each partition, with none left out. The quietest go first, so none starves."""
        room = BATCH_BYTES
        for place in sorted(ends, key=lambda place: ends[place] - self.positions[place]):
            start, end = self.positions[place], ends[place]
            if start < end and room > 0:
                with self.alone(place):
                    records = [record for record in delivered.get(place, ()) if record.offset >= start]
                    if not records or [r.offset for r in records] != list(range(start, start + len(records))):
                        records = self._broker.read(place, start, end, self._batch)
                    records, room = _within(records, room)
                    yield place, records, records[-1].offset + 1 if records else end

    def _take_spare(self, topic: SpareTopic) -> bool:
        """Take a batch for a journal partition that this worker owns."""
        journal, partitions = self._broker.topics.journal.name, self._runtime.journal.log.partitions
        turn = topic.next(
            lambda place: (
                (journal, place[1] % partitions) in self.faust.assigned and not self.is_resting(place)
            ),
            lambda: max(self.lag, len(self._inbox)) < self._batch and self._projector_has_time(),
        )
        if turn:
            place, left = turn
            with self.alone(place):
                records, _ = _within(
                    self._broker.read(place, left.start, left.stop, self._batch), BATCH_BYTES
                )
                self._journal(records)
                topic.commit(place, records[-1].offset + 1 if records else left.stop)
        return turn is not None

    def _journal(self, inbound: Sequence[Inbound]) -> None:
        taken: list[Event] = []
        excess: list[Event] = []
        letters: list[Outbound] = []
        outcomes: Counter[tuple[str, str]] = Counter()
        for each in inbound:
            give_way()
            try:
                decoded = self._decoder.records(each)
            except Exception as error:  # whatever a record does to intake, it must not stall its partition
                known = isinstance(error, InvalidInput)
                letters.append(self._decoder.dead_letter(each, str(error) if known else type(error).__name__))
                log.warning("dead letter", topic=each.topic, partition=each.partition, offset=each.offset)
                outcomes[each.topic, "invalid"] += 1
            else:
                name = (each.topic, each.partition, each.offset)
                flooding = each.topic in self._topics and self._floods.is_excess(name, decoded)
                (excess if flooding else taken).append((each, decoded))
        if self._set_aside(excess):
            outcomes.update((each.topic, "set_aside") for each, _ in excess)
        else:
            taken += excess
        outcomes.update((each.topic, "journalled" if decoded else "skipped") for each, decoded in taken)
        if records := [record for _, decoded in taken for record in decoded]:
            self._runtime.append(records)
        self._broker.send(letters)
        for (topic, outcome), count in outcomes.items():
            metrics.INPUTS.labels(self._decoder.kind_of(topic), outcome).inc(count)
            metrics.DEAD_LETTERS.labels(topic).inc(count if outcome == "invalid" else 0)

    def _set_aside(self, events: Sequence[Event]) -> bool:
        """False if the overflow refuses one, say for its size. Those that it did take will be duplicates."""
        outbound = [
            self._decoder.set_aside(
                each, first.received_at, spare_place(self._broker, self._overflow.name, first.owner)
            )
            for each, (first, *_) in events
        ]
        try:
            self._broker.send(outbound)
        except Unavailable as error:
            log.warning("a flood could not be set aside", cause=str(error))
            return False
        return True


def _within(records: Sequence[Inbound], room: int) -> tuple[list[Inbound], int]:
    """The first records, up to and including the one that uses up the room, and the room that is left."""
    taken = []
    for record in records:
        taken.append(record)
        room -= len(record.value or b"")
        if room <= 0:
            break
    return taken, room
