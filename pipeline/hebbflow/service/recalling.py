"""Recall: retrieve, rank, quote, and note what was shown."""

import time

import numpy as np

from hebbflow import metrics
from hebbflow.recent import RecentRecall
from hebbflow.reranker import reranker
from hebbflow.retrieval import Retrieval
from hebbflow.service.calls import Call
from hebbflow.views import fields_of, owner_in
from hebbflow_agents.intake import Arrival, record_of_recall
from hebbflow_agents.retrieval import scoring
from hebbflow_agents.retrieval.candidates import Candidate
from hebbflow_agents.retrieval.context import pack
from hebbflow_agents.retrieval.question import in_context
from hebbflow_agents.retrieval.quoting import quotable
from hebbflow_agents.retrieval.searches import Filters
from hebbflow_schemas.events import RecallEvent
from hebbflow_schemas.records import Vectors
from hebbflow_schemas.requests import Recall
from hebbflow_schemas.results import Hit, Recollection, Step
from hebbflow_schemas.times import micros, micros_or, utc_offset_of


def recall(call: Call, request: Recall) -> Recollection:
    """Answer a question with the right history, within a token budget."""
    return recollect(call, request)[0]


def recollect(call: Call, request: Recall) -> tuple[Recollection, list[Candidate]]:
    runtime, arrival, settings = call.runtime, call.arrival("recall"), call.runtime.settings
    text = in_context(request.question, request.recent)
    own = _retrieval(call, request, arrival)
    shares = [
        s
        for s in settings.recall.share
        if s.target in ("*", request.agent_id) and s.source != request.agent_id
    ]
    others = [
        (_retrieval(call, request.model_copy(update={"agent_id": s.source}), arrival), s) for s in shares
    ]

    with metrics.STAGE_SECONDS.labels("retrieve").time():
        ranked, standing = own.run(text), list(own.standing)
        for other, share in others:
            other.shares = share.layers
            ranked = scoring.ranked(
                [*ranked, *(c for c in other.run(text) if c.memory.layer in share.layers)]
            )
            standing += [c for c in other.standing if c.memory.layer in share.layers]
    if excluded := set(request.exclude):
        ranked, standing = (
            [c for c in found if c.memory.id not in excluded and excluded.isdisjoint(c.memory.sources)]
            for found in (ranked, standing)
        )
    if settings.reranker and ranked and not own.late():
        top = ranked[: settings.recall.rerank]
        scores = reranker(settings.reranker, settings.threads).score(text, [c.text for c in top])
        ranked = scoring.reranked(ranked, scores, settings.recall)
    chosen, context = pack(
        ranked, standing, request.limit, request.max_tokens, runtime.count_tokens, settings.recall
    )

    by_agent = {retrieval.filters.agent_id: retrieval for retrieval in (own, *(other for other, _ in others))}
    hits = [_hit(candidate, by_agent[candidate.memory.agent_id], request) for candidate in chosen]
    tokens = runtime.count_tokens(context) if context else 0
    result = Recollection(
        recall_id=arrival.place, context=context, hits=hits, tokens=tokens, degraded=own.degraded
    )
    metrics.RECALLS.labels("degraded" if own.degraded else "hit" if hits else "miss").inc()
    metrics.CONTEXT_TOKENS.observe(tokens)
    if request.learn and not own.degraded:
        _learn(
            call,
            request,
            arrival,
            own,
            [hit for hit in hits if hit.agent_id == request.agent_id and hit.turn_id],
        )
    return result, chosen


def _retrieval(call: Call, request: Recall, arrival: Arrival) -> Retrieval:
    runtime, owner = call.runtime, owner_in(request)
    stores, ends = runtime.stores(owner), [micros(end) for end in (request.as_of, request.until) if end]
    filters = Filters(
        agent_id=request.agent_id,
        conversation_id=request.conversation_id,
        role=request.role,
        since=micros(request.since) if request.since else None,
        until=min(ends, default=None),
        metadata=request.metadata,
    )
    clock = request.at or request.as_of
    return Retrieval(
        stores=stores,
        embedder=runtime.generations.embedder(stores.rules.embedder),
        owner=owner,
        filters=filters,
        rules=runtime.settings.recall,
        now=micros_or(clock, arrival.received_at),
        utc_offset=utc_offset_of(clock),
        in_conversation=request.in_conversation,
        deadline=None if request.deadline_ms is None else time.monotonic() + request.deadline_ms / 1000,
    )


def _hit(candidate: Candidate, retrieval: Retrieval, request: Recall) -> Hit:
    memory, fields = candidate.memory, fields_of(candidate.memory)
    fields |= {
        "text": quotable(candidate.text),
        "score": round(candidate.score, 4),
        "via": sorted(candidate.via),
    }
    if memory.agent_id != request.agent_id:
        fields["layer"] = "cross-context"
    if request.explain:
        known, path = retrieval.memories, retrieval.activation.path_to(memory.ref)
        fields["parts"] = {name: round(part, 4) for name, part in candidate.parts.items()}
        fields["path"] = [Step(edge=edge, source=known[ref].id) for edge, ref in path if ref in known]
    return Hit(**fields, superseded=candidate.superseded)


def _learn(call: Call, request: Recall, arrival: Arrival, retrieval: Retrieval, hits: list[Hit]) -> None:
    if not hits:
        return
    fields = request.model_dump(include={"tenant", "user_id", "agent_id"})
    shown = {hit.id: hit.via for hit in hits}
    event = RecallEvent.model_construct(
        **fields, recall_id=arrival.place, shown=list(shown), timestamp=request.at
    )
    call.runtime.defer(record_of_recall(event, arrival))
    embedder, vector = retrieval.stores.rules.embedder, retrieval.vector
    question = Vectors(embedder=embedder, data=np.array(vector, "<f2").tobytes()) if vector else None
    call.runtime.recent.keep(retrieval.owner, arrival.place, RecentRecall(question, shown))
    metrics.HITS.labels("shown").inc(len(hits))
