"""Choosing what fits the budget, and quoting it."""

from collections.abc import Callable, Sequence
from math import log

from hebbflow_agents.recall.candidates import Candidate
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.scoring import adjust
from hebbflow_agents.text.quoting import framed, quotable
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import day_of

CountTokens = Callable[[str], int]

STANDING = ("core", "procedural")
LEADING = 5
OUTDATED_CHARACTERS = 60
LINKED = 1.0
"""A hit with this much from learned edges is kept, however far behind the best it is."""


def quoted(memory: MemoryRow, text: str, note: str = "") -> str:
    """One line of a context, with the date as the speaker had it."""
    kind = "" if memory.kind == "turn" else f", {memory.kind}"
    speaker = quotable(memory.speaker or memory.author_id or "") or memory.role
    return f"[{day_of(memory.at, memory.utc_offset)}{kind}{note}] {speaker}: {quotable(text)}"


def line_of(candidate: Candidate) -> str:
    note = (
        f", no longer so: “{quotable(candidate.outdated)[:OUTDATED_CHARACTERS]}”"
        if candidate.outdated
        else ""
    )
    return quoted(candidate.memory, candidate.text, ", since changed" if candidate.superseded else note)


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
    cost = {candidate: max(count(line), 1) for candidate, line in lines.items()}
    room = max_tokens - count(framed([""]))

    # A standing memory that is one of the leading hits, or only quotes one, would be a repeat.
    unsaid = [line for line in standing if not any(_has(hit, line) for hit in ranked[:LEADING])]
    spare = None if limit is None else max(limit - len(ranked), 0)
    pinned = _fitting(unsaid[:spare], cost, min(room, int(max_tokens * rules.standing_share)))

    quoted_already = {(source, c.text) for c in pinned for source in c.memory.sources}
    rest = [c for c in ranked if c not in pinned and (c.memory.id, c.text) not in quoted_already]
    sure = [
        c for n, c in enumerate(rest) if n == 0 or (n < LEADING and any(_has(c, line) for line in standing))
    ]
    others = (candidate for candidate in rest if candidate not in sure)
    by_value = sure + sorted(others, key=lambda c: rules.length_cost * log(cost[c]) - round(c.score, 5))
    chosen = set(_fitting(by_value, cost, room - sum(cost[c] for c in pinned)))
    hits = [c for c in rest if c in chosen] + pinned
    while True:  # a real tokenizer's count of the whole need not be the sum of its counts of the lines
        order = sorted(hits, key=lambda c: (c.memory.layer not in STANDING, c.memory.position, c.passage))
        context = framed([lines[candidate] for candidate in order])
        if not hits or count(context) <= max_tokens:
            return hits, context
        hits.pop()


def _has(hit: Candidate, line: Candidate) -> bool:
    """Whether a hit is a standing memory, or holds the words that it quotes."""
    return hit is line or (hit.memory.id in line.memory.sources and line.text in hit.text)


def _distinct(best_first: Sequence[Candidate], margin: float) -> list[Candidate]:
    """One passage of each memory, and the latest of each wording, unless it names another day each time."""
    kept: list[Candidate] = []
    seen: set[object] = set()
    oldest_first = sorted(best_first, key=lambda c: (c.memory.plausible_at, c.score))
    latest_of = {_wording(candidate): candidate for candidate in oldest_first}
    least = (
        max((c.score - c.habit for c in best_first[:10]), default=0.0) - margin
    )  # habit crowds out nothing
    for candidate in best_first:
        if candidate.score < least and candidate.parts.get("association", 0) < LINKED:
            continue
        wording = _wording(candidate)
        if candidate.memory.ref not in seen and wording not in seen:
            latest = candidate if latest_of[wording].memory.ref in seen else latest_of[wording]
            if latest.score < candidate.score:
                adjust(latest, "currency", candidate.score - latest.score)
            kept.append(latest)
            seen.update((latest.memory.ref, wording))
    return kept


def _wording(candidate: Candidate) -> tuple[object, ...]:
    memory = candidate.memory
    return memory.whose, memory.speaker, memory.role, *candidate.text.casefold().split(), *memory.periods


def _fitting(candidates: Sequence[Candidate], cost: dict[Candidate, int], room: int) -> list[Candidate]:
    taken = []
    for candidate in candidates:
        if cost[candidate] <= room:
            taken.append(candidate)
            room -= cost[candidate]
    return taken
