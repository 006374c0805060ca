"""Forgetting is by value and under pressure of a budget: most of what people ask was never asked before."""

from collections.abc import Mapping, Sequence
from math import exp, log1p

from hebbflow_agents.rules import ForgettingRules
from hebbflow_agents.speech.feeling import goal_relevance, valence
from hebbflow_schemas.rows import MemoryRow, Trace
from hebbflow_schemas.times import DAY, HOUR

WORTH_KEEPING_DEEP = 0.45
"""The priority from which a memory that was never used still builds a deep trace."""


def saliency(memory: MemoryRow) -> float:
    """How much a turn tells of its speaker's life, from 0 to 1."""
    distinct = len(set(" ".join(memory.terms).split()))
    told = (
        0.45 * min(log1p(distinct) / log1p(30), 1.0)
        + 0.25 * max(memory.personal)
        + 0.12 * bool(memory.periods)
        + 0.08 * min(len(memory.names), 2) / 2
        + 0.10 * bool(memory.statements)
    )
    return told if memory.role == "user" else told / 2


def priority(memory: MemoryRow, trace: Trace | None, rules: ForgettingRules) -> float:
    """PriorityMap. Saliency outweighs its published 0.20, at which informative turns were archived."""
    if not rules.priority_map:
        return round(saliency(memory), 4)
    own = 1.0 if memory.role == "user" else 0.0
    feeling, goals = own * abs(valence(memory.text)), own * goal_relevance(memory.text)
    return round(0.75 * saliency(memory) + 0.04 * feeling + 0.13 * reward(trace) + 0.08 * goals, 4)


def reward(trace: Trace | None) -> float:
    return trace.used / (trace.used + trace.unhelpful + 1) if trace else 0.0


def strength(memory: MemoryRow, trace: Trace | None, now: int, rules: ForgettingRules) -> float:
    """Ebbinghaus's `exp(-t/S)`, with S growing on use; or TripleCopy's strongest of three such traces."""
    uses = trace.used if trace else 0
    idle = max(now - max(memory.at, trace.used_at if trace else 0), 0)
    medium = exp(-idle / (14 * DAY * (1 + uses)))
    if not rules.triple_copy:
        return medium
    granted = uses >= 2 or (memory.priority or 0.0) >= WORTH_KEEPING_DEEP
    deep = 0.5 * (1 - exp(-max(now - memory.at, 0) / (7 * DAY))) if granted else 0.0
    return max(exp(-idle / (4 * HOUR)), 0.8 * medium, deep)


def least_valuable(
    memories: Sequence[MemoryRow],
    traces: Mapping[str, Trace],
    linkage: Mapping[str, float],
    count: int,
    now: int,
    rules: ForgettingRules,
) -> list[tuple[MemoryRow, float]]:
    """Those that are old, and at once uninformative, unused and weakly linked. Each comes with its value."""

    def value(memory: MemoryRow) -> float:
        trace = traces.get(memory.ref)
        held = 0.15 * strength(memory, trace, now, rules) + 0.5 * reward(trace) if rules.strength else 0.0
        sunk = 0.03 * trace.demotions if trace else 0.0
        return (memory.priority or 0.0) + held + 0.3 * min(linkage.get(memory.ref, 0.0), 1.0) - sunk

    valued = [(memory, value(memory)) for memory in memories if now - memory.at >= rules.youngest_days * DAY]
    return sorted(valued, key=lambda pair: (pair[1], pair[0].position))[:count]


def is_noise(trace: Trace, rules: ForgettingRules) -> bool:
    """The refiner's verdict: shown often, and hardly ever used. It means nothing where use goes unreported."""
    judged = rules.refiner and trace.shown >= rules.refiner_showings
    return judged and trace.used / trace.shown < rules.refiner_use_rate
