"""The intake stage. An input offset is committed only once the journal has acknowledged its records."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hebbflow import metrics
from hebbflow.logs import log
from hebbflow.runtime import Runtime
from hebbflow.streaming.broker import Broker, Inbound, Outbound, Place
from hebbflow.streaming.decoding import Decoder
from hebbflow.streaming.faust_app import group_of
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.records import Record


class Intake:
    def __init__(self, runtime: Runtime, broker: Broker) -> None:
        self.decoder = Decoder(runtime.settings, broker.topics)
        self.positions: dict[Place, int] = {}
        """The next offset to take from each input partition."""
        self._runtime, self._broker = runtime, broker
        self._backfill_group = f"{runtime.settings.prefix}.backfill"

    def locate(self, places: Sequence[Place]) -> None:
        if unknown := [place for place in places if place not in self.positions]:
            self.positions |= self._broker.committed(group_of(self._runtime.settings), unknown)

    def take(self, delivered: Mapping[Place, Sequence[Inbound]], ends: Mapping[Place, int]) -> None:
        """Journal what was delivered, and whatever before it, or before a known end, was not."""
        self.locate([*delivered, *ends])
        while behind := self._next(delivered, ends):
            self._journal([record for records, _ in behind.values() for record in records])
            self.positions |= {place: position for place, (_, position) in behind.items()}
            ends = {}

    def backfill(self, place: Place) -> bool:
        """Take one batch of a backfill partition. Returns whether there was one."""
        if not self.backfill_lag([place]):
            return False
        start, end = (
            self._broker.committed(self._backfill_group, [place])[place],
            self._broker.ends([place])[place],
        )
        records = self._broker.read(place, start, end, self._runtime.settings.batch)
        self._journal(records)
        self._broker.commit(self._backfill_group, place, records[-1].offset + 1 if records else end)
        return True

    def backfill_lag(self, places: Sequence[Place]) -> int:
        ends = {place: end for place, end in self._broker.ends(places).items() if end}
        return sum(ends[p] - start for p, start in self._broker.committed(self._backfill_group, ends).items())

    def _next(
        self, delivered: Mapping[Place, Sequence[Inbound]], ends: Mapping[Place, int]
    ) -> dict[Place, tuple[Sequence[Inbound], int]]:
        """The records that come next in each partition, with none left out, and where they end."""
        batch: dict[Place, tuple[Sequence[Inbound], int]] = {}
        for place in {*delivered, *ends}:
            position = self.positions[place]
            records = [record for record in delivered.get(place, ()) if record.offset >= position]
            end = max([ends.get(place, 0), *(record.offset + 1 for record in records)])
            if end > position:
                if [record.offset for record in records] != list(range(position, end)):
                    records = self._broker.read(place, position, end, self._runtime.settings.batch)
                batch[place] = records, records[-1].offset + 1 if records else end
        return batch

    def _journal(self, inbound: Sequence[Inbound]) -> None:
        records: list[Record] = []
        letters: list[Outbound] = []
        outcomes = []
        for each in inbound:
            try:
                decoded = self.decoder.records(each)
            except Exception as error:  # whatever a record does to intake, it must not stall its partition
                reason = (
                    str(error)
                    if isinstance(error, InvalidInput)
                    else f"intake failed: {type(error).__name__}"
                )
                letters.append(self.decoder.dead_letter(each, reason))
                log.warning("dead letter", topic=each.topic, partition=each.partition, offset=each.offset)
                outcomes.append((each.topic, "invalid"))
            else:
                records += decoded
                outcomes.append((each.topic, "journalled" if decoded else "skipped"))
        self._runtime.append(records)
        self._broker.send(letters)
        for (topic, outcome), count in Counter(outcomes).items():
            metrics.INPUTS.labels(self.decoder.kind_of(topic), outcome).inc(count)
            metrics.DEAD_LETTERS.labels(topic).inc(count if outcome == "invalid" else 0)
