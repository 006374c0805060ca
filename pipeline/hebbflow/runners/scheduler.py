"""Runs sleep for the users of a partition who are due. The due times are in the graph, so they survive."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hebbflow import clock
from hebbflow.runtime import Runtime
from hebbflow.sleep import Cycle
from hebbflow.telemetry import Usage, metrics
from hebbflow.telemetry.logs import log, stack_of, surviving
from hebbflow_agents.fold import schedule
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.names import TENANT_WIDTH
from hebbflow_schemas.queries import Scan
from hebbflow_schemas.rows import Mind, stamp

CYCLES_IN_A_ROUND = 16
MOST_SKIPPED = 1000
RETRY_SECONDS = 600


@dataclass
class Scheduler:
    runtime: Runtime
    may_sleep: Callable[[Mind], bool] = lambda mind: True
    _resting: dict[str, float] = field(default_factory=dict)
    """Minds whose last cycle crashed, and when to try them again."""
    _skipped_to: dict[int, str] = field(default_factory=dict)
    """Where to look next in each partition, so that a backfill's waiting users hide no others."""

    def round(self, partition: int) -> int:
        """Returns how many cycles ran. The longest overdue go first; an unfinished one goes to the back."""
        runtime = self.runtime
        if not runtime.settings.schedule.enabled or not self._due(partition):
            return 0
        # An earlier owner's outcomes may be in the journal and not yet in the graph.
        if not runtime.settle(partition):
            return 0
        cycles = 0
        for listed in self._due(partition):
            # While earlier cycles ran, this mind may have spoken, slept, been erased or changed hands.
            mind = runtime.stores(listed.owner).graph.get(Mind, listed.key)
            if mind and schedule.is_due(mind, clock.now()) and self.may_sleep(mind):
                if runtime.closing.is_set() or not self._sleep(mind):
                    break
                cycles += 1
        return cycles

    def _sleep(self, mind: Mind) -> bool:
        """False if the projector has fallen behind, and the round should end."""
        try:
            if not _run_and_record(Cycle(self.runtime, mind, clock.now())):
                return False
        except Unavailable:
            raise
        except Exception as error:
            metrics.SLEEP_CYCLES.labels("failed").inc()
            log.error("sleep failed", owner=mind.owner, cause=type(error).__name__, frames=stack_of(error))
        after = self.runtime.stores(mind.owner).graph.get(Mind, mind.key)
        if after and after.cycles == mind.cycles:  # crashed, or quarantined
            self._resting[mind.key] = time.monotonic() + RETRY_SECONDS
        return True

    def _due(self, partition: int) -> list[Mind]:
        self._resting = {key: until for key, until in self._resting.items() if until > time.monotonic()}
        graph = self.runtime.generations.reading(partition).graph
        for start, most in (("", CYCLES_IN_A_ROUND), (self._skipped_to.get(partition, ""), MOST_SKIPPED)):
            minds = graph.scan(Scan(Mind, "due", start, stamp(clock.now()), most))
            due = [mind for mind in minds if mind.key not in self._resting and self.may_sleep(mind)]
            if due or len(minds) < most:
                break
        if not due:
            self._skipped_to[partition] = minds[-1].due or "" if len(minds) == MOST_SKIPPED else ""
        return due[:CYCLES_IN_A_ROUND]

    def rounds(self, partitions: Iterable[int]) -> int:
        """A round of each partition. One that fails costs the others nothing."""
        cycles = 0
        for partition in partitions:
            with surviving("sleep"):
                cycles += self.round(partition)
        return cycles

    def keep_running(self, pause: float = 1.0) -> None:
        """For a folder, which has no workers whose timers could do this."""
        cycles = 0
        while not self.runtime.closing.wait(0 if cycles else pause):
            cycles = self.rounds([0])


def _run_and_record(cycle: Cycle) -> bool:
    """Most model calls are made here and in no request, so the value report has to hear of them."""
    folded = cycle.run()
    usage = Usage(
        at=cycle.at,
        tenant_hash=cycle.mind.owner[:TENANT_WIDTH],
        operation="sleep",
        interface="scheduler",
        outcome="ok",
        micros=clock.now() - cycle.at,
        model_calls=cycle.model_calls,
    )
    cycle.runtime.telemetry.record(usage)
    return folded
