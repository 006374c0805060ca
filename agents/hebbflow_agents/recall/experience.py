"""What past feedback says of a question's candidates, including those that were never recalled before."""

from collections.abc import Iterator, Mapping

import numpy as np

from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.pool import Pool
from hebbflow_agents.recall.spreading import Activation
from hebbflow_schemas.rows import Trace

SAME_QUESTION = 0.9
PRECEDENTS = 5
FIRM = 0.2
"""One joint use makes an edge heavier than this, and being shown together never does."""
LEAST_USED, LEAST_UNUSED = 10, 30
"""Feedback on fewer memories than this counts for less."""
_UNTRACED = Trace(owner="", ref="")


def signals_of(
    pool: Pool, activation: Activation, traces: Mapping[str, Trace], unlearned: Array
) -> Iterator[tuple[str, Array]]:
    """Each is named for its weight. `unlearned` are the scores without any of them."""
    if not traces:
        return
    own = [traces.get(ref, _UNTRACED) for ref in pool.refs]
    counts = [(t.shown, t.used, t.unhelpful, t.passed_over, t.demotions) for t in own]
    shown, used, unhelpful, passed_over, demotions = np.array(counts, float).T
    # To be passed over says little of a memory that has been used for other questions.
    misled = passed_over * (used == 0)
    yield (
        "ignored",
        np.minimum(np.log1p(misled) / 2, 1) + demotions / 2 + np.minimum(2 * np.log1p(2 * unhelpful), 6),
    )
    # The edge from a passed-over memory to the one that was used instead is never followed backwards.
    yield "association", activation.of("association") * (misled == 0)
    gap, companions = _company(pool, activation, unlearned)
    yield "company", gap * (misled == 0)
    yield "hub", np.log1p(companions)
    yield "cue", (cued := activation.of("cue"))
    yield "repeat", cued >= SAME_QUESTION
    if (helped := used > unhelpful).any():
        wording = _Wording(pool)
        yield "precedent", _precedent(wording, (cued + pool.meaning) ** 2 * helped * pool.fits) * pool.fits
        yield "taste", _taste(wording, used, unused := np.maximum(shown - used, 0))
        yield "worn", np.log1p(unused)


def _company(pool: Pool, activation: Activation, scores: Array) -> tuple[Array, Array]:
    """For each memory: how far it is behind the best of its firm companions, and how many it has."""
    best, companions = {}, {}
    own = dict(zip(pool.refs, scores[pool.best[pool.memory]].tolist(), strict=True))
    for ref, links in activation.links.items():
        if firm := [own[other] for other, weight in links.items() if weight > FIRM and other in own]:
            best[ref], companions[ref] = max(firm), len(firm)
    counts = pool.of_each(companions)
    return np.maximum(pool.of_each(best) - scores, 0) * (counts > 0), counts


class _Wording:
    """Each passage as a unit vector of its terms, weighed by their rarity in the pool."""

    def __init__(self, pool: Pool) -> None:
        postings, self._size = pool.table.terms, pool.size
        places = np.full(postings.size, -1)
        places[pool.rows] = np.arange(pool.size)
        (here,) = (places[postings.rows] >= 0).nonzero()
        self._rows, keys = places[postings.rows[here]], postings.keys[here]
        self._terms = (np.diff(keys, prepend=-1) > 0).cumsum() - 1
        rarity = np.log(1 + self._size / np.bincount(self._terms))[self._terms]
        self._entries = rarity / np.sqrt(np.bincount(self._rows, rarity**2))[self._rows]

    def likeness(self, weights: Array) -> Array:
        """Each passage's cosines with all of them, summed by their weights."""
        blend = np.bincount(self._terms, self._entries * weights[self._rows])
        return np.bincount(self._rows, self._entries * blend[self._terms], self._size)


def _precedent(wording: _Wording, nearness: Array) -> Array:
    """Likeness to the used memories that are nearest to this question, or answered the nearest questions."""
    nearness[np.argsort(-nearness, kind="stable")[PRECEDENTS:]] = 0
    return wording.likeness(nearness / max(nearness.sum(), 0.5))


def _taste(wording: _Wording, used: Array, unused: Array) -> Array:
    """Likeness to other memories that get used, less likeness to those that are shown and not used."""
    lean = used / max(used.sum(), LEAST_USED) - unused / max(unused.sum(), LEAST_UNUSED)
    taste: Array = wording.likeness(lean) - lean
    return taste
