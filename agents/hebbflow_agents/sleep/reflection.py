"""Reflection without a model: what happened on a day becomes an event, in the user's own words.

It reads turns only, and each of them once, so it never feeds on its own output.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hebbflow_schemas.names import derived_id
from hebbflow_schemas.readings import Kind
from hebbflow_schemas.records import Derived
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import DAY

LONGEST_QUOTE = 300
MOST_EVENTS = 50
NEIGHBOURS = 2
CHAPTERS_A_MONTH = 3


class Insight(NamedTuple):
    derived: Derived
    at: int
    why: str


def insight(kind: Kind, text: str, cited: Sequence[MemoryRow], why: str, **details: Any) -> Insight:
    """Its id depends on where it quotes from, so a cycle that runs twice derives it once."""
    latest = max(cited, key=lambda memory: memory.position)
    reads = {memory.ref: memory.version for memory in cited}
    derived = Derived(
        id=derived_id(kind, details.get("revises"), *((m.id, m.revision, m.text.find(text)) for m in cited)),
        text=text,
        kind=kind,
        sources=[memory.id for memory in cited],
        reads=reads,
        speaker=latest.speaker,
        user_id=latest.user_id,
        whose=latest.whose,
        conversation_id=latest.conversation_id,
        utc_offset=latest.utc_offset,
        **details,
    )
    return Insight(derived, latest.at, why)


def neighbourhoods(
    turns: Sequence[MemoryRow], linkage: Mapping[str, float], most: int
) -> list[list[MemoryRow]]:
    """Each hub, then the turns around it. A user who never recalls has no weights, so priority stands in."""
    in_order = sorted(turns, key=lambda turn: turn.thread or "")
    pull = {
        n: linkage.get(t.ref, 0.0) + (t.priority or 0.0) for n, t in enumerate(in_order) if t.role == "user"
    }
    found: list[list[MemoryRow]] = []
    taken: set[str] = set()
    for n in sorted(pull, key=lambda n: -pull[n]):
        hub = in_order[n]
        if hub.ref not in taken and len(found) < most:
            near = in_order[max(n - NEIGHBOURS, 0) : n + NEIGHBOURS + 1]
            found.append(
                [hub, *(t for t in near if t is not hub and t.conversation_id == hub.conversation_id)]
            )
            taken.update(turn.ref for turn in found[-1])
    return found


def events_in(turns: Sequence[MemoryRow], hubs: Sequence[Sequence[MemoryRow]]) -> list[Insight]:
    """What users did on a day that they name, from the hubs' neighbourhoods first.

    Lasting facts are left out, as the fold has made those already.
    """
    central = {turn.ref for hood in hubs for turn in hood}
    dated = [(turn, c) for turn in turns for c in turn.clauses if c.act == "passing" and c.dated]
    return [
        insight(
            "event", turn.text[c.start : c.end], [turn], "names a day", priority=0.5, periods=turn.periods
        )
        for turn, c in sorted(dated, key=lambda pair: pair[0].ref not in central)[:MOST_EVENTS]
    ]


def paced(chapters: Sequence[Insight], told: Sequence[MemoryRow]) -> list[Insight]:
    """Chapters are never archived, so a month gets a few, and then only what outweighs them all."""
    story = [(chapter.at, chapter.priority or 0.0, chapter.text) for chapter in told]
    kept = []
    for chapter in chapters:
        weight, text = chapter.derived.priority, chapter.derived.text
        month = [other for at, other, _ in story if abs(chapter.at - at) < 30 * DAY and other < 1]
        if all(text != said for *_, said in story) and (len(month) < CHAPTERS_A_MONTH or weight > max(month)):
            kept.append(chapter)
            story.append((chapter.at, weight, text))
    return kept
