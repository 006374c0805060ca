"""Sleep on request, and a person's own say in what is kept: pinning and restoring."""

from collections.abc import Iterator

from hebbflow import clock
from hebbflow.service import erasing, gating
from hebbflow.service.calls import Call
from hebbflow.sleeping import Cycle
from hebbflow.upkeep import embedded_records
from hebbflow.views import MOST_STANDING, find, latest, owner_in, role_play_frames, scope_in, shown
from hebbflow_agents.intake import derived_id
from hebbflow_agents.retrieval import currency
from hebbflow_agents.sleep import standing
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import InvalidInput, Unavailable
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Derived
from hebbflow_schemas.rows import Mind
from hebbflow_schemas.times import micros_or, utc_offset_of

MOST_CYCLES = 1000
LONGEST_PIN = 2000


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


def pin(call: Call, request: requests.Pin) -> results.StoredMemory:
    """Set a core memory, a standing instruction or the agent's identity. The continuity gate guards this."""
    runtime, owner, arrival = call.runtime, owner_in(request), call.arrival()
    graph = runtime.stores(owner).graph
    source = find(graph, request, [request.memory_id])[0] if request.memory_id else None
    text = source.text if source else request.text or ""
    if len(text) > LONGEST_PIN:
        raise InvalidInput(
            f"a pinned memory has at most {LONGEST_PIN} characters; pin a shorter text instead"
        )
    rows = graph.scan(latest(scope_in(request), request.kind, MOST_STANDING))
    pinned = currency.current(rows, graph.scan(role_play_frames(scope_in(request))))
    if same := [memory for memory in pinned if memory.text == text]:
        return shown(same[0])
    if len(rows) >= MOST_STANDING:
        raise InvalidInput(f"there are already {MOST_STANDING} of kind {request.kind!r}; unpin one first")
    gating.guard(call, request, f"pin:{request.kind}", overwrites=request.kind == "identity" and bool(pinned))
    turns = (
        [] if source is None else [source] if source.kind == "turn" else find(graph, request, source.sources)
    )
    derived = Derived(
        id=derived_id("pin", arrival.place),
        text=text,
        kind=request.kind,
        sources=[turn.id for turn in turns],
        reads={row.ref: row.version for row in (*turns, *([source] if source else []))},
        slot=request.slot or ("identity" if request.kind == "identity" else ""),
        value=fingerprint(text),
        exclusive=True,
        speaker=source.speaker if source else None,
        subject=source.subject if source else "",
        utc_offset=utc_offset_of(request.at),
    )
    at = micros_or(request.at, arrival.received_at)
    runtime.apply(arrival.record(owner, request.agent_id, fingerprint(derived.id), at, derived))
    return shown(find(runtime.stores(owner).graph, request, [derived.id])[0])


def unpin(call: Call, request: requests.OfMemory) -> results.Receipt:
    """Remove a core memory, a standing instruction or an identity. The turn that it came from stays."""
    graph = call.runtime.stores(owner_in(request)).graph
    (memory,) = find(graph, request, [request.memory_id])
    if memory.kind not in ("core", "instruction", "identity"):
        raise InvalidInput(f"{memory.id!r} is not pinned; use forget to remove it")
    mind = requests.Timed(tenant=request.tenant, user_id=request.user_id, agent_id=memory.agent_id)
    gating.guard(call, mind, f"unpin:{memory.kind}", overwrites=memory.kind == "identity")
    rows = graph.scan(latest(memory.scope, memory.kind, MOST_STANDING))
    for earlier in standing.behind(memory, rows, graph.scan(role_play_frames(memory.scope))):
        erasing.forget(call, requests.Forget(**request.model_dump() | {"memory_id": earlier.id}))
    return erasing.forget(call, requests.Forget(**request.model_dump()))


def restore(call: Call, request: requests.OfMemory) -> results.Written:
    """Bring an archived memory back into recall. Sleep does not archive it again."""
    stores = call.runtime.stores(owner_in(request))
    archived = [memory for memory in find(stores.graph, request, [request.memory_id]) if memory.archived]
    verdicts = call.runtime.submit(embedded_records(call.runtime, stores, archived, restores=True))
    return results.Written(recallable=verdicts is not None)
