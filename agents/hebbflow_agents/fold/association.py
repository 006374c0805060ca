"""Hebbian learning: two-factor edges that grow with joint use and fade in event time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas.rows import Edge
from hebbflow_schemas.times import DAY, MINUTE

LABILE = 10 * MINUTE
"""For this long after a recall, what is said counts as a response to it."""


def unformed(owner: str, one: str, other: str, at: int) -> Edge:
    a, b = sorted((one, other))
    return Edge(owner=owner, a=a, b=b, weight=0.0, variance=1.0, reinforcements=0, updated_at=at)


def weight_at(edge: Edge, now: int, rules: HebbianRules) -> float:
    """Decay is read, not written, so an idle user costs nothing."""
    half_life = rules.half_life_days * DAY * (1 + rules.maturity_shield / edge.variance)
    return float(edge.weight * 0.5 ** (max(now - edge.updated_at, 0) / half_life))


def used_together(edge: Edge, at: int, rules: HebbianRules) -> Edge:
    """Use is the strong teacher, and the only one that matures an edge."""
    weight = weight_at(edge, at, rules)
    variance = max(0.01, edge.variance * (1 - 0.15 / (1 + 0.1 * edge.reinforcements)))
    edge = _set(edge, weight + rules.used_rate * (1 - weight), at)
    return replace(edge, variance=round(variance, 9), reinforcements=edge.reinforcements + 1)


def led_to(edge: Edge, at: int, rules: HebbianRules) -> Edge:
    """A question finds the same wrong memory first next time, so that one should point to the right one."""
    weight = weight_at(edge, at, rules)
    return _set(edge, weight + rules.led_rate * (1 - weight), at)


def shown_together(edge: Edge, companions: int, at: int, rules: HebbianRules) -> Edge:
    """Being shown teaches the graph its own guesses, so it teaches little and stops early."""
    weight = weight_at(edge, at, rules)
    if weight >= rules.shown_ceiling:
        return edge
    return _set(edge, min(weight + rules.shown_rate / companions, rules.shown_ceiling), at)


def misled(edge: Edge, at: int, rules: HebbianRules) -> Edge:
    """A mature edge gives way more slowly, but it does give way."""
    loss = rules.unhelpful_rate * (0.5 + 0.5 * edge.variance)
    return _set(edge, weight_at(edge, at, rules) * (1 - loss), at)


def adjusted(edge: Edge, change: float, at: int, rules: HebbianRules) -> Edge:
    return _set(edge, min(max(weight_at(edge, at, rules) + change, 0.0), 1.0), at)


def surplus(edges: Sequence[Edge], now: int, rules: HebbianRules) -> list[Edge]:
    """The edges of one memory that have faded or are past its degree cap."""
    weighed = sorted(((weight_at(edge, now, rules), edge.key, edge) for edge in edges), reverse=True)
    return [
        edge
        for rank, (weight, _, edge) in enumerate(weighed)
        if rank >= rules.degree_cap or weight < rules.prune_below
    ]


def linkage_of(edges: Iterable[Edge], now: int, rules: HebbianRules) -> dict[str, float]:
    """The sum of each ref's weights. The largest are the hubs."""
    linkage: dict[str, float] = defaultdict(float)
    for edge in sorted(edges, key=lambda edge: edge.key):
        for ref in (edge.a, edge.b):
            linkage[ref] += weight_at(edge, now, rules)
    return linkage


def _set(edge: Edge, weight: float, at: int) -> Edge:
    # Rounding keeps digests equal across maths libraries, whose `pow` can differ in the last bit.
    return replace(edge, weight=round(weight, 9), updated_at=max(edge.updated_at, at))
