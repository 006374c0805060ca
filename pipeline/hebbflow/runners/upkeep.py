"""What every process does in the background. With no workers, an embedded one also does their share."""

from contextlib import suppress

from hebbflow.identity import alarms
from hebbflow.ingest import catching_up
from hebbflow.models.threads import one_blas_thread
from hebbflow.runtime import Runtime
from hebbflow.telemetry.logs import surviving
from hebbflow_schemas.errors import Unavailable

TICK_SECONDS = 0.25


def keep_up(runtime: Runtime) -> None:
    """Send deferred records, and either follow the catalog or fold what was written without waiting."""
    folded = -1
    while not runtime.closing.wait(TICK_SECONDS):
        with runtime.keeping_up:
            answered = False
            with surviving("tick"), one_blas_thread():
                runtime.send_deferred()
                if not runtime.embedded:
                    runtime.catalog.refresh()
                else:
                    folded = _do_the_workers_share(runtime, folded)
                answered = True
            runtime.journal_answers = answered
            with surviving("warm"), suppress(Unavailable), runtime.generations.in_flight.call():
                runtime.working_sets.tend()  # an outage only leaves recalls cold, and they report it


def _do_the_workers_share(runtime: Runtime, folded: int) -> int:
    """Returns the journal's end if nothing is left to do before it moves."""
    if (end := runtime.journal.log.end(0)) != folded:
        runtime.fold(0)
        runtime.relay()
        if catching_up.catch_up(runtime, runtime.generations.writing(0)):
            return -1
    heed_alarms(runtime)
    return end


def heed_alarms(runtime: Runtime) -> bool:
    """In a folder: apply some of what has expired or fallen due. Returns whether there was any."""
    if rang := bool(alarms.ring(runtime, runtime.generations.writing(0))):
        runtime.fold(0)
        runtime.scrub()
    return rang
