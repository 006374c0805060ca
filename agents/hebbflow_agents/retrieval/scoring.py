"""A score is a sum of named signals, so every hit can be explained."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from math import log1p

from hebbflow_agents.retrieval.candidates import Candidate, Pool
from hebbflow_agents.retrieval.question import route
from hebbflow_agents.retrieval.rules import RecallRules
from hebbflow_agents.retrieval.spreading import Activation
from hebbflow_schemas.rows import Trace

LEARNED = ("association", "cue")
_SPREAD = {"reply": "sequence", "sequence": "sequence", "entity": "entity", "association": "association"}
_SPREAD |= {"cue": "cue", "distilled": "reflection"}
_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|second|third)\b")


def score(
    pool: Pool,
    activation: Activation,
    traces: Mapping[str, Trace],
    active: Collection[str],
    rules: RecallRules,
) -> list[Candidate]:
    """Every candidate, best first."""
    question, candidates = pool.question, list(pool.candidates.values())
    weights, layers = vars(rules.weights), route(question) if rules.routing else {}
    held: dict[str | None, frozenset[str]] = defaultdict(frozenset)
    conversations: dict[str, float] = defaultdict(float)
    best_of_users = 0.0
    for c in candidates:
        if c.memory.kind == "turn":
            held[c.memory.ref] |= c.held
            conversations[c.memory.conversation_id] = max(conversations[c.memory.conversation_id], c.match)
            best_of_users = best_of_users if c.memory.role == "assistant" else max(best_of_users, c.match)
    cosines = [c.cosine for c in candidates if c.memory.kind == "turn"]
    runner_up = sorted([pool.background, pool.background, *cosines])[-2]
    total = sum(pool.rarity.values()) or 1.0

    def covered(terms: Collection[str]) -> float:
        return (
            sum([rarity for term, rarity in pool.rarity.items() if term in terms]) / total if terms else 0.0
        )

    best_cover = max([0.3, *(covered(c.held) for c in candidates)])
    spread = [(edge, levels) for edge, levels in activation.levels.items() if levels]
    for c in candidates:
        memory, before = c.memory, activation.previous.get(c.memory.ref)
        answers = (question.when and memory.periods) or (question.quantity and _NUMBER.search(c.text))
        signals = {
            "match": c.match * layers.get(memory.layer, 1.0),
            "meaning": pool.above_background(c.cosine),
            "lead": max(c.cosine - runner_up, 0.0) / max(1 - pool.background, 0.01),
            "window": covered(c.held | held[before] | held[activation.previous.get(before or "")])
            / best_cover,
            "conversation": conversations.get(memory.conversation_id, c.match),
            "speaker": c.by_subject,
            "assistant": best_of_users * (memory.role == "assistant" and not question.of_the_assistant),
            "date": c.date_fit,
            "answer_type": c.match * bool(answers),
            "names": c.match * any(name not in question.speakers for name in memory.names),
            "personal": memory.personal[c.passage],
            "question": c.text.endswith("?"),
            "active": c.match * (memory.ref in active),
        }
        if trace := traces.get(memory.ref):
            signals["ignored"] = _ignored(trace)
        for edge, levels in spread:
            if memory.ref in levels and weights[edge]:
                signals[edge] = levels[memory.ref]
                c.via.add(_SPREAD[edge])
        c.parts = {name: part for name, value in signals.items() if value and (part := weights[name] * value)}
        c.score = sum(c.parts.values())
    _protect_the_leader(candidates)
    return ranked(candidates)


def ranked(candidates: Collection[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.order)


def reranked(best_first: Sequence[Candidate], scores: Sequence[float], rules: RecallRules) -> list[Candidate]:
    """Add a cross-encoder's scores to the leading hits, counted from the lowest so that none falls behind."""
    for candidate, value in zip(best_first, scores, strict=False):
        if not candidate.superseded:
            adjust(candidate, "rerank", rules.rerank_weight * (value - min(scores)))
    return ranked(best_first)


def adjust(candidate: Candidate, part: str, by: float) -> None:
    candidate.parts[part] = candidate.parts.get(part, 0.0) + by
    candidate.score += by


def _ignored(trace: Trace) -> float:
    return (
        min(log1p(trace.passed_over + 4 * trace.unhelpful), 2.0)
        + 0.5 * trace.demotions
        + min(trace.unhelpful, 4)
    )


def _protect_the_leader(candidates: Collection[Candidate]) -> None:
    """Habit never lifts a passage over the best direct hit, if that one has more of the question's terms."""
    lift = {c: sum([c.parts.get(name, 0.0) for name in LEARNED]) for c in candidates}
    if not any(lift.values()):
        return
    leader = max(ranked(candidates), key=lambda c: c.score - lift[c])
    for c in candidates:
        room = 0.95 * (leader.score - (c.score - lift[c]))
        if lift[c] > room and c.held < leader.held:
            for name in c.parts.keys() & LEARNED:
                adjust(c, name, c.parts[name] * (room / lift[c] - 1))
