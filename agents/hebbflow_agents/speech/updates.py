"""Whether a later turn is worded as an update of an earlier one. It needs no slot, and knows no topic."""

import re
from collections.abc import Iterator
from enum import Enum

from hebbflow_agents.speech.clauses import Clause, asserted
from hebbflow_agents.speech.frames import frame_of
from hebbflow_agents.speech.reading import any_of, phrase
from hebbflow_agents.speech.vocabulary import DAY, PEOPLE_WORDS, STATES
from hebbflow_agents.text.english import NOT_NAMES, STOP_WORDS
from hebbflow_agents.text.terms import terms


class Update(Enum):
    """How many signs of an update the wording gives."""

    NONE = 0
    UNMARKED = 1
    """It is only a statement about the speaker."""
    POSSIBLE = 2
    """It has a word such as "now", or gives another name or figure."""
    CHANGE = 3
    """It says that something has ended or been replaced."""
    LIKELY = 4
    """It has such a word together with another name or figure, or ends the earlier value by name."""


_BREAK_WITH_THE_PAST = phrase(r"""
    switch(ed|ing) | chang(ed|ing) | swapped | moved | the (move|jump|switch) | relocated | upgraded
    | downgraded | downsized | replac\w+ | traded | transferred | (re)?assigned | promot(ed|ion) | became
    | ditched | dropped | sold | quits? | left | stopped | resigned | retired | cancell?ed | closed | ended
    | (gave|given|broke) up | split | divorced | laid off | instead | no (longer|more) | any ?more
    | not .{1,30} now | (got|getting) rid | goodbye | forget | (up|down|back) (to|on)
    | (went|gone) (up|down|off|back) | upped | raised | lowered | doubled | halved | increased | reduced
    | (took|taken) (over|the top) | overt(ook|aken) | dethroned | become | cut out | have not .{1,40} since
    | handed in | (days|weeks|months) (without|sober|clean|free) | died | passed away
    | is (over|gone|history|no more) | (done|finished) with
""")
_TRUE_NOW = phrase(r"""
    (?<!right )(?<!for )(?<!just )now(?! that) | for good | day one | these days | nowadays | lately
    | currently | new | newly | officially | official | finally | as of | since | again
    | from (this|today|here) | this (term|season|semester|year) | started | joined | signed | settl(ed|ing)
    | first (day|week|month|shift|night|time) | (days|weeks|months) in(to)? | pb | pr | record | best | ever
    | knocked | shaved | reached | day \d at | beat | smashed | hit | arrived | came through | welcomed
    | adopted | are back | is back
    | (^|(i|we|just|and) (have )?)(got|bought|passed|took|picked up|accepted|landed|went)
""")
_PAST_STATE = phrase(r"""
    ^(i|my [\w ]{2,30}?) (was|were|lived|worked|studied|trained|drove|owned|grew up|learn(ed|t)|spent|stayed
        | visited | had(?! (my|the|\w+ surgery)))(?! (promoted|\w+ed|made|given|put|let|laid)\b)
    | ^i (miss|remember|loved) | ^my (first|old|last|previous|former|childhood)(?! (day|week|month|shift))
""")
_PASSING = phrase(r"""
    ^i am (staying|off to|heading|moving|leaving|starting .* (in|next)) | landed in | (an|the) offer
    | emergency | greetings from | here (till|until|for) | summer school
    | ^i (ran|did|woke|ate|swam|rode|walked|cycled|slept|tried|saw|ordered|cooked)(?!.* \d\d?:\d\d:)
    | (until|till) | for (a|the|this|one) (\w+ )?(trip|month|bit|week|weekend|night|day)
""")
_ACHIEVED = phrase("pb | pr | best | record | max | new | ever | beat")
_FOR_ANOTHER = phrase(rf"(bought|got|gave|for) (my|the) {any_of(PEOPLE_WORDS)}(?!')")
_FIRST_PERSON = phrase("i | me | my")
_FIGURE = re.compile(
    r"[\w.+-]{1,64}@[\w.-]{1,63}\w|\d+(?:[:.,-]\d+)*"
    r"|\b(?:(?<=the )one|(?<=to )one|(?<=have )one|two|three|four|five|six|seven|eight|nine|ten|twelve"
    rf"|twice|third|fourth|fifth|sixth|seventh|{DAY.replace('(', '(?:')})"
)
_OPENING_WORD = re.compile(r"\W*([\w&-]+)")
_NOT_NAMES = STOP_WORDS | NOT_NAMES | STATES | {"christmas", "easter"}


def update_of(earlier: str, later: str, question: str) -> Update:
    """Only what the speaker asserts of their own present counts, and it must bring something new."""
    before, asked = list(asserted(earlier)), frozenset(terms(question))
    known = frozenset(terms(earlier)) | asked
    said = list(_own_present(later, known))
    if not before or not said or frame_of(later) == "opens":
        return Update.NONE
    words = " ".join(clause.text for clause in said)
    sentences = " ".join(dict.fromkeys(clause.sentence for clause in said))
    breaks = bool(_BREAK_WITH_THE_PAST.search(sentences))
    if known.issuperset(terms(words)) and not breaks:
        return Update.NONE
    changes = breaks or bool(_TRUE_NOW.search(sentences))
    old_names, old_figures = _names(before) - asked, _figures(before) - _figures_in(question)
    another = bool(
        (old_names and _names(said, opening=changes) - known)
        or (old_figures and _figures(said) - old_figures - _figures_in(question))
    )
    if (changes and another) or (breaks and not old_names.isdisjoint(terms(words))):
        return Update.LIKELY
    if breaks:
        return Update.CHANGE
    if another:
        return Update.NONE if _ACHIEVED.search(question.lower()) else Update.POSSIBLE
    own = any(clause.text.startswith("i ") for clause in said)
    if old_names or old_figures:  # "My phone is slow now" does not say which phone.
        return Update.UNMARKED if changes and own else Update.NONE
    return Update.POSSIBLE if changes else Update.UNMARKED if own else Update.NONE


def _own_present(text: str, known: frozenset[str]) -> Iterator[Clause]:
    """A name that the earlier turn holds is the fact's value, and so is not another person."""
    excluded = None
    for clause in asserted(text):
        if clause.text.startswith("i ") or "now" in clause.sentence.split():
            excluded = None
        passing = _PASSING.search(clause.text) and not _ACHIEVED.search(clause.sentence)
        if clause.additive or passing or _PAST_STATE.match(clause.text) or _FOR_ANOTHER.search(clause.text):
            excluded = clause.start
        ours = _FIRST_PERSON.search(clause.text, 2) or not known.isdisjoint(terms(clause.text)[:1])
        if excluded != clause.start and (not clause.of_another or ours):
            yield clause


def _names(clauses: list[Clause], *, opening: bool = False) -> frozenset[str]:
    """The capital that opens a sentence marks a name only when asked to."""
    found: list[str] = []
    for clause in clauses:
        first = _OPENING_WORD.match(clause.sentence)
        doubtful = {first[1]} if first and not (opening and _is_subject(first[1], clause)) else set()
        found += (clause.names - doubtful - _NOT_NAMES).intersection(re.findall(r"[\w&-]+", clause.text))
    return frozenset(terms(" ".join(name for name in found if not name.endswith("days"))))


def _is_subject(word: str, clause: Clause) -> bool:
    return clause.text.startswith((f"{word} is ", f"{word} has "))


def _figures(clauses: list[Clause]) -> frozenset[str]:
    return _figures_in(" ".join(clause.text for clause in clauses))


def _figures_in(text: str) -> frozenset[str]:
    return frozenset(_FIGURE.findall(text.lower()))
