"""Replay: real and counterfactual pairs of memories are scored, and their edges gain (LTP) or lose (LTD)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hebbflow_agents.fold.association import weight_at
from hebbflow_agents.rules import HebbianRules, SleepRules
from hebbflow_agents.sleep.forgetting import gravity, reward, words_of
from hebbflow_schemas.rows import Edge, MemoryRow, Trace

RARE = 4
"""A word in more of a cycle's memories than this makes no counterfactual pair."""


class Replayed(NamedTuple):
    a: MemoryRow
    b: MemoryRow
    tag: float
    change: float


def tag_score(error: float, reward: float, novelty: float, emotion: float) -> float:
    return 0.34 * abs(error) + 0.30 * reward + 0.21 * novelty + 0.15 * emotion


def replay(
    memories: Mapping[str, MemoryRow],
    edges: Sequence[Edge],
    traces: Mapping[str, Trace],
    now: int,
    rules: SleepRules,
    hebbian: HebbianRules,
) -> list[Replayed]:
    """A pair's error is how far its edge falls short: of 1 if used together, else of their likeness."""
    words = {ref: words_of(memory) for ref, memory in memories.items()}
    real = {(edge.a, edge.b): edge for edge in edges if edge.a in memories and edge.b in memories}
    pairs = sorted({*real, *(_counterfactuals(memories, words) if rules.counterfactuals else ())})
    replayed = []
    for a, b in pairs:
        edge, one, other = real.get((a, b)), memories[a], memories[b]
        alike = min(2 * len(words[a] & words[b]) / max(min(len(words[a]), len(words[b])), 4), 1.0)
        deserved = 1.0 if edge and edge.reinforcements else alike
        tag = tag_score(
            error=max(deserved - (weight_at(edge, now, hebbian) if edge else 0.0), 0.0),
            reward=2 * min(reward(traces.get(a)), reward(traces.get(b))),
            novelty=1 / (1 + (edge.reinforcements if edge else 0)),
            emotion=max(gravity(one), gravity(other)),
        )
        if tag >= rules.tag_threshold:
            replayed.append(Replayed(one, other, tag, rules.potentiation))
        elif edge:
            replayed.append(Replayed(one, other, tag, -rules.depression))
    return sorted(replayed, key=lambda pair: -abs(pair.tag - rules.tag_threshold))[: rules.replays]


def _counterfactuals(
    memories: Mapping[str, MemoryRow], words: Mapping[str, set[str]]
) -> Iterator[tuple[str, str]]:
    """Memories of different conversations that one question could have recalled together."""
    holders: dict[str, list[str]] = defaultdict(list)
    for ref in sorted(memories):
        for word in words[ref] if memories[ref].role == "user" else ():
            holders[word].append(ref)
    for refs in holders.values():
        if len(refs) <= RARE:
            yield from (
                (a, b)
                for a in refs
                for b in refs
                if a < b and memories[a].conversation_id != memories[b].conversation_id
            )
