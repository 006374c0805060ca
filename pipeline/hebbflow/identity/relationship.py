"""Commitments, the autobiography and the relationship."""

from hebbflow import clock
from hebbflow.identity import gate
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import find, latest, owner_in, scope_in, shown
from hebbflow.stores.graph import Graph
from hebbflow_agents.fold.relationship import FORCES, STRANGERS
from hebbflow_agents.identity.commitments import OPEN, commitment_of, rescheduled, resolution_id
from hebbflow_agents.ingest.records import record_of_command, refs_of
from hebbflow_agents.text.models import names_a_model
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import Command
from hebbflow_schemas.names import derived_id, fingerprint
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Derived, Happened
from hebbflow_schemas.rows import MemoryRow, Moment
from hebbflow_schemas.times import micros, micros_or, moment_of, utc_offset_of

MOST_LISTED = 1000
HISTORY = 200


def promise(call: Call, request: requests.Promise) -> results.Commitment:
    """Record a commitment that was not picked up from the conversation. An open one is not made twice."""
    owner, arrival = owner_in(request), call.arrival()
    if names_a_model(request.text):
        raise InvalidInput("a commitment must outlive the model, so its text may not name one")
    cited = find(call.runtime.stores(owner).graph, request, request.evidence)
    at, due_at = micros_or(request.at, arrival.received_at), micros(request.due) if request.due else None
    call.runtime.settle(call.runtime.journal.partition_of(owner))
    for row, made in promises_of(call.runtime.stores(owner).graph, request, at):
        if made.status in OPEN and (row.text, row.due_at) == (request.text, due_at):
            return made
    gate.guard(call, request, "promise")
    derived = Derived(
        id=derived_id("promise", arrival.place),
        text=request.text,
        kind="commitment",
        user_id=request.user_id,
        sources=[memory.id for memory in cited],
        reads={memory.ref: memory.version for memory in cited},
        utc_offset=utc_offset_of(request.at),
        due_at=due_at,
    )
    call.runtime.apply(arrival.record(owner, request.agent_id, fingerprint(derived.id), at, derived))
    return commitment_of(find(call.runtime.stores(owner).graph, request, [derived.id])[0], None, at)


def resolve(call: Call, request: requests.Resolve) -> results.Commitment:
    """Mark a commitment kept, broken or withdrawn. The first two move the relationship."""
    owner, arrival = owner_in(request), call.arrival()
    made, *_ = find(call.runtime.stores(owner).graph, request, [request.commitment_id, *request.evidence])
    if made.kind != "commitment":
        raise InvalidInput(f"{made.id!r} is not a commitment")
    at, fate = micros_or(request.at, arrival.received_at), resolution_id(made.ref)
    if call.runtime.stores(owner).graph.get(Moment, owner + fate) is None:  # a retry spends no approval
        gate.guard(call, request, "resolve")
        forces, evidence = FORCES.get(request.status, {}), refs_of(owner, request.evidence)
        body = Happened(what=request.status, subject=made.ref, forces=forces, evidence=evidence)
        call.runtime.apply(arrival.record(owner, request.agent_id, fate, at, body))
    resolved = commitment_of(made, call.runtime.stores(owner).graph.get(Moment, owner + fate), at)
    if resolved.status != request.status:
        raise InvalidInput(f"{made.id!r} is already {resolved.status}")
    return resolved


def commitments(call: Call, request: requests.Timed) -> results.Commitments:
    """The agent's promises to this user, oldest first."""
    graph = call.runtime.stores(owner_in(request)).graph
    found = promises_of(graph, request, micros_or(request.at, clock.now()))
    return results.Commitments(commitments=[commitment for _, commitment in found])


def promises_of(
    graph: Graph, request: requests.OfMind, now: int
) -> list[tuple[MemoryRow, results.Commitment]]:
    scope = scope_in(request)
    made = [
        row
        for row in graph.scan(latest(scope, "commitment", MOST_LISTED))
        if not (row.played or row.withheld_by)
    ]
    fates = {
        m.subject: m for m in graph.get_many(Moment, [row.owner + resolution_id(row.ref) for row in made])
    }
    dates = graph.scan(under(MemoryRow, "family", f"{scope}fact:")) if any(m.due_at for m in made) else []
    made = [rescheduled(row, dates) for row in reversed(made)]
    return [(row, commitment_of(row, fates.get(row.ref), now)) for row in made]


def autobiography(call: Call, request: requests.OfMind) -> results.MemoryPage:
    """How the relationship began and its turning points, oldest first. Sleep extends it."""
    chapters = call.runtime.stores(owner_in(request)).graph.scan(
        latest(scope_in(request), "chapter", MOST_LISTED)
    )
    return results.MemoryPage(
        memories=[shown(chapter) for chapter in reversed(chapters) if not chapter.withheld_by]
    )


def impact(call: Call, request: requests.Impact) -> results.Relationship:
    """Report an event that moves the relationship. No single one, and no burst, can swing it."""
    find(call.runtime.stores(owner_in(request)).graph, request, request.evidence)
    fields = request.model_dump(exclude={"at", "evidence"})
    command = Command.model_construct(command="impact", timestamp=request.at, **fields)
    call.runtime.apply(record_of_command(command, call.arrival(), request.evidence))
    return relationship(call, request)


def relationship(call: Call, request: requests.OfMind) -> results.Relationship:
    """Five numbers from 0 to 1, and how they came to be."""
    graph = call.runtime.stores(owner_in(request)).graph
    moments = graph.scan(under(Moment, "history", scope_in(request), HISTORY, backwards=True))[::-1]
    history = [results.Shift(**m.after, at=moment_of(m.at), cause=m.what) for m in moments if m.forces]
    return results.Relationship(**(moments[-1].after if moments else STRANGERS), history=history)
