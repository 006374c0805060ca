"""Forgetting is by value and under pressure of a budget: most of what people ask was never asked before."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import exp, log1p

from msgspec.structs import replace

from hebbflow_agents.reader.labels import IMPORTANCE
from hebbflow_agents.rules import ForgettingRules
from hebbflow_schemas.rows import RESTORED, MemoryRow, Trace
from hebbflow_schemas.times import DAY, HOUR

MUCH_NEWS = 10
"""A turn with this many new words is as informative as any."""
MUCH_NEWS_IN_A_REPLY = 100
"""An assistant writes at such length that the user's scale would tell none of its turns apart."""
USES_FOR_DEPTH = 2
"""If every memory built a deep trace, it would tell none apart."""


def words_of(memory: MemoryRow) -> set[str]:
    return set(" ".join(memory.terms).split())


def appraised(
    turns: Sequence[MemoryRow],
    before: Iterable[MemoryRow],
    traces: Mapping[str, Trace],
    rules: ForgettingRules,
) -> list[MemoryRow]:
    """The turns, oldest first, with their priorities. A word tells less each time that it is said."""
    heard = Counter(word for turn in before if turn.position < turns[0].position for word in words_of(turn))
    found = []
    for turn in turns:
        words = sorted(words_of(turn))
        news = sum(1 / (1 + heard[word]) for word in words) if rules.novelty else len(words) / 3
        found.append(replace(turn, priority=priority(turn, news, traces.get(turn.ref), rules)))
        heard.update(words)
    return found


def saliency(turn: MemoryRow, news: float) -> float:
    """How much a turn tells of its speaker's life, from 0 to 1."""
    much = MUCH_NEWS if turn.role == "user" else MUCH_NEWS_IN_A_REPLY
    told = (
        0.45 * min(log1p(news) / log1p(much), 1.0)
        + 0.25 * max(turn.personal, default=0.0)
        + 0.12 * bool(turn.periods)
        + 0.08 * min(len(turn.names), 2) / 2
        + 0.10 * any(clause.memory for clause in turn.clauses)
    )
    return told if turn.role == "user" else told / 2


def priority(turn: MemoryRow, news: float, trace: Trace | None, rules: ForgettingRules) -> float:
    """PriorityMap. Saliency outweighs its published 0.20, at which informative turns were archived."""
    value = 0.75 * saliency(turn, news)
    if rules.priority_map:
        value += 0.12 * reward(trace)
        if turn.role == "user":
            value += 0.04 * gravity(turn) + 0.08 * any(clause.subject == "goal" for clause in turn.clauses)
    return round(value, 4)


def gravity(turn: MemoryRow) -> float:
    """How much a turn is likely to be felt, from 0 to 1: by what it discloses, or by warmth or hurt."""
    felt = (IMPORTANCE.get(c.subject, float(c.act in ("warm", "cold"))) for c in turn.clauses)
    return max(felt, default=0.0)


def reward(trace: Trace | None) -> float:
    return trace.used / (trace.used + trace.unhelpful + 1) if trace else 0.0


def strength(memory: MemoryRow, trace: Trace | None, now: int, rules: ForgettingRules) -> float:
    """Ebbinghaus's `exp(-t/S)`, with S growing on use; or TripleCopy's strongest of three such traces."""
    uses = trace.used if trace else 0
    idle = max(now - max(memory.at, trace.used_at if trace else 0), 0)
    medium = exp(-idle / (14 * DAY * (1 + uses)))
    if not rules.triple_copy:
        return medium
    deep = 0.5 * (1 - exp(-max(now - memory.at, 0) / (7 * DAY))) if uses >= USES_FOR_DEPTH else 0.0
    return max(exp(-idle / (4 * HOUR)), 0.8 * medium, deep)


def may_go(memory: MemoryRow, now: int, rules: ForgettingRules) -> bool:
    """Not what is young, and not what a person has brought back."""
    return now - memory.at >= rules.youngest_days * DAY and memory.priority != RESTORED


def unpinned(memories: Sequence[MemoryRow], dependents: Iterable[MemoryRow]) -> list[MemoryRow]:
    """Without the turns that a standing memory rests on, or through which a fact that holds is found."""
    standing = {
        memory.ref for memory in dependents if memory.layer != "semantic" or (memory.span and memory.holding)
    }
    return [memory for memory in memories if standing.isdisjoint(memory.dependents)]


def discounted(derived: Sequence[MemoryRow]) -> list[MemoryRow]:
    """What was superseded or said again is worth nothing, or daily repeats would push out rare facts."""
    return [m if m.holding or m.priority == RESTORED else replace(m, priority=0.0) for m in derived]


def by_value(
    memories: Sequence[MemoryRow],
    traces: Mapping[str, Trace],
    linkage: Mapping[str, float],
    now: int,
    rules: ForgettingRules,
) -> list[tuple[MemoryRow, float]]:
    """Each with its value. Those that are at once uninformative, unused and weakly linked come first."""

    def value(memory: MemoryRow) -> float:
        trace = traces.get(memory.ref)
        held = 0.15 * strength(memory, trace, now, rules) + 0.5 * reward(trace) if rules.strength else 0.0
        sunk = 0.03 * trace.demotions if trace else 0.0
        return (memory.priority or 0.0) + held + 0.3 * min(linkage.get(memory.ref, 0.0), 1.0) - sunk

    return sorted(((memory, value(memory)) for memory in memories), key=lambda p: (p[1], p[0].position))
