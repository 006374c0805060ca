"""A score is a sum of named parts, so every hit can be explained: the ranker's, then what use has taught."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import attrgetter

import numpy as np

from hebbflow_agents.reader.network import Weights
from hebbflow_agents.recall import experience, ranker
from hebbflow_agents.recall.candidates import Candidate, Pool
from hebbflow_agents.recall.features import Features
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.spreading import Activation
from hebbflow_schemas.rows import Trace

CUED = 0.5
"""A question this close to one that was answered before has an answer."""
SAME_QUESTION = 0.9
_CODE = re.compile(r"[a-z]+\d\w*")
"""Such as E4021. Embedders cannot tell one from another."""
PATHS = {name: name for name in ("sequence", "entity", "association", "cue")}
PATHS |= {"reply": "sequence", "distilled": "reflection"}
"""The edges that are a way of finding a memory, and what `via` calls each."""


def by_the_ranker(
    candidates: Sequence[Candidate], features: Features, fitted: Weights, rules: RecallRules
) -> float:
    """Give each candidate the ranker's score. Returns the chance that any of them bears on the question."""
    signals = list(dict.fromkeys(features.signals))
    scales = np.array([rules.weights.scale(signal) for signal in features.signals], np.float32)
    judgement = ranker.judge(fitted, features._replace(rows=features.rows * scales))
    parts = judgement.parts @ np.equal.outer(features.signals, signals).astype(np.float32)
    for candidate, own, base in zip(candidates, parts.tolist(), judgement.base.tolist(), strict=True):
        candidate.parts = {"base": base} | {
            signal: part for signal, part in zip(signals, own, strict=True) if part
        }
        candidate.score = base + sum(own)
    return judgement.answered


def by_use(
    pool: Pool,
    activation: Activation,
    traces: Mapping[str, Trace],
    active: Collection[str],
    rules: RecallRules,
) -> list[Candidate]:
    """Add exact codes, and what is learned of this one user. Returns every candidate, best first."""
    candidates, weights = list(pool.candidates.values()), vars(rules.weights)
    for name, signal in _unfitted(pool, candidates, activation, traces, active):
        for candidate, value in signal.items():
            if weights[name] * value:
                adjust(candidate, name, weights[name] * value)
    for edge, levels in activation.levels.items():
        for candidate in candidates if levels and weights[edge] else ():
            if candidate.memory.ref in levels and (edge != "association" or edge in candidate.parts):
                candidate.via.add(PATHS[edge])
    if traces:
        _protect_the_leader(candidates)
    return ranked([candidate for candidate in candidates if candidate.via])


def ranked(candidates: Collection[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=attrgetter("order"))


def is_answered(
    best_first: Sequence[Candidate], chance: float, activation: Activation, rules: RecallRules
) -> bool:
    """Scores are relative to the best match, so even a question on a new subject has a leader."""
    cued = any(level > CUED for level in activation.levels["cue"].values())
    asked_for = any(candidate.via & {"latest", "picked"} for candidate in best_first)
    return bool(best_first) and (chance >= rules.least_answered or cued or asked_for)


def with_confidence(best_first: Sequence[Candidate], chance: float, fitted: Weights) -> None:
    totals = np.array([candidate.score for candidate in best_first])
    for candidate, confidence in zip(
        best_first, ranker.confidences(fitted, totals, chance).tolist(), strict=True
    ):
        candidate.confidence = confidence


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


def _unfitted(
    pool: Pool,
    candidates: Sequence[Candidate],
    activation: Activation,
    traces: Mapping[str, Trace],
    active: Collection[str],
) -> Iterator[tuple[str, Mapping[Candidate, float]]]:
    for edge in ("association", "cue", "distilled"):
        levels = activation.levels[edge]
        reached = [c for c in candidates if c.memory.ref in levels] if levels else []
        if edge == "association":
            reached = [c for c in reached if not experience.only_misleads(traces.get(c.memory.ref))]
        yield edge, {c: levels[c.memory.ref] for c in reached}
    numbers = () if pool.question.periods else filter(str.isdigit, pool.rarity)
    codes = {*filter(_CODE.fullmatch, pool.rarity), *numbers}
    yield "code", {c: 1.0 for c in candidates if not codes.isdisjoint(c.held)}
    cues = activation.levels["cue"]
    yield "repeat", {c: 1.0 for c in candidates if cues.get(c.memory.ref, 0) >= SAME_QUESTION}
    yield "active", {c: c.match for c in candidates if c.memory.ref in active}
    traced = {c: traces[c.memory.ref] for c in candidates if c.memory.ref in traces}
    yield "ignored", {c: experience.ignored(trace) for c, trace in traced.items()}
    if used := [c for c, trace in traced.items() if trace.used > trace.unhelpful]:
        wording = experience.Wording(candidates)
        yield "precedent", experience.precedent(pool, used, activation.levels["cue"], wording)
        yield "taste", experience.taste(traced, wording)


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
