"""Recall: retrieve, rank, quote, and note what was shown."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from hebbflow.ingest.recall_ids import Recollected, recall_id, sketch
from hebbflow.models.reranker import reranker
from hebbflow.precedence import going_first
from hebbflow.recall.retrieval import Retrieval
from hebbflow.recall.sources import source_for
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import fields_of, owner_in
from hebbflow.telemetry import metrics
from hebbflow_agents.fold.snapshots import OWN_RECALLS
from hebbflow_agents.ingest.records import Arrival, record_of_recall
from hebbflow_agents.recall import candidates, scoring
from hebbflow_agents.recall.candidates import Candidate
from hebbflow_agents.recall.context import most_that_fit, pack
from hebbflow_agents.recall.filters import Filters
from hebbflow_agents.recall.question import Message, in_context
from hebbflow_schemas.events import RecallEvent
from hebbflow_schemas.requests import Recall
from hebbflow_schemas.results import Hit, Recollection, Step
from hebbflow_schemas.times import micros, micros_or, utc_offset_of

EVERY_LAYER = ("episodic", "semantic", "procedural", "core")


def recall(call: Call, request: Recall) -> Recollection:
    """Answer a question with the right history, within a token budget."""
    return recollect(call, request)[0]


@going_first()
def recollect(call: Call, request: Recall) -> tuple[Recollection, list[Candidate]]:
    runtime, arrival, settings = call.runtime, call.arrival(OWN_RECALLS), call.runtime.settings
    message, retrievals = in_context(request.question, request.recent), _retrievals(call, request, arrival)
    own = retrievals[request.agent_id]
    with metrics.STAGE_SECONDS.labels("retrieve").time():
        ranked, standing = _candidates(message, request, retrievals)
    if settings.reranker and ranked and not own.late():
        passages = [candidate.text for candidate in ranked[: settings.recall.rerank]]
        scores = reranker(settings.reranker, settings.threads).score(message.text, passages)
        ranked = scoring.reranked(ranked, scores, settings.recall)
    count = runtime.count_tokens
    chosen, context = pack(ranked, standing, request.limit, request.max_tokens, count, settings.recall)

    degraded = list(dict.fromkeys(lack for each in retrievals.values() for lack in each.degraded))
    learns = request.learn and not degraded
    if runtime.journal.partition_of(owner_in(request)) in runtime.behind:
        degraded.append("behind")  # what is stored was searched in full, so it may still learn
    result = Recollection(
        recall_id=_learn(call, request, arrival, own, chosen) if learns else arrival.place,
        answered=any(each.answered for each in retrievals.values()),
        context=context,
        hits=[_hit(candidate, retrievals[candidate.memory.agent_id], request) for candidate in chosen],
        tokens=count(context) if context else 0,
        degraded=degraded,
    )
    metrics.RECALLS.labels("degraded" if result.degraded else "hit" if chosen else "miss").inc()
    metrics.CONTEXT_TOKENS.observe(result.tokens)
    return result, chosen


def _retrievals(call: Call, request: Recall, arrival: Arrival) -> dict[str, Retrieval]:
    """The asking agent's own, and one for each agent that shares layers with it."""
    shared: dict[str, list[str]] = {}
    for share in call.runtime.settings.recall.share:
        if share.target in ("*", request.agent_id) and share.source != request.agent_id:
            shared.setdefault(share.source, []).extend(share.layers)
    own = {request.agent_id: _retrieval(call, request, arrival, request.agent_id, EVERY_LAYER)}
    return own | {agent: _retrieval(call, request, arrival, agent, shared[agent]) for agent in shared}


def _candidates(
    message: Message, request: Recall, retrievals: Mapping[str, Retrieval]
) -> tuple[list[Candidate], list[Candidate]]:
    """Those that bear on the question, best first, and those that hold whatever the question."""
    excluded = set(request.exclude)
    most = partial(most_that_fit, request.limit, request.max_tokens, len(excluded))

    def wanted(found: list[Candidate], layers: Sequence[str]) -> list[Candidate]:
        found = found if layers is EVERY_LAYER else [c for c in found if c.memory.layer in layers]
        return (
            [c for c in found if excluded.isdisjoint((c.memory.id, *c.memory.sources))] if excluded else found
        )

    ranked = [c for each in retrievals.values() for c in wanted(each.run(message, most), each.shares)]
    standing = [c for each in retrievals.values() for c in wanted(each.standing, each.shares)]
    return candidates.ranked(ranked) if len(retrievals) > 1 else ranked, standing


def _retrieval(
    call: Call, request: Recall, arrival: Arrival, agent_id: str, layers: Sequence[str]
) -> Retrieval:
    runtime, owner = call.runtime, owner_in(request)
    stores, ends = runtime.stores(owner), [micros(end) for end in (request.as_of, request.until) if end]
    filters = Filters(
        agent_id=agent_id,
        conversation_id=request.conversation_id,
        role=request.role,
        since=micros(request.since) if request.since else None,
        until=min(ends, default=None),
        metadata=request.metadata,
        excluded=len(request.exclude),
    )
    clock = request.at or request.as_of
    return Retrieval(
        stores=stores,
        owner=owner,
        source=source_for(runtime, stores, owner, filters),
        explain=request.explain,
        models=runtime.models,
        shares=layers,
        rules=runtime.settings.recall,
        now=micros_or(clock, arrival.received_at),
        utc_offset=utc_offset_of(clock),
        in_conversation=request.in_conversation,
        deadline=None if request.deadline_ms is None else time.monotonic() + request.deadline_ms / 1000,
    )


def _hit(candidate: Candidate, retrieval: Retrieval, request: Recall) -> Hit:
    memory, fields = candidate.memory, fields_of(candidate.memory)
    fields |= {
        "text": candidate.passage.quotation,
        "score": round(candidate.score, 4),
        "confidence": round(candidate.confidence, 3),
        "via": sorted(candidate.via),
        "parts": {},  # pydantic would make a deep copy of each default
        "path": [],
    }
    if memory.agent_id != request.agent_id:
        fields["layer"] = "cross-context"
    if request.explain:
        known, activation = retrieval.memories, retrieval.activation
        path = activation.path_to(memory.ref) if activation else []
        fields["parts"] = {name: round(part, 4) for name, part in candidate.parts.items()}
        fields["path"] = [Step(edge=edge, source=known[ref].id) for edge, ref in path if ref in known]
    return Hit(**fields, superseded=candidate.superseded)


def _learn(call: Call, request: Recall, arrival: Arrival, retrieval: Retrieval, hits: list[Candidate]) -> str:
    """Journal what was shown, without waiting. Returns the recall's id."""
    shown = [hit for hit in hits if hit.memory.agent_id == request.agent_id and hit.memory.kind == "turn"]
    runtime, owner, embedder = call.runtime, retrieval.owner, retrieval.stores.rules.embedder
    recollected = Recollected(
        at=arrival.received_at,
        generation=next(
            (g.number for g in reversed(runtime.catalog.generations) if g.embedder == embedder), 0
        ),
        shown=[hit.memory.ref for hit in shown],
        associated=[
            h.memory.ref for h in shown if "association" in h.via and not h.via & {"meaning", "keyword"}
        ],
        question=b"" if retrieval.vector is None else sketch(retrieval.vector),
    )
    identifier = recall_id(runtime.journal.keyring, owner, recollected)
    if len(identifier) > runtime.settings.limits.id_characters:
        identifier = arrival.place
    if shown:
        fields = request.model_dump(include={"tenant", "user_id", "agent_id"})
        ids = [hit.memory.id for hit in shown]
        event = RecallEvent.model_construct(**fields, recall_id=identifier, shown=ids, timestamp=request.at)
        runtime.defer(record_of_recall(event, arrival))
        metrics.HITS.labels("shown").inc(len(shown))
    return identifier
