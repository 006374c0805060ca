"""The user summary: the few things that every prompt must have."""

from collections.abc import Iterable, Mapping

from hebbflow_agents.recall.passages import Passage
from hebbflow_schemas.readings import Kind
from hebbflow_schemas.rows import MemoryRow

STANDING_KINDS: tuple[Kind, ...] = ("core", "instruction")
MOST_LINES = 24
"""Besides pins."""
SURE = 0.7


def summary_of(standing: Iterable[MemoryRow]) -> list[MemoryRow]:
    """Pins, then the weightiest, surest and latest. A line that adds no word is left out."""
    lines: list[tuple[MemoryRow, set[str]]] = []
    for memory in sorted(standing, key=_weight, reverse=True):
        words = set(" ".join(memory.terms).split())
        known = (
            words <= more and (memory.kind, memory.whose) == (other.kind, other.whose)
            for other, more in lines
        )
        if memory.pinned or not (words and any(known)):
            lines.append((memory, words))
    return [memory for memory, _ in lines[: MOST_LINES + sum(memory.pinned for memory, _ in lines)]]


def _weight(memory: MemoryRow) -> tuple[bool, float, bool, str]:
    return memory.pinned, memory.priority or 0, (memory.confidence or 1) >= SURE, memory.position


def in_order_for(lines: Iterable[Passage], rarity: Mapping[str, float]) -> list[Passage]:
    """Where not all fit: pins first, then the lines that share rare words with the question."""
    return sorted(
        lines,
        key=lambda line: (
            not line.memory.pinned,
            -round(sum([rarity[t] for t in line.terms & rarity.keys()])),
        ),
    )
