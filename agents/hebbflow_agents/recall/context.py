"""Choosing what fits the budget, and quoting it."""

from collections.abc import Callable, Sequence
from math import inf, log

from hebbflow_agents.recall.candidates import Candidate
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.text.quoting import framed, quotable

CountTokens = Callable[[str], int]

LINE_HEAD, LONG_TOKEN = 18, 7
"""In characters: a line's date and speaker, and more than the average token of any counter."""
LEADING = 5
OUTDATED_CHARACTERS = 60
LINKED = 1.0
"""A hit with this much from learned edges is kept, however far behind the best it is."""


def line_of(candidate: Candidate) -> str:
    if candidate.superseded:
        return candidate.passage.noted(", since changed")
    if words := candidate.outdated:
        return candidate.passage.noted(f", no longer so: “{quotable(words)[:OUTDATED_CHARACTERS]}”")
    return candidate.passage.line


def most_that_fit(limit: int | None, max_tokens: int, spare: int, characters: float) -> int:
    """How many passages of this length `pack` may need, with some over for repeats and for long ones."""
    fitting = int(max_tokens * LONG_TOKEN / (LINE_HEAD + characters))
    return (fitting if limit is None else min(3 * limit, fitting)) + 2 * LEADING + spare


def pack(
    best_first: Sequence[Candidate],
    standing: Sequence[Candidate],
    limit: int | None,
    max_tokens: int,
    count: CountTokens,
    rules: RecallRules,
) -> tuple[list[Candidate], str]:
    """The hits, best first, and their context: standing memories, then history in the order it was said."""
    ranked = _distinct(best_first, rules.margin)[:limit]
    lines = {candidate: line_of(candidate) for candidate in [*ranked, *standing]}
    cost = {candidate: count(line) or 1 for candidate, line in lines.items()}
    room = max_tokens - count(framed([""]))

    # A standing memory that is one of the leading hits, or only quotes one, would be a repeat.
    saying = [(hit, line) for hit in ranked[:LEADING] for line in standing if _has(hit.passage, line.passage)]
    said = {each for pair in saying for each in pair}
    spare = None if limit is None else max(limit - len(ranked), 0)
    unsaid = [line for line in standing if line not in said][:spare]
    pinned = _fitting(unsaid, cost, min(room, int(max_tokens * rules.standing_share)))

    quoted_already = {(id, c.text) for c in pinned for id in (c.memory.id, *c.memory.sources)}
    rest = [c for c in ranked if (c.passage.memory.id, c.passage.text) not in quoted_already]
    sure = said.union(rest[:1])
    by_value = sorted(rest, key=lambda c: -inf if c in sure else rules.length_cost * log(cost[c]) - c.score)
    chosen = set(_fitting(by_value, cost, room - sum(cost[c] for c in pinned)))
    hits = [c for c in rest if c in chosen] + pinned
    while True:  # a real tokenizer's count of the whole need not be the sum of its counts of the lines
        context = framed([lines[candidate] for candidate in sorted(hits, key=lambda c: c.passage.place)])
        if not hits or count(context) <= max_tokens:
            return hits, context
        hits.pop()


def _has(hit: Passage, line: Passage) -> bool:
    """Whether a hit is a standing memory, or holds the words that it quotes."""
    return hit.ref == line.ref or (hit.memory.id in line.memory.sources and line.text in hit.text)


def _distinct(best_first: Sequence[Candidate], margin: float) -> list[Candidate]:
    """One passage of each memory, and one of each wording, within a margin of the best."""
    kept: list[Candidate] = []
    seen: set[str] = set()
    least = (
        max((c.score - c.habit for c in best_first[:10]), default=0.0) - margin
    )  # habit crowds out nothing
    for candidate in best_first:
        passage = candidate.passage
        near = candidate.score >= least or candidate.parts.get("association", 0) >= LINKED
        if near and passage.ref not in seen and passage.wording not in seen:
            kept.append(candidate)
            seen.update((passage.ref, passage.wording))
    return kept


def _fitting(candidates: Sequence[Candidate], cost: dict[Candidate, int], room: int) -> list[Candidate]:
    taken = []
    for candidate in candidates:
        if cost[candidate] <= room:
            taken.append(candidate)
            room -= cost[candidate]
    return taken
