"""Which of the speaker's facts a question asks for, and whether it wants the present value."""

from collections.abc import Iterator

from hebbflow_agents.speech.reading import LONGEST_SENTENCE, cues, phrase, plain, words_of
from hebbflow_agents.speech.slots import count_slot, event_in, schedule_slot, singular, slot_of

MOST_SLOTS = 8

_ABOUT_THE_SPEAKER = cues("i me my we our im mine")
_I = r"(do|did|am|are|was|have) (i|we)( (currently|now|still|usually|used? to))?"
_ASKED_BY = {
    "home": rf"""
        (where|(what|which) (city|town|country|state|area)) {_I} (live|living|lived|based|move|moved|reside)
        | where (i|we) live | where is home | {_I} live in
    """,
    "address": rf"where {_I} live | what street",
    "employer": rf"""
        (where|who|(what|which) company) {_I} (work(?! out)|working(?! out)|worked|employed) | where i work
        | who employs | my (job|work) situation | {_I} (work (at|for)|employed|have a job)
    """,
    "job": rf"what {_I} (do( for (a living|work))?(?=\W*$)|work as) | what i do for",
    "phone number": r"(what|which) (phone )?number | (reach|call|text) me",
    "email": r"(what|which) e-?mail",
    "car": rf"(what|which) (kind of )?car | {_I} (drive|driving|(have|own) a car)",
    "phone": r"(what|which) (kind of )?phone(?! number)",
    "bank": rf"{_I} bank | (what|which) bank",
    "gym": rf"where {_I} (train|work out|lift) | (what|which) gym",
    "school": rf"""
        where {_I} (study|studying|go to (school|college|university|uni))
        | (what|which) (school|university|college|uni)
    """,
    "major": rf"what {_I} (study|studying|major|majoring)",
    "diet": rf"{_I} (a )?(vegan|vegetarian|pescatarian|eat (meat|fish)) | (what|which) diet",
    "relationship": rf"{_I} (single|married|engaged|dating|seeing|in a relationship) | relationship status",
    "partner": rf"who {_I} (married|engaged|dating|seeing|with) | {_I} single",
    "medication": r"(what|which) (medication|meds|medicine)",
    "rent": r"(in|for) rent | much rent",
    "salary": rf"how much {_I} (earn|make|paid)",
    "weight": rf"{_I} weigh",
    "age": r"how old am i",
    "name": r"who am i(?=\W*$) | what am i called",
    "pronouns": r"(what|which) pronouns",
    "birthday": r"when was i born",
    "shift": r"(what|which) shifts?",
    "when:wake": rf"{_I} (wake|get) up",
    "when:bed": rf"{_I} go to (bed|sleep)",
    "habit:coffee": r"drink coffee | much coffee",
    "habit:alcohol": rf"{_I} (drink( alcohol)?(?=\W*$)|sober)",
    "habit:smoking": rf"{_I} smoke",
}  # fmt: skip
_ASKS = {slot: phrase(pattern) for slot, pattern in _ASKED_BY.items()}
_NOUN = r"""
    ((?!(is|are|was|do|did|now|these|at|in|on|for|again|called|before|currently|and|right|i|am|to
        | have)\b)[\w-]+ ?){1,4}
""".strip()
_MY = phrase(rf"""
    (?P<ask>what|who|when|where|which|how \w+|what (time|day)|remind me( of| what)?|tell me|remember
        | know)( (is|are|was|were|does|do))?
    (my|our) ((previous|old|former|last) )?(?P<topic>{_NOUN})
""")
_KIND = phrase(rf"(what|which) (kind of |type of )?(?P<topic>{_NOUN}) {_I} (use|have|own|on|with|using|see)")
_HOW_MANY = phrase(rf"how many (?P<topic>{_NOUN})")
_WHEN = phrase(rf"(when|what (time|days?)) ({_I} (have|go to|do|play)|is) (?P<topic>{_NOUN})")
_DOSE = phrase(
    r"""
    (dose|dosage|mg) of (my )?(?P<drug>\w+) | how much (?P<drug2>\w+)(?= .*(take|taking|on))
    | (?P<drug3>\w+) (dose|dosage)
    """
)
_STANCE = phrase(rf"{_I} (?P<verb>like|love|enjoy|hate|use|allergic to) (?P<topic>{_NOUN})")
_RECORD = phrase("pb | pr | best | record | max | fastest | longest | heaviest")
_STANCE_SLOT = {"use": "uses", "allergic to": "allergy"}

_HISTORY = phrase(r"""
    (did (i|we) use|(i|we) used) to | (?<!am )(?<!get )used to be | previously | formerly | originally
    | in the past | back then
    | (my|our) (previous|former|old|earlier|original|prior|ex|first (job|car|home|phone)|last (job|car
        | address|employer|phone))
    | (did|was|were) (i|we|my|our) .{0,60}(before | prior to | at first | initially | at the time)
    | (did (i|we) (live|work|study|drive)|was (i|my)) .{0,40}(in (19|20)\d\d | last year | years ago)
    | have (i|we) (ever )?(lived|worked|owned) | (over time|over the years) | how has my [\w ]{1,30} changed
""")
_PRESENT = phrase(r"""
    (do|am|are|have|can people) (i|we) | (is|are|does|do) (my|our) | (where|what|who|which \w+) (i|we) \w+
    | (what|who|where|when) (my|our) [\w ]{2,30} (is|are) | remind me (of )?(my|our)
    | (reach|call|contact|for) me | who \w+s me
    | (what|which|who|how \w+) [\w ]{0,30}(is|are) [\w ]{0,30}(my|our) | ^(when|what (time|day)) is
""")
_NOT_THE_PRESENT = phrase(r"""
    did | was | were | had | will | would(?! you) | should | going to | ever | recommend\w* | suggest\w*
    | advice | tips | ideas
""")


def slots_asked(question: str) -> list[str]:
    """Name the slots that would hold the answer. A slot that the user has never filled costs nothing."""
    question = question[-LONGEST_SENTENCE:]
    if _ABOUT_THE_SPEAKER.isdisjoint(words_of(question)):
        return []
    said = plain(question.replace("’", "'")).replace("favorite", "favourite").replace("go-to", "favourite")
    listed = [slot for slot, pattern in _ASKS.items() if pattern.search(said)]
    return list(dict.fromkeys([*listed, *_named_slots(said)]))[:MOST_SLOTS]


def asks_history(question: str) -> bool:
    """Tell whether the question wants a value that has since been replaced."""
    return bool(_HISTORY.search(plain(question[-LONGEST_SENTENCE:].replace("’", "'"))))


def asks_own_present(question: str) -> bool:
    """Tell whether the speaker asks how something of their own stands now."""
    said = plain(question[-LONGEST_SENTENCE:].replace("’", "'"))
    return bool(_PRESENT.search(said)) and not _NOT_THE_PRESENT.search(said) and not _HISTORY.search(said)


def _named_slots(said: str) -> Iterator[str]:
    if _RECORD.search(said) and (event := event_in(said.rstrip("?!. "))):
        yield f"record:{event}"
    if mine := _MY.search(said):
        topic = mine["topic"].strip()
        yield slot_of(topic)
        if mine["ask"] in ("when", "what time", "what day") and topic != "birthday":
            yield schedule_slot(topic)
    elif when := _WHEN.search(said):
        yield schedule_slot(when["topic"])
    if kind := _KIND.search(said):
        yield slot_of(kind["topic"])
    if many := _HOW_MANY.search(said):
        yield count_slot(many["topic"].split()[-1])
    if dose := _DOSE.search(said.replace("what dose", "dose")):
        yield f"dose:{dose['drug'] or dose['drug2'] or dose['drug3']}"
    if stance := _STANCE.search(said):
        family, topic = _STANCE_SLOT.get(stance["verb"], "likes"), stance["topic"].strip()
        yield f"{family}:{singular(topic) if family == 'allergy' else topic}"
