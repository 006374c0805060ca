"""Statements that hold in one setting or for one time only, and so end no earlier statement."""

from hebbflow_agents.speech.clauses import Clause
from hebbflow_agents.speech.reading import phrase
from hebbflow_agents.speech.rules.rule import Fact
from hebbflow_agents.speech.vocabulary import MONTH

_NEVER_ADDED_TO = ("count", "record", "dose", "likes", "habit", "allergy", "condition", "uses", "age")
"""Slots so narrow that "also" introduces the slot, not a second value in it."""
_ONE_PER_SETTING = (
    "home",
    "employer",
    "job",
    "school",
    "gym",
    "bank",
    "car",
    "phone",
    "laptop",
    "diet",
    "my",
)

_ANOTHER_TIME = phrase(rf"""
    ^i (\w+ed|got|went|left|quit|took|bought|sold|broke|became) .*(in (19\d|20[01])\d | in 202[0-3]
        | years ago | once | in (college|school|uni) | for (a|\w+) (year|month)s?)(?!.* since)
    | (starting|start|starts) (in {MONTH} | next) | one.off | (early|late) today | rent (it )?out | to qualify
""")
_INTRODUCED = phrase(r"^(?P<label>[^:]{3,80}): (i|my|we|our)")
"""What follows a colon is often someone else's words, unless it is brought as news."""
_NEWS = phrase(r"""
    news | update\w* | fyi | btw | ps | chang\w+ | correction | note | remember | reminder | record
    | official\w* | new | now | done | guess what | heads up | confession | actually | twist | milestone
    | finally | happened
""")
_ONE_WEEK = phrase(r"(?<!of )(?<!from )(?<!starting )this (week|weekend)")
_AFTER_THE_VALUE = phrase(r"""
    (in|on|at|for|from|during|over|when|whenever|every|till|until)~
        (?! (\w+ ){0,3}(years?|months|ages|living|good|weekdays)\b) (?P<next>\w+)
    | at work | sometimes | occasionally
""")
_A_SETTING = phrase(r"""
    ^(for|while|when|during|on|at|as an?) | ^i (do|live near|enrolled|am the \w+$)
    | at (the|my) (office|studio|shop) | (rent|number|email) for (my|the)
    | (garage|studio|storage|office|parking) rent | treadmill | indoor | best .{0,20}this (year|season)
    | (in|on|at) my (class|team|course) | staying | on holidays? | with the baby
""")
_CHANGE = phrase("""
    now | nowadays | these days | new | no longer | any ?more | officially | as of | since | instead | finally
    | switched | changed | swapped | moved | relocated | upgraded | replaced | traded | transferred | quit
    | promoted | sold | ditched | stopped | resigned | joined | became | started | left | settled | reassigned
""")


def may_be_one_more(clause: Clause, fact: Fact) -> bool:
    """Tell whether an earlier value may well stand beside this one, as with "I drive a van at work"."""
    family = fact.slot.partition(":")[0]
    if (clause.additive and family not in _NEVER_ADDED_TO) or _ANOTHER_TIME.search(clause.text):
        return True
    if "start" in clause.sentence and _ANOTHER_TIME.search(clause.sentence):
        return True
    if (introduced := _INTRODUCED.match(clause.sentence)) and not _NEWS.search(introduced["label"]):
        return True
    if family == "when" and _ONE_WEEK.search(clause.sentence):
        return True
    if _CHANGE.search(clause.sentence) or fact.value == "no" or fact.value.startswith("not "):
        return False
    if _A_SETTING.search(clause.text):
        return True
    limit = family in _ONE_PER_SETTING and _AFTER_THE_VALUE.search(clause.text.partition(fact.value)[2])
    if not limit:
        return False
    place = limit["next"] in clause.names and not limit["next"].endswith(("day", "days"))
    return not place or family in ("car", "phone")
