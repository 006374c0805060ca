"""What speaks for or against each candidate. Each signal is named after its weight in `Weights`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from hebbflow_agents.recall import experience
from hebbflow_agents.recall.candidates import Candidate, Pool
from hebbflow_agents.recall.question import mentions, route
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.spreading import Activation
from hebbflow_schemas.rows import Trace

Signal = Mapping[Candidate, float]
Signals = Iterator[tuple[str, Signal]]

LEAST_COVER = 0.3
_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|second|third)\b")


def of_the_match(pool: Pool, candidates: Sequence[Candidate], rules: RecallRules) -> Signals:
    question, layers = pool.question, route(pool.question) if rules.routing else {}
    matching = [c for c in candidates if c.match]
    cosines = [c.cosine for c in matching if c.memory.kind == "turn"]
    runner_up = sorted([pool.background, pool.background, *cosines])[-2]
    reach = max(1 - pool.background, 0.01)
    yield "match", {c: c.match * layers.get(c.memory.layer, 1.0) for c in matching}
    yield "meaning", {c: pool.above_background(c.cosine) for c in matching}
    yield "lead", {c: (c.cosine - runner_up) / reach for c in matching if c.cosine > runner_up}
    yield "names", {c: c.match for c in matching if any(n not in question.speakers for n in c.memory.names)}
    if question.when or question.quantity:
        timed = [c for c in matching if question.when and c.memory.periods]
        counted = [c for c in matching if question.quantity and _NUMBER.search(c.text)]
        yield "answer_type", {c: c.match for c in (*timed, *counted)}
    if question.periods:
        yield "date", {c: c.date_fit for c in candidates}


def of_the_voice(pool: Pool, candidates: Sequence[Candidate]) -> Signals:
    question = pool.question
    yield "personal", {c: c.memory.personal[c.passage] for c in candidates}
    yield "question", {c: 1.0 for c in candidates if c.text.endswith("?")}
    if question.speakers:
        yield "speaker", {c: 1.0 for c in candidates if c.by_subject}
        naming = [c for c in candidates if any(s in c.memory.terms[c.passage] for s in question.speakers)]
        yield "mention", {c: 1.0 for c in naming if mentions(c.text, question)}
    if not question.of_the_assistant:
        # The assistant steps back only as far as the user has something to offer instead.
        users = [c.match for c in candidates if c.memory.kind == "turn" and c.memory.role != "assistant"]
        best = max(users, default=0.0)
        yield "assistant", {c: best for c in candidates if c.memory.role == "assistant"}


def of_the_surroundings(
    pool: Pool, candidates: Sequence[Candidate], previous: Mapping[str, str], active: Collection[str]
) -> Signals:
    held: dict[str | None, frozenset[str]] = defaultdict(frozenset)
    conversations: dict[str, float] = {}
    for c in candidates:
        if c.memory.kind == "turn":
            held[c.memory.ref] |= c.held
            conversations[c.memory.conversation_id] = max(
                conversations.get(c.memory.conversation_id, 0.0), c.match
            )
    windows = {c: c.held for c in candidates}
    for c in candidates:
        if before := previous.get(c.memory.ref):
            windows[c] = c.held | held[before] | held[previous.get(before)]
    cover = {terms: pool.covered(terms) for terms in {*windows.values(), *(c.held for c in candidates)}}
    best_cover = max([LEAST_COVER, *(cover[c.held] for c in candidates)])
    yield "window", {c: cover[terms] / best_cover for c, terms in windows.items() if terms}
    yield "conversation", {c: conversations.get(c.memory.conversation_id, c.match) for c in candidates}
    if active:
        yield "active", {c: c.match for c in candidates if c.memory.ref in active}


def of_the_edges(
    candidates: Sequence[Candidate], activation: Activation, traces: Mapping[str, Trace]
) -> Signals:
    for edge, levels in activation.levels.items():
        reached = [c for c in candidates if c.memory.ref in levels] if levels else []
        if edge == "association":
            reached = [c for c in reached if not experience.only_misleads(traces.get(c.memory.ref))]
        yield edge, {c: levels[c.memory.ref] for c in reached}


def of_past_use(
    pool: Pool,
    candidates: Sequence[Candidate],
    activation: Activation,
    traces: Mapping[str, Trace],
    rules: RecallRules,
) -> Signals:
    traced = {c: traces[c.memory.ref] for c in candidates if c.memory.ref in traces}
    yield "ignored", {c: experience.ignored(trace) for c, trace in traced.items()}
    used = [c for c, trace in traced.items() if trace.used > trace.unhelpful]
    if used and (rules.weights.precedent or rules.weights.taste):
        wording = experience.Wording(candidates)
        yield "precedent", experience.precedent(pool, used, activation.levels["cue"], wording)
        yield "taste", experience.taste(traced, wording)
