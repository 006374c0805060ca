"""A worker: intake, the projector and the scheduler, each on a thread, for the partitions it is given."""

import threading

from hebbflow import upkeep
from hebbflow.runtime import Runtime, surviving
from hebbflow.sleeping.scheduler import Scheduler
from hebbflow.streaming.faust_app import FaustApp
from hebbflow.streaming.intake import Intake
from hebbflow.streaming.journal import KafkaLog
from hebbflow.streaming.projection import Projection
from hebbflow.streaming.stage import STALLED_SECONDS
from hebbflow_schemas.rows import Mind

SWEEP_SECONDS = 10


class Worker:
    def __init__(self, runtime: Runtime) -> None:
        log = runtime.journal.log
        assert isinstance(log, KafkaLog), "only a streaming runtime has workers"
        self._runtime = runtime
        self._faust = FaustApp(runtime.settings)
        self._projection = Projection(runtime, log, self._faust)
        self._intake = Intake(runtime, log.broker, self._faust, self._projection.has_time)
        self._stages = (self._intake, self._projection)
        scheduler = Scheduler(runtime, self._may_sleep)
        self._background = [
            threading.Thread(target=scheduler.keep_running, args=(self._projection.owned,), daemon=True),
            threading.Thread(target=self._sweep, daemon=True),
        ]

    def start(self) -> None:
        self._faust.start()
        for thread in (*(stage.thread for stage in self._stages), *self._background):
            thread.start()

    def stop(self) -> None:
        """Finish and commit the batches in hand, then leave the group."""
        for stage in self._stages:
            stage.stopping.set()
        for stage in self._stages:
            stage.thread.join()
        self._faust.stop()
        self._runtime.closing.set()
        for thread in self._background:
            thread.join()

    def stalled(self) -> list[str]:
        outside = ["group"] if self._faust.seconds_outside_group() > STALLED_SECONDS else []
        return outside + [stage.name for stage in self._stages if stage.stalled()]

    def _may_sleep(self, mind: Mind) -> bool:
        backfill = self._intake.backfill
        return not (backfill.has_records and mind.heard_from == backfill.name)

    def _sweep(self) -> None:
        """Drop what a rebuild killed after its switch left behind, once every reader has moved on."""
        seen: list[int] = []
        while not self._runtime.closing.wait(SWEEP_SECONDS):
            seen, before = self._runtime.catalog.retired(), seen
            if seen and seen == before and 0 in self._projection.owned():
                with surviving("sweep"):
                    upkeep.drop_retired(self._runtime)
