"""General patterns, which make a slot of whatever follows "my" or "I switched"."""

import re
from collections.abc import Iterator

from hebbflow_agents.speech.reading import any_of, phrase
from hebbflow_agents.speech.rules.rule import Fact, Found, fills, means, rule
from hebbflow_agents.speech.slots import (
    DATE,
    EMAIL,
    NONE,
    PHONE_NUMBER,
    TIME,
    brand_slot,
    count_slot,
    schedule_slot,
    singular,
    slot_of,
    topic_of,
    value_of,
)
from hebbflow_agents.speech.vocabulary import (
    BRANDS,
    JOBS,
    PARTNER_WORDS,
    PASSING_TOPICS,
    PEOPLE,
    PEOPLE_WORDS,
    PETS,
    PROVIDER_WORDS,
    PROVIDERS,
    STATES,
    listed,
)

_MAKE_CUES = " ".join(max(re.split(r"\W", name), key=len) for name in BRANDS if name != "at&t")
_TOPIC = r"((?!(is|are|was|to|from|and|with|for|that|i|my|has|in|at|the|a|an|it) )[\w-]+ ){0,3}?[\w-]+"
_CHANGED = """
    (switched|changed|swapped|moved|updated|upgraded|transferred|traded|replaced|renamed|dyed|raised
        | increased|upped|lowered|reduced|cut|bumped|put|set)
""".strip()
_CHANGE_CUES = _CHANGED.strip("()").replace("|", " ")
_NOT_CURRENT = listed(
    """
    old first last previous former ex childhood original dream ideal next future other second only biggest
    least worst
    """
)
_NAMED = listed(f"{PARTNER_WORDS} {PROVIDER_WORDS}")
_FREE_TEXT = ("favourite:", "major", "name", "my:surname", "medication", "diet")
_READ_ELSEWHERE = ("phone number", "email", "pronouns", "rent", "name")
_NOW = phrase("now | these days | nowadays | new | changed | switched | as of")
_FOR_SOMEONE = phrase(rf"for (my |our |the )?({any_of(PEOPLE_WORDS)}|him|her|them) | as a (gift|present)")


def _owned(found: Found, topic: str, said: str, *, changed: bool) -> Iterator[Fact]:
    """Read "my <topic> is <said>" only where it says which one: "a Kia" does, and "broken" does not."""
    words, value = topic_of(topic).split(), value_of(said)
    if (
        not words
        or not _NOT_CURRENT.isdisjoint(words)
        or (words[-1] in PASSING_TOPICS and "favourite" not in words)
    ):
        return
    slot = count_slot(words[-2]) if words[-1] == "count" and len(words) > 1 else slot_of(topic)
    if slot == "birthday":
        yield from [Fact(slot, date[0])] if (date := DATE.search(said)) else []
    elif slot.startswith("my:") and (time := TIME.match(said.removeprefix("on ").removeprefix("at "))):
        yield Fact(schedule_slot(topic), time[0].replace("days", "day"))
    elif slot == "name" and changed:
        yield Fact(slot, value)
    elif (
        not value
        or slot in _READ_ELSEWHERE
        or (EMAIL.match(said) and slot == "address")
        or (slot == "phone" and PHONE_NUMBER.match(said))
    ):
        return
    elif words[-1] in PEOPLE | PETS | PROVIDERS and not slot.startswith("favourite:"):
        yield from _named(found, slot, words, said)
    elif _identifies(found, slot, said, value, changed=changed):
        yield Fact(brand_slot(value) or slot if slot == "my:membership" else slot, value)
    elif slot.startswith("my:") and _describes(said, value):
        yield Fact(slot, value, exclusive=bool(_NOW.search(found.clause.sentence)))


def _named(found: Found, slot: str, topic: list[str], said: str) -> Iterator[Fact]:
    """Of another person, only the name is a fact about the speaker. There may be several sisters."""
    name = value_of(said)
    titled = said.startswith(("dr ", "dr. ", "called ", "named "))
    if titled or (
        found.is_name(name)
        and not said.startswith(("a ", "an ", "in ", "at ", "on ", "the ", "to ", "with "))
    ):
        name = " ".join(word for at, word in enumerate(name.split()[:2]) if at == 0 or found.is_name(word))
        if not name.endswith(("ish", "ese", "ican")):
            yield Fact(slot, name.removesuffix("'s"), exclusive=topic[-1] in _NAMED or topic[0] == "best")


def _identifies(found: Found, slot: str, said: str, value: str, *, changed: bool) -> bool:
    first = value.split()[0]
    if slot.startswith("record:") or slot in ("salary", "weight", "age"):
        return any(map(str.isdigit, value)) and slot != "record:"
    if slot.startswith(_FREE_TEXT):
        return found.is_name(value) or first not in STATES or said.startswith("a flat ")
    if slot in ("car", "phone", "laptop"):
        return brand_slot(value) == slot or (
            found.is_name(value) and not said.startswith(("at ", "in ", "with "))
        )
    if slot == "home":
        return found.is_name(value)
    if slot == "job":
        return (
            not JOBS.isdisjoint(value.split())
            or (said.startswith(("in ", "as ")) and value.endswith("ing"))
            or (changed and first not in STATES)
        )
    if brand_slot(value) == slot:
        return True
    if first in STATES or (
        said.startswith(("in ", "on ", "at "))
        and slot in ("employer", "gym", "bank", "school")
        and not changed
    ):
        return False
    return changed or found.is_name(value) or first[0].isdigit() or bool(brand_slot(value))


def _describes(said: str, value: str) -> bool:
    words = value.split()
    return (
        len(words) <= 2 and STATES.isdisjoint(words) and not words[0].endswith(("ing", "ed", "ly"))
    ) or value == "red"


@rule(
    "my our new & is are; my our & s & # name called a an; favourite favorite fave fav; my & go & to",
    rf"""
    (^|(?<=and ))(my|(?=new |favourite )) ?(?P<topic>{_TOPIC}( (of all time|ever|(in|on|at
        | for) \w+))?)('s name)? (is|are)( (up|down) to)? (?P<value>.+)
    | ^(?P<value2>(?!it |that |this |there |what |he |she |they |here |which |those |these )[^,]{{2,40}}?)
        (is|are|became|has become|(has |have )?(replaced|overtaken|overtook|dethroned) .{{1,30}} as) my
        (?P<topic2>{_TOPIC})($| (of|ever|and|from|since))
    """,
)
def _is(found: Found) -> Iterator[Fact]:
    yield from _owned(found, found.group("topic"), found.group("value"), changed=False)


@rule("favourite favorite fave fav", rf"^(it|that|they) (is|are) my (?P<topic>(new )?favourite {_TOPIC})$")
def _it_is(found: Found) -> Iterator[Fact]:
    before = found.turn.partition(f" | {found.clause.text}")[0].rpartition(" | ")[2]
    if before != found.clause.text and not before.endswith(found.clause.text):
        named = _PRAISE.sub("", before).strip()
        yield Fact(slot_of(found.group("topic")), value_of(named) or named[:60])


_PRAISE = phrase(
    r"^(nothing beats|i (love|adore|saw|watched|read|tried|finished|rewatched|am obsessed with))"
)


@rule(
    "new & my our got have bought found; favourite favorite fave fav; new & car phone job address boss score",
    rf"""
    (^|(?<=my )|(?<=i got a )|(?<=i have a )|(?<=i bought a )|(?<=i found a ))(?P<topic>(new
        | favourite) {_TOPIC.replace("(is|", "(is|today|started|")})~
        ( started)?( (today|yesterday|last \w+|this \w+|arrived|came|unlocked|alert))?$
    """,
)
def _new_one(found: Found) -> Iterator[Fact]:
    """The value follows a comma or a colon: "picked up my new car, a Kia Niro"."""
    said = found.following.removeprefix("it is ").removeprefix("her name is ").removeprefix("his name is ")
    if not said.startswith(("i ", "my ", "it ", "he ", "she ", "they ")):
        yield from _owned(found, found.group("topic"), said, changed=False)


@rule(
    f"{PARTNER_WORDS.replace('é', '')} {PROVIDER_WORDS} & my our new see seeing have switched",
    rf"""
    (my|(?<=i see )an?|(?<=i have )an?|(?<=i am seeing )an?|(?<=i started seeing )an?|(?<=i switched to )an?
        | ^(?=new )) ?(new )?(?P<topic>{any_of(" ".join(_NAMED))})~
        ( (?P<value>(?!is |was |and ).+)|$)
    """,
)
def _introduced(found: Found) -> Iterator[Fact]:
    """ "My girlfriend Sofia", "my dentist, Dr. Fox"."""
    topic, said = found.group("topic"), found.group("value")
    if not said and len(found.following.split()) <= 3:
        said = found.following
    if said and not TIME.match(said):
        yield from _named(found, slot_of(topic), [topic], said)


@rule(
    "dr", r"^i (see|am seeing|started seeing|switched to|go to|am with|registered with) (?P<value>dr\.? .+)"
)
def _sees(found: Found) -> Iterator[Fact]:
    kinds = [word for word in map(singular, found.turn.split()) if word in PROVIDERS]
    yield from _named(found, slot_of(kinds[0] if kinds else "doctor"), ["doctor"], found.group("value"))


@rule(
    f"""
    switched changed; {_CHANGE_CUES} went gone dropped rose hit reached grown & my our; went gone & up down &
    #
    """,
    rf"""
    (^i|^they|^(my |the )?(doc|doctor|landlord|work|bank|boss|company)) {_CHANGED}( in)?
        (my (old )?|(?=\w+s\b))(?P<topic>{_TOPIC})( (over|up|down|back|in))?( from [^,]{{1,30}}?)?
        (to|for|with) (?P<value>.+)
    | ^(my |(?=salary|pay|weight|commute|mortgage))(?P<topic2>{_TOPIC})
        (has |have |got |was |has been )?({_CHANGED}|went|gone|dropped|rose|is (?=up|down))
        ?(up |down )?(from [^,]{{1,30}}? )?to (?P<value2>.+)
    | ^(my (?P<topic4>{_TOPIC}) (hit|reached)(?= \d) | i (dyed|painted) my (?P<topic5>hair|room|house))
        (?P<value3>.+)
    | ^i (switched|changed) (?P<topic3>{_TOPIC})$
    """,
)
def _changed(found: Found) -> Iterator[Fact]:
    topic, said = found.group("topic"), found.group("value")
    if (
        not PEOPLE.isdisjoint(topic.split())
        or topic.split()[-1] in PETS
        or "mg" in said
        or topic.startswith("to ")
    ):
        return
    if said:
        yield from _owned(found, topic, said, changed=True)
    elif topic.endswith("s") and singular(topic) not in PASSING_TOPICS:
        yield Fact(slot_of(topic), "another")


@rule(
    f"""
    {_MAKE_CUES};
    drive driving & a an; use using & i
    """,
    r"""
    ^i ((?P<drives>drive|am driving) | (?P<uses>use|am using) | own | have | got | bought | leased
        | picked up | am (on|with) | am rocking | run
        | (?P<swap>switched|changed|swapped|moved|upgraded|traded|replaced|ditched|went|migrated
        | sold)( .{1,40}?)?? (to|for|with)
        | (?P<visits>go to) | \w+( \w+){0,4} my new) (?P<value>.+)
    """,
)
def _has(found: Found) -> Iterator[Fact]:
    said, value = found.group("value"), found.value
    if not value or _FOR_SOMEONE.search(said) or "'s " in said or not PEOPLE.isdisjoint(value.split()):
        return
    article = said.startswith(("a ", "an "))
    slot = brand_slot(value, sure=article or found.is_name(value) or bool(found.group("swap")))
    if found.group("visits") and slot != "gym":
        return
    if found.group("swap") == "went" and " with " not in found.match[0]:
        return
    if slot:
        yield Fact(slot, value, exclusive=not (found.group("uses") and slot in ("bank", "gym")))
    elif found.group("drives") and article and value.split()[0] not in STATES:
        yield Fact("car", value)
    elif found.group("uses") and found.is_name(value) and not said.startswith(("my ", "the ", "a ")):
        purpose = _PURPOSE.search(said)
        yield Fact(slot_of(value_of(purpose["topic"])), value) if purpose else Fact(f"uses:{value}", "yes")


_PURPOSE = phrase(r"(for|as) (?P<topic>.+)")


@rule(
    """
    switched swapped ditched dropped sold cancelled canceled stopped replaced traded rid longer anymore
    migrated scrapped totaled totalled closed
    """,
    r"""
    ^i ((switched|migrated|moved)( over)? from | swapped | ditched | sold | cancell?ed | replaced
        | traded( in)? | got rid of | scrapped | totall?ed
        | stopped using | (do )?not (use|have|own|drive)) (?P<value>.+)
    """,
)
def _gave_up(found: Found) -> Iterator[Fact]:
    value = found.value.removesuffix(" membership").removesuffix(" subscription")
    if slot := brand_slot(value):
        yield Fact(slot, f"not {value}")
    elif (slot := slot_of(value)) in BRANDS.values():
        yield Fact(slot, NONE)
    elif found.is_name(value):
        yield Fact(f"uses:{value}", "no")


@rule(
    "longer anymore",
    r"""
    ^i ((do )?not (?P<topic>live|work|study|train|bank)|am not (?P<topic2>living|working|studying))
        (in|at|for|with) (?P<value>.+)
    | ^i am not (an? (?P<value2>.+))
    """,
)
def _no_longer(found: Found) -> Iterator[Fact]:
    slot = _SLOT_OF_VERB.get(found.group("topic")[:3], "job")
    if found.value and (slot != "job" or found.value.split()[-1] in JOBS):
        yield Fact(slot, f"not {found.value}")


_SLOT_OF_VERB = {"liv": "home", "wor": "employer", "stu": "school", "tra": "gym", "ban": "bank"}

RULES = (
    _is,
    _it_is,
    _new_one,
    _introduced,
    _sees,
    _changed,
    _has,
    _gave_up,
    _no_longer,
    fills("motorbike", "ride & a an", r"^i ride an? (?P<value>(?!bike|bus|train|lot|horse).+)"),
    means({"car": NONE}, "free & car", r"^i (am|went|am going) car.free"),
)
