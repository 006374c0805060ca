"""Pins: what a person has put in every prompt, and taking it out again."""

from hebbflow.admin import erase
from hebbflow.identity import gate
from hebbflow.ingest.preparing import prepared
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import find, holding, owner_in, scope_in, shown
from hebbflow_agents.fold.succession import behind
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.names import REF_WIDTH, derived_id, fingerprint
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Derived
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import micros_or, utc_offset_of
from hebbflow_schemas.upcasting import subject_of_slot

LONGEST_PIN = 2000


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
    pinned = [memory for memory in graph.scan(holding(scope_in(request), request.kind)) if memory.pinned]
    if same := [memory for memory in pinned if memory.text == text]:
        return shown(same[0])
    gate.guard(call, request, f"pin:{request.kind}", overwrites=request.kind == "identity" and bool(pinned))
    turns = (
        [] if source is None else [source] if source.kind == "turn" else find(graph, request, source.sources)
    )
    derived = Derived(
        id=derived_id("pin", arrival.place),
        text=text,
        kind=request.kind,
        sources=[turn.id for turn in turns],
        reads={row.ref: row.version for row in (*turns, *([source] if source and source.events else []))},
        user_id=request.user_id,
        pinned=True,
        subject=subject_of_slot(request.slot) if request.slot else "",
        slot=request.slot or ("identity" if request.kind == "identity" else ""),
        value=fingerprint(text),
        exclusive=True,
        speaker=source.speaker if source else None,
        whose=source.whose if source else "",
        utc_offset=utc_offset_of(request.at),
    )
    at = micros_or(request.at, arrival.received_at)
    runtime.apply(
        *prepared(runtime, [arrival.record(owner, request.agent_id, fingerprint(derived.id), at, derived)])
    )
    return shown(find(runtime.stores(owner).graph, request, [derived.id])[0])


def unpin(call: Call, request: requests.OfMemory) -> results.Receipt:
    """Remove a core memory, a standing instruction or an identity. The turn that it came from stays."""
    graph = call.runtime.stores(owner_in(request)).graph
    (memory,) = find(graph, request, [request.memory_id])
    if memory.kind not in ("core", "instruction", "identity"):
        raise InvalidInput(f"{memory.id!r} is not pinned; use forget to remove it")
    mind = requests.Timed(tenant=request.tenant, user_id=request.user_id, agent_id=memory.agent_id)
    gate.guard(call, mind, f"unpin:{memory.kind}", overwrites=memory.kind == "identity")
    family = graph.scan(under(MemoryRow, "family", (memory.family or "")[:-REF_WIDTH]))
    ids = [each.id for each in (*behind(memory, family), memory)]
    whose = request.model_dump(exclude={"memory_id"})
    return erase.forget(call, requests.Forget.model_construct(**whose, memory_ids=ids))
