"""A worker: the stages that process the partitions which it is given. `faust_app` is what steps them."""

from collections.abc import Callable, Collection, Iterable

from hebbflow import clock
from hebbflow.ingest.decoding import live_topics
from hebbflow.journal.broker import Broker, Place
from hebbflow.projection.generations import is_outdated
from hebbflow.runners.scheduler import Scheduler
from hebbflow.runners.workers.inputs import LiveInput
from hebbflow.runners.workers.projection import Projection
from hebbflow.runners.workers.spare import SpareInput
from hebbflow.runtime import Runtime
from hebbflow_schemas.rows import Mind
from hebbflow_schemas.times import SECOND

RETIRED_SECONDS = 10
"""How long a replaced generation is kept, for readers that have not heard of the switch yet."""
UPGRADE_SECONDS = 900
"""The same for an earlier release's generation, which serves until the last of its processes is replaced."""


class Worker:
    def __init__(self, runtime: Runtime, broker: Broker, each: Callable[..., Iterable[None]] = map) -> None:
        topics = broker.topics
        self.runtime, self._broker = runtime, broker
        events = {"recalls": [topics.recalls.name], "commands": [topics.commands.name]}
        turns = [topic for topic in live_topics(runtime.settings, topics) if [topic] not in events.values()]
        self.inputs = {
            name: LiveInput(runtime, broker, own) for name, own in {"turns": turns, **events}.items()
        }
        self.projection = Projection(runtime, broker, each)
        self._overflow = SpareInput(runtime, broker, "overflow", topics.overflow.name)
        self._backfill = SpareInput(runtime, broker, "backfill", topics.backfill.name)
        self._scheduler = Scheduler(runtime, self._may_sleep)
        self._owned: list[int] = []
        self._retired_since: dict[int, int] = {}

    def assign(self, places: Collection[Place]) -> None:
        """Take these partitions of the live topics, and give up all others.

        Journal partition p goes with partition p of the turns topic, so no consumer has to subscribe to the
        journal, and the backfill and the overflow go with the journal partitions that they are bound for.
        """
        topics, counts = self._broker.topics, self._broker.partitions
        turns, journal = topics.turns.name, topics.journal.name
        self._owned = [p for p in range(counts[journal]) if (turns, p % counts[turns]) in places]
        self.projection.assign([(journal, partition) for partition in self._owned])
        for live in self.inputs.values():
            live.assign(sorted(place for place in places if place[0] in live.topics))
        for spare in (self._overflow, self._backfill):
            spare.assign(
                [p for p in self._broker.places(spare.topic) if p[1] % counts[journal] in self._owned]
            )

    def take_spare(self) -> bool:
        """Returns whether there was a batch to take."""
        taken = [spare.take(self._has_time) for spare in (self._overflow, self._backfill)]
        return any(taken)

    def sleep(self) -> bool:
        """Returns whether anyone slept."""
        return self._scheduler.rounds(self._owned) > 0

    def sweep(self) -> None:
        """Drop the generation that a rebuild replaced, if the rebuild was killed before it could."""
        now, retired = clock.now(), self.runtime.catalog.retired()
        grace = (
            UPGRADE_SECONDS
            if any(is_outdated(self.runtime.catalog.begun[n]) for n in retired)
            else RETIRED_SECONDS
        )
        self._retired_since = {number: self._retired_since.get(number, now) for number in retired}
        if retired and 0 in self._owned and now - max(self._retired_since.values()) > grace * SECOND:
            self.runtime.drop_retired()

    def stalled(self) -> list[str]:
        return sorted({stage.name for stage in (*self.inputs.values(), self.projection) if stage.stalled()})

    def _has_time(self) -> bool:
        waiting = sum(live.lag for live in self.inputs.values())
        return waiting < self.runtime.settings.batch and self.projection.has_time()

    def _may_sleep(self, mind: Mind) -> bool:
        """A history that is still being backfilled would be slept on in pieces."""
        return not (self._backfill.has_records and mind.heard_from == self._backfill.topic)
