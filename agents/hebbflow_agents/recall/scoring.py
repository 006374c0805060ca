"""A score is a sum of named signals, so every hit can be explained."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import attrgetter

from hebbflow_agents.recall import signals
from hebbflow_agents.recall.candidates import Candidate, Pool
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.spreading import Activation
from hebbflow_schemas.rows import Trace

CUED = 0.5
"""A question this close to one that was answered before is no guess."""
PATHS = {name: name for name in ("sequence", "entity", "association", "cue")}
PATHS |= {"reply": "sequence", "distilled": "reflection"}
"""The signals that are a way of finding a memory, and what `via` calls each."""


def score(
    pool: Pool,
    activation: Activation,
    traces: Mapping[str, Trace],
    active: Collection[str],
    rules: RecallRules,
) -> list[Candidate]:
    """Every candidate, best first."""
    candidates, weights = list(pool.candidates.values()), vars(rules.weights)
    for name, signal in chain(
        signals.of_the_match(pool, candidates, rules),
        signals.of_the_voice(pool, candidates),
        signals.of_the_surroundings(pool, candidates, activation.previous, active),
        signals.of_the_edges(candidates, activation, traces),
        signals.of_past_use(pool, candidates, activation, traces, rules),
    ):
        weight, path = weights[name], PATHS.get(name)
        for candidate, value in signal.items():
            if part := weight * value:
                candidate.parts[name] = part
                candidate.score += part
                if path:
                    candidate.via.add(path)
    if traces:
        _protect_the_leader(candidates)
    return ranked(candidates)


def ranked(candidates: Collection[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=attrgetter("order"))


def relevant(pool: Pool, best_first: Sequence[Candidate], rules: RecallRules) -> list[Candidate]:
    """Scores are relative to the best match, so even a question on a new subject has a leader.

    If it is about no one here and nothing matches on its own merits, only a few guesses are kept.
    """
    found = [candidate for candidate in best_first if candidate.via]
    asked, least = len(pool.question.terms), rules.least_meaning
    codes = {term for term in pool.question.terms if not (term.isalpha() or term.isdigit())}  # such as "k50"

    def convincing(c: Candidate) -> bool:
        by_words = len(c.held) >= 2 or 2 * len(c.held) >= asked > 0 or not codes.isdisjoint(c.held)
        return by_words or pool.above_background(c.cosine) >= least or c.date_fit >= 0.5 or "fact" in c.via

    cued = any(c.parts.get("cue", 0.0) > CUED * rules.weights.cue for c in found)
    return found if pool.question.personal or cued or any(map(convincing, found)) else found[: rules.guesses]


def reranked(best_first: Sequence[Candidate], scores: Sequence[float], rules: RecallRules) -> list[Candidate]:
    """Add a cross-encoder's scores to the leading hits, counted from the lowest so that none falls behind.

    It knows nothing of time, so a hit that was put first for being current stays first.
    """
    lowest = min(scores, default=0.0)
    for candidate, value in zip(best_first, scores, strict=False):
        if not candidate.superseded:
            gain = (max(scores) if "currency" in candidate.parts else value) - lowest
            adjust(candidate, "rerank", rules.rerank_weight * gain)
    return ranked(best_first)


def adjust(candidate: Candidate, part: str, by: float) -> None:
    candidate.parts[part] = candidate.parts.get(part, 0.0) + by
    candidate.score += by


def _protect_the_leader(candidates: Collection[Candidate]) -> None:
    """Habit never lifts a passage over the best direct hit, unless it has that one's question terms."""
    lift = {c: c.habit for c in candidates}
    if not any(lift.values()):
        return
    leader = min(candidates, key=lambda c: (round(lift[c] - c.score, 5), c.order))
    for c in candidates:
        room = 0.95 * (leader.score - (c.score - lift[c]))
        if lift[c] > room and not c.held >= leader.held:
            adjust(c, "restraint", room - lift[c])
