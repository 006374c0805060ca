"""Pins: what a person has put in every prompt, and taking it out again."""

from hebbflow.admin import erase
from hebbflow.identity import gate
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import MOST_STANDING, find, latest, owner_in, role_play_frames, scope_in, shown
from hebbflow_agents.ingest.records import derived_id
from hebbflow_agents.recall import supersession
from hebbflow_agents.sleep import standing
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.records import Derived
from hebbflow_schemas.times import micros_or, utc_offset_of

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
    rows = graph.scan(latest(scope_in(request), request.kind, MOST_STANDING))
    pinned = supersession.current(rows, graph.scan(role_play_frames(scope_in(request))))
    if same := [memory for memory in pinned if memory.text == text]:
        return shown(same[0])
    if len(rows) >= MOST_STANDING:
        raise InvalidInput(f"there are already {MOST_STANDING} of kind {request.kind!r}; unpin one first")
    gate.guard(call, request, f"pin:{request.kind}", overwrites=request.kind == "identity" and bool(pinned))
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
    gate.guard(call, mind, f"unpin:{memory.kind}", overwrites=memory.kind == "identity")
    rows = graph.scan(latest(memory.scope, memory.kind, MOST_STANDING))
    for earlier in standing.behind(memory, rows, graph.scan(role_play_frames(memory.scope))):
        erase.forget(call, requests.Forget(**request.model_dump() | {"memory_id": earlier.id}))
    return erase.forget(call, requests.Forget(**request.model_dump()))
