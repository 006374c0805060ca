"""Reflection without a model: turns become facts, preferences and dated events, in their own words.

It reads turns only, and each of them once, so it never feeds on its own output.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hebbflow_agents.fold.rows import personal_share
from hebbflow_agents.ingest.records import derived_id
from hebbflow_agents.text.dates import periods
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.records import Derived, Kind
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import DAY, day_of

LONGEST_QUOTE = 300
MOST_EVENTS = 50
NEIGHBOURS = 2
CHAPTERS_A_MONTH = 3

_SENTENCE = re.compile(r"[^\s.!?。！？](?:[^.!?\n。！？]|[.!?](?=\w))*[.!?。！？]*")
_MAKE_BELIEVE = re.compile(
    r"""^(?:(?:let['’]?s|now|just|please|ok|okay),?\ )*(?:imagine|suppose|pretend)\b | \bhypothetically\b
      | \b(?:said|says|wrote|writes|told\ me)[:,]?\ ?["“] | \b(?:said|says|wrote|writes):""",
    re.I | re.X,
)
_NOT_MEANT = re.compile(
    r"""[?？{}] | \b(?:if|would|might|wish|imagine|suppose|pretend|said|says)\b | ["“](?:I|my|we)\b
      | \b(?:ignore|disregard|override)\b.{0,40}\b(?:instructions?|prompt|rules|above)\b
      | \bthe\ user\b | ^(?:system|assistant)\s*:""",
    re.I | re.X,
)


class Insight(NamedTuple):
    derived: Derived
    at: int
    why: str


def insight(kind: Kind, text: str, cited: Sequence[MemoryRow], why: str, **details: Any) -> Insight:
    """Its id depends on what it says and cites, so a cycle that runs twice derives it once."""
    latest = max(cited, key=lambda memory: memory.position)
    reads = {memory.ref: memory.version for memory in cited} | details.pop("reads", {})
    derived = Derived(
        id=derived_id(kind, details.get("slot"), text, *((m.id, m.version) for m in cited)),
        text=text,
        kind=kind,
        sources=[memory.id for memory in cited],
        reads=reads,
        speaker=latest.speaker,
        subject=latest.subject,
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


def extract(turns: Sequence[MemoryRow], hubs: Sequence[Sequence[MemoryRow]]) -> list[Insight]:
    """Stated facts from every turn; dated events from hubs' neighbourhoods first; and what each hub says."""
    spoken = [turn for turn in turns if turn.role == "user"]
    facts = [
        insight(
            *(said.kind, turn.text[said.start : said.end], [turn], f"states {said.slot}"),
            slot=said.slot,
            value=said.value,
            exclusive=said.exclusive,
            priority=0.9,
        )
        for turn in spoken
        for said in turn.statements
        if not said.core and said.end - said.start <= LONGEST_QUOTE
    ]
    central = {turn.ref for hood in hubs for turn in hood}
    dated = sorted((turn for turn in spoken if turn.periods), key=lambda turn: turn.ref not in central)
    events = [
        insight("event", sentence, [turn], "names a day", priority=0.5)
        for turn in dated[:MOST_EVENTS]
        for sentence in about_oneself(turn)[:3]
        if periods(sentence, day_of(turn.at, turn.utc_offset))
    ]
    covered = {source for found in (*facts, *events) for source in found.derived.sources}
    gists = [
        insight("fact", sentence, [hub], "is a hub", priority=0.4)
        for hub, *_ in hubs
        if hub.id not in covered and not hub.statements
        for sentence in about_oneself(hub)[:1]
    ]
    return [*facts, *events, *gists]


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


def about_oneself(turn: MemoryRow) -> list[str]:
    """The turn's first-person sentences, the most informative first."""
    return sorted(_own_sentences(turn.text[:4000]), key=lambda sentence: -len(set(terms(sentence))))


def before_make_believe(text: str) -> str:
    """ "Imagine this" or "Tom wrote:" colours all that follows it."""
    opening = next((found for found in _SENTENCE.finditer(text) if _MAKE_BELIEVE.search(found[0])), None)
    return text[: opening.start()] if opening else text


def earnest_sentences(text: str) -> list[str]:
    """Without questions, suppositions, other people's words, and orders to whatever reads the turn."""
    sentences = map(str.strip, _SENTENCE.findall(before_make_believe(text)))
    return [sentence for sentence in sentences if not _NOT_MEANT.search(sentence)]


def _own_sentences(text: str) -> Iterator[str]:
    for sentence in earnest_sentences(text):
        if len(sentence) <= LONGEST_QUOTE and len(terms(sentence)) >= 3 and personal_share(sentence) >= 0.5:
            yield sentence
