"""A worker: intake, the projector and the scheduler, each on a thread, for the partitions it is given."""

import threading
import time
from collections.abc import Callable

from hebbflow import metrics
from hebbflow.runtime import Runtime, surviving
from hebbflow.scheduler import Scheduler
from hebbflow.streaming.broker import Inbound, Place
from hebbflow.streaming.faust_app import Deliver, FaustApp
from hebbflow.streaming.inbox import Inbox
from hebbflow.streaming.intake import Intake
from hebbflow.streaming.journal import KafkaLog
from hebbflow.streaming.projection import Projection
from hebbflow_schemas.rows import Mind

ROUND_SECONDS = 1.0
"""How often a stage looks at the broker's end offsets, whatever Faust has delivered."""
LINGER_SECONDS = 0.01
STALLED_SECONDS = 300
"""A stage with lag and no progress for this long fails the liveness check."""


class Worker:
    def __init__(self, runtime: Runtime) -> None:
        log = runtime.journal.log
        assert isinstance(log, KafkaLog), "only a streaming runtime has workers"
        self._runtime, self._log, self._broker, self._batch = runtime, log, log.broker, runtime.settings.batch
        self._intake, self._projection = Intake(runtime, log.broker), Projection(runtime)
        self._inputs, self._records = Inbox(4 * self._batch), Inbox(16 * self._batch)
        self._journal_topic, self._backfill_topic = (
            log.broker.topics.journal.name,
            log.broker.topics.backfill.name,
        )
        stages: dict[Deliver, list[str]] = {
            self._inputs.offer: self._intake.decoder.live_topics(),
            self._offer_record: [self._journal_topic],
        }
        self._faust = FaustApp(runtime.settings, stages)
        self._lag = {"intake": 0, "projector": 0}
        self._moved_at = dict.fromkeys(self._lag, time.monotonic())
        self._ends: dict[int, int] = {}
        self._backfilling = True
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._loop, args=stage, name=f"hebbflow-{stage[0]}", daemon=True)
            for stage in (
                ("intake", self._take_inputs, self._intake.positions.clear),
                ("projector", self._project, self._projection.forget_progress),
            )
        ]
        self._scheduler = threading.Thread(
            target=Scheduler(runtime, self._may_sleep).keep_running, args=(self._owned,), daemon=True
        )

    def start(self) -> None:
        self._faust.start()
        for thread in (*self._threads, self._scheduler):
            thread.start()

    def stop(self) -> None:
        """Finish and commit the batches in hand, then leave the group."""
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._faust.stop()
        self._runtime.closing.set()
        self._scheduler.join()

    def stalled(self) -> list[str]:
        now = time.monotonic()
        return [stage for stage, moved_at in self._moved_at.items() if now - moved_at > STALLED_SECONDS]

    def _loop(self, stage: str, step: Callable[[bool], bool], start_afresh: Callable[[], None]) -> None:
        """An outage is waited out. What was in hand is dropped, and read from the broker again."""
        looked_at, rebalances = 0.0, 0
        while not self._stopping.is_set():
            if rebalances != self._faust.rebalances:
                rebalances, looked_at = self._faust.rebalances, 0.0
                start_afresh()
                metrics.LAG.remove_by_labels({"stage": stage})
            if looking := time.monotonic() - looked_at > ROUND_SECONDS:
                looked_at = time.monotonic()
            moved = None
            with surviving(stage):
                moved = step(looking)
            if moved is None:
                self._stopping.wait(ROUND_SECONDS)
            elif moved or not self._lag[stage]:
                self._moved_at[stage] = time.monotonic()

    def _take_inputs(self, looking: bool) -> bool:
        intake, mine = self._intake, self._faust.assigned
        idle = self._lag["intake"] < self._batch and self._lag["projector"] < 4 * self._batch
        backfilled = self._backfilling and idle and not self._inputs and self._take_backfill()
        delivered = self._inputs.take(self._batch, 0 if backfilled else ROUND_SECONDS / 4, LINGER_SECONDS)
        ends: dict[Place, int] = {}
        if looking:
            ends = self._broker.ends(place for place in mine if place[0] != self._journal_topic)
            intake.locate(list(ends))
            self._note_lag("intake", {place: end - intake.positions[place] for place, end in ends.items()})
            self._backfilling = bool(intake.backfill_lag(self._broker.places(self._backfill_topic)))
        before = dict(intake.positions)
        intake.take(
            {place: found for place, found in delivered.items() if place in mine}, {} if delivered else ends
        )
        moved = {
            place: position for place, position in intake.positions.items() if position != before.get(place)
        }
        self._faust.commit(moved)
        return bool(moved)

    def _take_backfill(self) -> bool:
        """The owner of journal partition p takes backfill partition p, when live traffic leaves it time."""
        owned, places = self._owned(), self._broker.places(self._backfill_topic)
        mine = [place for place in places if place[1] % self._log.partitions in owned]
        return any(self._intake.backfill(place) for place in mine)

    def _offer_record(self, record: Inbound) -> bool:
        """Never makes Faust wait: the projector reads for itself what it has no room for."""
        self._records.offer(record)
        return True

    def _project(self, looking: bool) -> bool:
        projection, owned = self._projection, self._owned()
        before = dict(projection.watermarks)
        behind = any(
            end > before.get(partition, 0) for partition, end in self._ends.items() if partition in owned
        )
        delivered = self._records.take(8 * self._batch, 0 if behind else ROUND_SECONDS / 4, LINGER_SECONDS)
        if looking:
            self._ends = {
                place[1]: end for place, end in self._broker.ends(map(self._log.place, owned)).items()
            }
            self._note_lag(
                "projector", {self._log.place(p): end - before.get(p, 0) for p, end in self._ends.items()}
            )
        for partition in owned:
            records = delivered.get(self._log.place(partition), [])
            end = self._ends[partition] = max(
                [self._ends.get(partition, 0), *(r.offset + 1 for r in records[-1:])]
            )
            # Looking at an idle partition too is how a store that was restored or wiped is noticed.
            if (looking or end > before.get(partition, 0)) and not self._stopping.is_set():
                projection.advance(partition, end, records)
            if looking:
                projection.tidy(partition)
        if looking:
            self._faust.commit(
                {self._log.place(partition): at for partition, at in projection.watermarks.items()}
            )
        return projection.watermarks != before

    def _note_lag(self, stage: str, lags: dict[Place, int]) -> None:
        self._lag[stage] = sum(max(lag, 0) for lag in lags.values())
        for (topic, partition), lag in lags.items():
            metrics.LAG.labels(stage, f"{topic}/{partition}").set(max(lag, 0))

    def _owned(self) -> list[int]:
        return sorted(partition for topic, partition in self._faust.assigned if topic == self._journal_topic)

    def _may_sleep(self, mind: Mind) -> bool:
        return not (self._backfilling and mind.heard_from == self._backfill_topic)
