"""What past feedback says of a question's candidates, including those that were never recalled before."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import log, log1p, sqrt

from hebbflow_agents.recall.candidates import Candidate, Pool
from hebbflow_agents.recall.spreading import Activation
from hebbflow_schemas.rows import Trace

PRECEDENTS = 5
LEAST_USED, LEAST_UNUSED = 10, 30
"""Feedback on fewer memories than this counts for less."""


def has_any(activation: Activation, traces: Mapping[str, Trace]) -> bool:
    taught = activation.levels["cue"] or activation.levels["association"]
    return bool(taught) or any(trace.used or trace.unhelpful for trace in traces.values())


def ignored(trace: Trace) -> float:
    """To be passed over says little of a memory that has been used for other questions."""
    passed_over = 0.0 if trace.used else min(log1p(trace.passed_over), 2.0) / 2
    return passed_over + 0.5 * trace.demotions + min(2 * log1p(2 * trace.unhelpful), 6.0)


def only_misleads(trace: Trace | None) -> bool:
    """The edge from a passed-over memory to the one that was used instead is never followed backwards."""
    return trace is not None and bool(trace.passed_over) and not trace.used


class Wording:
    """Each candidate as a unit vector of its terms, weighed by their rarity among the candidates."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        words = {c: dict.fromkeys(c.memory.terms[c.passage].split()) for c in candidates}
        counts = Counter([term for terms in words.values() for term in terms])
        self._squares = squares = {term: log(1 + len(words) / n) ** 2 for term, n in counts.items()}
        self._words = {c: terms for c, terms in words.items() if terms}
        self._lengths = {c: sqrt(sum([squares[t] for t in terms])) for c, terms in self._words.items()}

    def likeness(self, to: Mapping[Candidate, float]) -> dict[Candidate, float]:
        """Each candidate's cosines with these ones, summed by their weights."""
        blend: dict[str, float] = defaultdict(float)
        for candidate, weight in to.items():
            for term in self._words.get(candidate, ()):
                blend[term] += weight * self._squares[term] / self._lengths[candidate]
        return {
            c: sum([blend[term] for term in terms if term in blend]) / self._lengths[c]
            for c, terms in self._words.items()
        }


def precedent(
    pool: Pool, used: Sequence[Candidate], cued: Mapping[str, float], wording: Wording
) -> dict[Candidate, float]:
    """Likeness to the used memories that are nearest to this question, or answered the nearest questions."""
    nearness = {
        c: (cued.get(c.memory.ref, 0.0) + pool.above_background(c.cosine)) ** 2 for c in used if pool.fits(c)
    }
    nearest = sorted(nearness, key=lambda c: (-nearness[c], c.memory.ref, c.passage))[:PRECEDENTS]
    total = max(sum(nearness[c] for c in nearest), 0.5)
    likeness = wording.likeness({c: nearness[c] / total for c in nearest})
    return {c: value for c, value in likeness.items() if pool.fits(c)}


def taste(traced: Mapping[Candidate, Trace], wording: Wording) -> dict[Candidate, float]:
    """Likeness to other memories that get used, less likeness to those that are shown and not used."""
    unused = {c: max(trace.shown - trace.used, 0) for c, trace in traced.items()}
    uses = max(sum(trace.used for trace in traced.values()), LEAST_USED)
    misses = max(sum(unused.values()), LEAST_UNUSED)
    lean = {c: trace.used / uses - unused[c] / misses for c, trace in traced.items()}
    return {c: value - lean.get(c, 0.0) for c, value in wording.likeness(lean).items()}
