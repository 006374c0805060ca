"""Messages that point at something rather than name it: "last time", and "the third one"."""

import re
from collections.abc import Sequence

from hebbflow_agents.recall.candidates import Candidate, ranked
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.question import Question
from hebbflow_agents.recall.supersession import AHEAD
from hebbflow_schemas.readings import Span
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import HOUR

ASKS_LAST = 0.5
LONGEST_PAUSE = 2 * HOUR
"""A longer silence ends an occasion, also on a platform that has one conversation for ever."""
MOST_OF_LAST = 12
POINTED_AT = 0.5
"""The confidence of a hit that the message points at. The ranker has no say in those."""
LEADING = 10
LONGEST_CHOICE = 160

_ORDINALS = (
    "first|primer[oa]?|erste[nrs]?|premi[eè]re?|primeir[oa]|prim[oa]|перв\\w\\w",
    "second|segund[oa]|zweite[nrs]?|deuxi[eè]me|second[oa]|втор\\w\\w",
    "third|tercer[oa]?|dritte[nrs]?|troisi[eè]me|terceir[oa]|terz[oa]|трет\\w\\w",
    "fourth|cuart[oa]|vierte[nrs]?|quatri[eè]me|quart[oa]|четв[её]рт\\w\\w",
    "fifth|quint[oa]|f[üu]nfte[nrs]?|cinqui[eè]me|пят[аоуы]\\w",
    "sixth", "seventh", "eighth", "ninth", "tenth",
)  # fmt: skip
_NUMERALS = "一二三四五六七八九十"
_CHOICE = re.compile(
    "|".join(rf"\b({words})\b" for words in _ORDINALS)
    + rf"|(?:#|\b(?:number|option|no\.|nr\.?|n[uú]mero|nummer) ?|第)(?P<after>\d\d?|[{_NUMERALS}])"
    + rf"|(?P<before>\b\d\d?|[{_NUMERALS}])(?:(?:st|nd|rd|th)\b|番目|つ目|번째)",
    re.I,
)
_ITEM = re.compile(r"^(?:[ *#]{0,5}\d\d?[.)、] ?|[-*•] )", re.M)


def asks_for_the_last(question: Question) -> bool:
    return question.intent.acts["asklast"] >= ASKS_LAST


def may_choose(message: str) -> bool:
    return len(message) <= LONGEST_CHOICE and _CHOICE.search(message) is not None


def last_occasion(newest_first: Sequence[MemoryRow], now: int, here: str | None) -> list[MemoryRow]:
    """The latest stretch of talk before the one that is going on in the conversation `here`."""
    occasions: list[list[MemoryRow]] = []
    for turn in newest_first:
        later = occasions[-1][-1] if occasions else None
        if later and later.conversation_id == turn.conversation_id and later.at - turn.at < LONGEST_PAUSE:
            occasions[-1].append(turn)
        else:
            occasions.append([turn])
    going_on = [
        o for o in occasions[:1] if now - o[0].at < LONGEST_PAUSE and here in (None, o[0].conversation_id)
    ]
    return occasions[len(going_on) if len(occasions) > 1 else 0] if occasions else []


def telling_turns(occasion: Sequence[MemoryRow]) -> list[MemoryRow]:
    """The user's own turns say what it was about, and the fuller ones say it best."""
    return sorted(occasion, key=lambda turn: (turn.role != "user", -len(turn.terms[0].split())))[
        :MOST_OF_LAST
    ]


def put_latest_first(best_first: Sequence[Candidate], told: Sequence[MemoryRow]) -> list[Candidate]:
    scored = {candidate.passage.ref: candidate for candidate in best_first if not candidate.passage.number}
    return _on_top(
        best_first, [scored.get(turn.ref) or Candidate(Passage.of(turn)) for turn in told], "latest"
    )


def chosen_item(choice: str, offer: MemoryRow) -> Span | None:
    """Where the item is that a short message picks from the assistant's list."""
    found = _CHOICE.search(choice) if offer.role == "assistant" and len(choice) <= LONGEST_CHOICE else None
    if not found:
        return None
    figure = found["after"] or found["before"]
    number = (
        found.lastindex or 0
        if not figure
        else int(figure)
        if figure.isdigit()
        else _NUMERALS.index(figure) + 1
    )
    marks = list(_ITEM.finditer(offer.text))
    starts = [mark.start() for mark in [m for m in marks if any(map(str.isdigit, m[0]))] or marks]
    if len(starts) < 2 or not 1 <= number <= len(starts):
        return None
    start = starts[number - 1]
    return start, min([*starts[number : number + 1], start + 400, len(offer.text)])


def picked(
    best_first: Sequence[Candidate], offer: MemoryRow, item: Span, below: Candidate | None
) -> list[Candidate]:
    """Put a list's item just under the turn that picked it, or on top if the question itself did."""
    passage = Passage(offer, offer.ref, 0, offer.text[item[0] : item[1]].strip())
    candidate = Candidate(passage, via=frozenset({"picked"}))
    others = [other for other in best_first if other.passage.ref != offer.ref]
    if below is None:
        return _on_top(others, [candidate], "picked")
    candidate.adjust("picked", below.score - AHEAD)
    candidate.confidence = below.confidence
    return ranked([*others, candidate])


def _on_top(best_first: Sequence[Candidate], chosen: Sequence[Candidate], why: str) -> list[Candidate]:
    top = max((candidate.score for candidate in best_first), default=0.0)
    for place, candidate in enumerate(reversed(chosen), 1):
        candidate.adjust(why, top - candidate.score + place * AHEAD)
        candidate.via |= {why}
        candidate.confidence = max(candidate.confidence, POINTED_AT)
    return [*chosen, *(candidate for candidate in best_first if candidate not in chosen)]
