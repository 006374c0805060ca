"""Sleep when a caller asks for it, and bringing back what it archived."""

from collections.abc import Iterator

from hebbflow import clock
from hebbflow.ingest.catching_up import embedded_records
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import find, owner_in
from hebbflow.sleep import Cycle
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import under
from hebbflow_schemas.rows import Mind
from hebbflow_schemas.times import micros_or

MOST_CYCLES = 1000


def sleep(call: Call, request: requests.Sleep) -> results.SleepReport:
    """Sleep now: consolidate, reflect and archive, and say what changed and why. A dry run calls no model."""
    runtime, owner, at = call.runtime, owner_in(request), micros_or(request.at, clock.now())
    runtime.settle(runtime.journal.partition_of(owner))
    cycles: list[Cycle] = []
    for listed in runtime.stores(owner).graph.scan(under(Mind, "key", owner)):
        if request.agent_id in (None, listed.agent_id):
            cycles += _cycles(Cycle(runtime, listed, at, request.budget), request.dry_run)
    return results.SleepReport(
        dry_run=request.dry_run,
        turns_read=sum(len(cycle.turns) for cycle in cycles),
        model_calls=sum(cycle.model_calls for cycle in cycles),
        model_failures=sum(cycle.model_failures for cycle in cycles),
        changes=[change for cycle in cycles for change in cycle.changes],
    )


def _cycles(cycle: Cycle, dry_run: bool) -> Iterator[Cycle]:
    """One mind's cycles, until it has caught up. A model that has failed is not waited for again."""
    if dry_run:
        cycle.preview()
        yield cycle
        return
    for _ in range(MOST_CYCLES):
        if not cycle.run():
            raise Unavailable("the cycle is durable, but the workers have not applied it yet")
        yield cycle
        runtime, before = cycle.runtime, cycle.mind
        mind = runtime.stores(before.owner).graph.get(Mind, before.key)
        if not cycle.unfinished or mind is None or mind.cycles == before.cycles:
            return
        cycle = Cycle(runtime, mind, cycle.at, cycle.budget, cycle.use_model and not cycle.model_failures)


def restore(call: Call, request: requests.OfMemory) -> results.Written:
    """Bring an archived or withheld memory back into recall. Sleep does not archive it again."""
    stores = call.runtime.stores(owner_in(request))
    archived = [
        memory
        for memory in find(stores.graph, request, [request.memory_id])
        if memory.archived or memory.withheld_by
    ]
    verdicts = call.runtime.submit(embedded_records(call.runtime, stores, archived, restores=True))
    return results.Written(recallable=verdicts is not None)
