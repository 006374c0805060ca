"""Which turns are about a topic. A wrong one is hidden or erased, so being the closest is not enough."""

from collections.abc import Sequence

import numpy as np

from hebbflow_agents.reader.network import Array
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.rows import MemoryRow

BARE_REQUESTS = (
    "Forget what I said.",
    "Please don't remember that.",
    "Delete what I told you about that from your memory.",
)
"""Requests to forget that name no topic. What a real one has besides is its topic."""
LEAST_TOPIC = 0.6
"""The share of a request's vector that must be left, once what it has in common with those is taken out."""
CLOSE, NEARLY_AS_CLOSE, WITH_A_WORD = 0.4, 0.75, 0.2

_ASKING = frozenset(
    terms(" ".join(BARE_REQUESTS) + " want mention earlier ever everything actually erase stuff")
)


def topic_of(request: Array, bare: Array) -> Array | None:
    """None for a request that names no topic, and so means what was just said."""
    basis = np.linalg.qr(bare.T)[0]
    topic: Array = request - basis @ (basis.T @ request)
    size = float(np.linalg.norm(topic))
    return topic / size if size >= LEAST_TOPIC else None


def topic_terms(text: str) -> list[str]:
    return [term for term in dict.fromkeys(terms(text)) if term not in _ASKING]


def about(words: Sequence[str], found: Sequence[tuple[MemoryRow, float]]) -> list[MemoryRow]:
    """The turns whose cosine to a topic is high, or fairly high if they also have most of its words."""
    least = max(CLOSE, NEARLY_AS_CLOSE * max((cosine for _, cosine in found), default=0.0))

    def belongs(turn: MemoryRow, cosine: float) -> bool:
        shared = len(set(" ".join(turn.terms).split()).intersection(words))
        return (
            cosine >= least
            or shared == len(words) > 0
            or (cosine >= WITH_A_WORD and 2 * shared >= len(words) > 0)
        )

    return sorted(
        {t.ref: t for t, cosine in found if belongs(t, cosine)}.values(), key=lambda turn: turn.position
    )
