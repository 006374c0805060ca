"""Taking in the records of input topics."""

from collections import Counter
from collections.abc import Sequence

from hebbflow.ingest.backfill import spare_place
from hebbflow.ingest.decoding import Decoder, live_topics
from hebbflow.ingest.floods import Floods
from hebbflow.ingest.preparing import prepared
from hebbflow.journal.broker import Broker, Inbound, Outbound
from hebbflow.precedence import give_way
from hebbflow.runtime import Runtime
from hebbflow.telemetry import metrics
from hebbflow.telemetry.logs import log
from hebbflow_schemas.errors import InvalidInput, Unavailable
from hebbflow_schemas.records import Record

Event = tuple[Inbound, list[Record]]

BATCH_BYTES = 2**20
"""Of input in one step, which bounds how long a stop waits for the embedder."""


class TopicIntake:
    def __init__(self, runtime: Runtime, broker: Broker) -> None:
        self._runtime, self._broker = runtime, broker
        self._decoder = Decoder(runtime, broker.topics)
        self._live = live_topics(runtime.settings, broker.topics)
        self._floods = Floods(runtime.settings.kafka.flood_events)

    def journal(self, inbound: Sequence[Inbound]) -> None:
        """Once this returns, each record is in the journal, in the overflow or among the dead letters."""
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
                flooding = each.topic in self._live and self._floods.is_excess(name, decoded)
                (excess if flooding else taken).append((each, decoded))
        if self._set_aside(excess):
            outcomes.update((each.topic, "set_aside") for each, _ in excess)
        else:
            taken += excess
        outcomes.update((each.topic, "journalled" if decoded else "skipped") for each, decoded in taken)
        if records := [record for _, decoded in taken for record in decoded]:
            self._runtime.append(prepared(self._runtime, records))
        self._broker.send(letters)
        for (topic, outcome), count in outcomes.items():
            metrics.INPUTS.labels(self._decoder.kind_of(topic), outcome).inc(count)
            metrics.DEAD_LETTERS.labels(topic).inc(count if outcome == "invalid" else 0)

    def _set_aside(self, events: Sequence[Event]) -> bool:
        """False if the overflow refuses one, say for its size. Those that it did take will be duplicates."""
        outbound = [
            self._decoder.set_aside(
                each,
                first.received_at,
                spare_place(self._broker, self._broker.topics.overflow.name, first.owner),
            )
            for each, (first, *_) in events
        ]
        try:
            self._broker.send(outbound)
        except Unavailable as error:
            log.warning("a flood could not be set aside", cause=str(error))
            return False
        return True


def within(records: Sequence[Inbound], room: int) -> tuple[list[Inbound], int]:
    """The first records, up to and including the one that uses up the room, and the room that is left."""
    taken = []
    for record in records:
        taken.append(record)
        room -= len(record.value or b"")
        if room <= 0:
            break
    return taken, room
