"""Whether a later turn is worded as an update of an earlier one. It needs no slot, and knows no topic."""

import re
from collections.abc import Iterator
from enum import IntEnum

from hebbflow_agents.speech.clauses import Clause, asserted
from hebbflow_agents.speech.frames import frame_of
from hebbflow_agents.speech.reading import phrase
from hebbflow_agents.speech.vocabulary import DAY, STATES
from hebbflow_agents.text.english import STOP_WORDS
from hebbflow_agents.text.terms import terms


class Update(IntEnum):
    """How many signs of an update the wording gives."""

    NONE = 0
    POSSIBLE = 1
    """It speaks of a change, or gives another value of the same kind."""
    LIKELY = 2
    """It does both, or speaks of a change to the earlier value by name."""


_BREAK_WITH_THE_PAST = phrase(r"""
    switch(ed|ing) | chang(ed|ing) | swapped | moved | relocated | upgraded | downgraded | downsized | replac\w+
    | traded | transferred | (re)?assigned | promot(ed|ion) | became | ditched | dropped | sold | quits? | left
    | stopped | resigned | retired | cancell?ed | closed | ended | (gave|given|broke) up | split | divorced
    | laid off | instead | no (longer|more) | any ?more | not .{1,30} now | (got|getting) rid | goodbye | forget
    | (up|down|back) (to|on) | (went|gone) (up|down|off|back) | upped | raised | lowered | doubled | halved
    | increased | reduced | (took|taken) over | (days|weeks|months) (without|sober|clean|free) | died
    | passed away | is (over|gone|history|no more) | (done|finished) with
""")
_TRUE_NOW = phrase(r"""
    (?<!right )(?<!for )(?<!just )now | these days | nowadays | lately | currently | new | newly | officially
    | finally | as of | since | again | from (this|today|here) | this (term|season|semester|year) | started
    | joined | signed | settl(ed|ing) | first (day|week|month|shift|night|time) | (days|weeks|months) in(to)?
    | beat | smashed | hit | arrived | came through | welcomed | adopted | are back | is back
    | (i|we|just) (have )?(got|bought|passed|took|picked up|accepted|landed|went)
""")
_PAST_STATE = phrase(r"""
    ^(i|my [\w ]{2,30}?) (was|were|lived|worked|studied|trained|drove|owned|grew up|spent|stayed|visited
        | had(?! (my|the|\w+ surgery)))(?! (promoted|\w+ed|made|given|put|let|laid)\b)
    | ^my (first|old|last|previous|former|childhood)(?! (day|week|month|shift))
""")
_PASSING = phrase(rf"""
    ^i am (staying|off to|heading|moving|leaving|starting .* (in|next)) | landed in | (an|the) offer | emergency
    | ^i (ran|did|woke|ate|swam|rode|walked|cycled|slept|tried|saw|ordered|cooked)(?!.* \d\d?:\d\d:)
    | (until|till) | for (a|the|this|one) (\w+ )?(trip|month|bit|week|weekend|night|day)
""")
_ACHIEVED = phrase("pb | pr | best | record | max | new | ever | beat")
_FIRST_PERSON = phrase("i | me | my")
_FIGURE = re.compile(
    r"[\w.+-]{1,64}@[\w.-]{1,63}\w|\d+(?:[:.,-]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve"
    rf"|twice|third|fourth|fifth|sixth|seventh|{DAY.replace('(', '(?:')})"
)
_OPENING_WORD = re.compile(r"\W*([\w&-]+)")
_NOT_NAMES = STOP_WORDS | STATES


def update_of(earlier: str, later: str, question: str) -> Update:
    """Only what the speaker asserts of their own present counts, and it must bring something new."""
    before, asked = list(asserted(earlier)), frozenset(terms(question))
    known = frozenset(terms(earlier)) | asked
    said = list(_own_present(later, known))
    if not before or not said or frame_of(later) == "opens":
        return Update.NONE
    words = " ".join(clause.text for clause in said)
    if known.issuperset(terms(words)) and not _BREAK_WITH_THE_PAST.search(later.lower()):
        return Update.NONE
    sentences = " ".join(dict.fromkeys(clause.sentence for clause in said))
    breaks = bool(_BREAK_WITH_THE_PAST.search(sentences))
    changes = breaks or bool(_TRUE_NOW.search(sentences))
    old_names, old_figures = _names(before) - asked, _figures(before) - _figures_in(question)
    another = bool(
        (old_names and _names(said, opening=changes) - known)
        or (old_figures and _figures(said) - old_figures - _figures_in(question))
    )
    if breaks and not old_names.isdisjoint(terms(words)):
        return Update.LIKELY
    if (old_names or old_figures) and not another:
        return Update(breaks)  # "My phone is slow now" does not say which phone.
    return Update(changes + another)


def _own_present(text: str, known: frozenset[str]) -> Iterator[Clause]:
    """A name that the earlier turn holds is the fact's value, and so is not another person."""
    excluded = None
    for clause in asserted(text):
        if clause.additive:
            continue
        if clause.text.startswith("i ") or "now" in clause.sentence.split():
            excluded = None
        if _PAST_STATE.match(clause.text) or (_PASSING.search(clause.text) and not _ACHIEVED.search(text)):
            excluded = clause.start
        ours = _FIRST_PERSON.search(clause.text, 2) or not known.isdisjoint(terms(clause.text)[:1])
        if excluded != clause.start and (not clause.of_another or ours):
            yield clause


def _names(clauses: list[Clause], *, opening: bool = False) -> frozenset[str]:
    """The capital that opens a sentence marks a name only when asked to."""
    found = []
    for clause in clauses:
        first = _OPENING_WORD.match(clause.sentence)
        doubtful = {first[1]} if first and not (opening and _is_subject(first[1], clause)) else set()
        found += (clause.names - doubtful - _NOT_NAMES).intersection(re.findall(r"[\w&-]+", clause.text))
    return frozenset(terms(" ".join(name for name in found if not name.endswith("day"))))


def _is_subject(word: str, clause: Clause) -> bool:
    return clause.text.startswith((f"{word} is ", f"{word} has "))


def _figures(clauses: list[Clause]) -> frozenset[str]:
    return _figures_in(" ".join(clause.text for clause in clauses))


def _figures_in(text: str) -> frozenset[str]:
    return frozenset(_FIGURE.findall(text.lower()))
