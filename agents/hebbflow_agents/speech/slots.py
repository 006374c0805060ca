"""Turns the words for a topic into a slot, and the words after it into a value."""

import re

from hebbflow_agents.speech.reading import phrase
from hebbflow_agents.speech.vocabulary import (
    AMBIGUOUS_BRANDS,
    BRANDS,
    CLOCK,
    DAY,
    MONTH,
    NUMBERS,
    SYNONYMS,
    TOPICS,
    by_word,
    listed,
)

NONE = "none"
"""The value of a slot that has been emptied. "not x" withdraws x and leaves any other value standing."""

LONGEST_VALUE = 6

_MODIFIERS = listed("my the a an new current main primary usual regular own absolute personal latest actual")
_OCCASIONS = listed(
    "class classes lesson lessons session sessions practice meeting appointment slot night weekly"
)
_VALUE_ENDS = phrase(rf"""
    and | but | so | with | for | since | because | as | when | whenever | where | which | who | that | after
    | from | while | if | last | this | today | yesterday | tonight | again | instead | too | anymore
    | any more | not | is | was | i | my | in | on | at | to | by | about | near | though | these | here
    | there | (?<=. )(full|part).time | permanently | please
    | (a|an|\d+|two|three|four|five|six|ten|a few|a couple of) (day|week|month|year)s?
    | a (month|year|day|week) | per | over | back | ever | every | starting | until | going | now | then
    | nearly | almost | ago | earlier | {DAY}(?<=.{{10}})
""")
_OPENING = re.compile(
    r"(?:(?:a|an|the|my|new|used|old|full.time|part.time"
    r"|called|named|about|around|over|on|at|in|to|with|dr\.?) )*"
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})|[$£€]")
PHONE_NUMBER = re.compile(r"(?<![\w:.])\+?\d[\d -]{5,18}\d(?!\w)")
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}")
TIME = phrase(
    rf"""
    {DAY}s?( (and|&) {DAY}s?)?( (morning|afternoon|evening|night)s?)?( at ({CLOCK}|\d\d?))? | {CLOCK}
    | (?<=at )\d\d?
    """
)
DATE = phrase(
    rf"{MONTH} (the )?\d\d?(st|nd|rd|th)? | \d\d?(st|nd|rd|th)? (of )?{MONTH} | \d\d?[/.-]\d\d?([/.-]\d+)?"
)

_EVENTS = by_word({
    "half marathon": "half_marathon half-marathon half", "marathon": "marathon", "5k": "5k 5km parkrun 5_km",
    "10k": "10k 10km 10_km", "mile": "mile", "deadlift": "deadlift deadlifted deadlifts",
    "bench": "bench benched", "squat": "squat squatted squats", "plank": "plank planked",
    "ride": "ride cycled rode bike cycle cycling", "swim": "swim swam swum", "hike": "hike hiked",
    "pull-ups": "pull-ups pullups pull_ups pull-up", "push-ups": "push-ups pushups push_ups push-up",
    "run": "run ran",
})  # fmt: skip
_EVENT_ORDER = sorted(_EVENTS, key=lambda word: (_EVENTS[word] == "run", word == "half", -len(word), word))
RECORD_WORDS = listed("pb pr best record max 1rm longest fastest heaviest furthest farthest highest")
_NOT_AN_EVENT = RECORD_WORDS | _MODIFIERS | listed("time score high top ever in on at for is of")


def value_of(words: str) -> str:
    """Keep the noun phrase that opens `words`: "a Kia Niro last week" gives "kia niro"."""
    opening = _OPENING.match(words)
    words = words[opening.end() if opening else 0 :]
    end = _VALUE_ENDS.search(words)
    kept = _THOUSANDS.sub("", words[: end.start()] if end else words).split()[:LONGEST_VALUE]
    return " ".join(kept).strip(".,:'-_ ")


def topic_of(words: str) -> str:
    topic = " ".join(word for word in words.split() if word not in _MODIFIERS)
    return SYNONYMS.get(topic, topic)


def slot_of(words: str) -> str:
    """Name the slot for "my <words>"."""
    topic = topic_of(words)
    if topic.startswith("favourite "):
        thing = re.sub(r"^(?:kind|type) of | (?:of all time|ever|in the world)$", "", topic[10:])
        return f"favourite:{SYNONYMS.get(thing, thing)}"
    if "high score" in topic or (not RECORD_WORDS.isdisjoint(topic.split()) and topic != "best friend"):
        return record_slot(topic)
    return TOPICS.get(topic) or TOPICS.get(singular(topic)) or f"my:{singular(topic)}"


def event_in(words: str) -> str | None:
    padded = f" {words} "
    return next((_EVENTS[word] for word in _EVENT_ORDER if f" {word} " in padded), None)


def record_slot(words: str) -> str:
    return f"record:{event_in(words) or ' '.join(w for w in words.split() if w not in _NOT_AN_EVENT)}"


def schedule_slot(words: str) -> str:
    """ "My weekly yoga class" and "yoga" are one appointment."""
    topic = topic_of(words)
    if TOPICS.get(topic, "").startswith("when:"):
        return TOPICS[topic]
    kept = " ".join(singular(word) for word in topic.split() if word not in _OCCASIONS) or topic
    return f"when:{_ACTIVITIES.get(kept, kept)}"


_ACTIVITIES = {"swimming": "swim", "running": "run", "climbing": "climb", "stand-up": "standup"}


def count_slot(noun: str) -> str:
    one = SYNONYMS.get(noun) or SYNONYMS.get(singular(noun), singular(noun))
    return f"count:{one}es" if one.endswith(("s", "x", "ch", "sh")) else f"count:{one}s"


def singular(noun: str) -> str:
    if noun.endswith("ies") and noun not in ("movies", "series", "cookies"):
        return f"{noun[:-3]}y"
    if noun.endswith(("sses", "ches", "shes", "xes")):
        return noun[:-2]
    return noun[:-1] if noun.endswith("s") and not noun.endswith(("ss", "us", "is", "series")) else noun


def digits(number: str) -> str:
    return NUMBERS.get(number, number.replace(",", ""))


def brand_slot(value: str, *, sure: bool = True) -> str | None:
    """Tell what kind of thing `value` is, if it holds a known make. Without `sure`, "golf" is a game."""
    words = value.split()
    for size in (3, 2, 1):
        for at in range(len(words) - size + 1):
            name = " ".join(words[at : at + size])
            if name in BRANDS and (sure or name not in AMBIGUOUS_BRANDS):
                return None if _ACCESSORIES.intersection(words) else BRANDS[name]
    return None


_ACCESSORIES = listed("""
    case charger cable watch tv buds tablet tab fridge club clubs ball shirt lesson lessons game
    monitor account card router lego toy stock shares dealer dealership app class tournament course trip art
    playlist extension microwave machine dishwasher oven freezer printer soundbar speaker headphones earbuds
    mower lawnmower generator motorbike scooter keyboard
""")
