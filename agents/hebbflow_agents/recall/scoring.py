"""A score is a sum of named parts, so every hit can be explained: the ranker's, then what use has taught."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache

import numpy as np

from hebbflow_agents.reader.network import Array, Weights
from hebbflow_agents.recall import experience, ranker, searches
from hebbflow_agents.recall.candidates import LEARNED, Candidate, ranked
from hebbflow_agents.recall.features import Features
from hebbflow_agents.recall.pool import Pool, highest
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.rules import Weights as SignalWeights
from hebbflow_agents.recall.spreading import Activation
from hebbflow_agents.recall.surroundings import Surroundings

CUED = 0.5
"""A question this close to one that was answered before has an answer."""
UNRELATED = 0.2
"""With no word, name or day in common and no cosine above this, an answer has at most this chance."""
_CODE = re.compile(r"[a-z]+\d\w*")
"""Such as E4021. Embedders cannot tell one from another, and no labelled set asks for one."""
PATHS = {name: name for name in ("sequence", "entity", "association", "cue", "subject")}
PATHS |= {"reply": "sequence", "distilled": "reflection"}
"""The edges that are a way of finding a memory, and what `via` calls each."""
_WAYS = {way: 1 << n for n, way in enumerate({*PATHS.values(), *searches.PATHS.values(), "fact"})}


class Scores:
    """Of every passage in a pool."""

    def __init__(
        self,
        pool: Pool,
        features: Features,
        activation: Activation,
        rows: Surroundings,
        fitted: Weights,
        rules: RecallRules,
    ) -> None:
        self._pool, self._activation, self._fitted = pool, activation, fitted
        self._weights = weights = vars(rules.weights)
        self._features = features._replace(rows=features.rows * _scales(rules.weights, features.signals))
        self.chance = ranker.chance_of_an_answer(fitted, features.context)
        """That any of them bears on the question."""
        if (
            not (pool.rarity or pool.mentions.any() or pool.date_fit.any())
            and highest(pool.cosine) < UNRELATED
        ):
            self.chance = min(self.chance, UNRELATED)
        self.answer = self.chance >= rules.least_answered or highest(activation.of("cue")) > CUED
        """Whether any does. Scores are relative, so even a question on a new subject has a leader."""
        unlearned = ranker.scores(fitted, self._features.rows, features.context)
        self._parts = {
            name: weights[name] * signal
            for name, signal in _unfitted(pool, activation, rows, unlearned)
            if weights[name] and signal.any()
        }
        self._totals = unlearned + sum(self._parts.values())
        self._protect_the_leader()

    def best(self, most: int, also: Collection[str], *, explain: bool) -> list[Candidate]:
        """The best passages, best first, with those of the memories `also`, however far behind they are."""
        pool, totals, ways = self._pool, self._totals.round(5), self._ways(also)
        order = (-totals).argsort(kind="stable")
        taken = (np.arange(pool.size) < most) | (ways[order] & _WAYS["fact"] > 0)
        places = order[taken & (ways[order] > 0)]
        confidences = ranker.confidences(self._fitted, self._totals, self.chance)[places].tolist()
        passages, via = pool.table.passages[pool.rows[places]].tolist(), map(_named, ways[places].tolist())
        candidates = list(map(Candidate, passages, totals[places].tolist(), confidences, via))
        for name, part in self._parts.items():
            for candidate, value in zip(candidates, part[places].tolist(), strict=True):
                if value:
                    candidate.parts[name] = value
        for candidate, place in zip(candidates, places, strict=True) if explain else ():
            candidate.parts = ranker.parts_of(self._fitted, self._features, place) | candidate.parts
        return candidates

    def _ways(self, current: Collection[str]) -> Array:
        """How each passage was found, as bits."""
        pool = self._pool
        ways = np.zeros(len(pool.table.memory), np.intp)
        for search, path in searches.PATHS.items():
            if len(rows := pool.found.of[search].points):
                ways[rows] |= _WAYS[path]
        ways = ways[pool.rows]
        for edge, levels in self._activation.levels.items():
            if self._weights[edge]:
                counted = self._parts.get(edge, 0) if edge == "association" else levels
                ways[counted > 0] |= _WAYS[PATHS[edge]]
        if current:
            ways[pool.of_each(dict.fromkeys(current, 1.0)) > 0] |= _WAYS["fact"]
        return ways

    def _protect_the_leader(self) -> None:
        """Habit never lifts a passage over the best direct hit, unless it has that one's question terms."""
        if habits := [part for name, part in self._parts.items() if name in LEARNED]:
            lift, held = np.sum(habits, axis=0), self._pool.held
            direct = self._totals - lift
            leader = direct.round(5).argmax()
            room = 0.95 * (self._totals[leader] - direct)
            lacks_a_term = ~held[held[:, leader]].all(axis=0)
            self._parts["restraint"] = np.minimum(room - lift, 0) * lacks_a_term
            self._totals = self._totals + self._parts["restraint"]


@cache
def _named(ways: int) -> frozenset[str]:
    return frozenset(way for way, bit in _WAYS.items() if ways & bit)


def reranked(best_first: list[Candidate], scores: Sequence[float], rules: RecallRules) -> list[Candidate]:
    """Add a cross-encoder's scores to the leading hits, counted from the lowest so that none falls behind.

    It knows nothing of time, so a hit that was put first for being current stays first.
    """
    lowest = min(scores, default=0.0)
    for candidate, value in zip(best_first, scores, strict=False):
        if not candidate.superseded:
            gain = (max(scores) if "currency" in candidate.parts else value) - lowest
            candidate.adjust("rerank", rules.rerank_weight * gain)
    return ranked(best_first)


@lru_cache(maxsize=16)
def _scales(weights: SignalWeights, signals: tuple[str, ...]) -> Array:
    return np.array([weights.scale(signal) for signal in signals], np.float32)


def _unfitted(
    pool: Pool, activation: Activation, rows: Surroundings, unlearned: Array
) -> Iterator[tuple[str, Array]]:
    """Exact codes, and what is learned of this one user."""
    codes = [bool(_CODE.fullmatch(t)) or (t.isdigit() and not pool.question.periods) for t in pool.rarity]
    if any(codes):
        yield "code", np.logical_or.reduce(pool.held[codes])
    if rows.active:
        yield "active", pool.match * pool.of_each(dict.fromkeys(rows.active, 1.0))
    yield from experience.signals_of(pool, activation, rows.traces, unlearned)
