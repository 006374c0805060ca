"""Facts whose value is a figure: contact details, records, doses, counts, money and times."""

from collections.abc import Iterator

from hebbflow_agents.speech.reading import any_of, phrase
from hebbflow_agents.speech.rules.rule import Fact, Found, fills, rule
from hebbflow_agents.speech.slots import (
    EMAIL,
    PHONE_NUMBER,
    RECORD_WORDS,
    TIME,
    count_slot,
    digits,
    event_in,
    schedule_slot,
    singular,
    value_of,
)
from hebbflow_agents.speech.vocabulary import (
    CLOCK,
    DAY,
    DAY_WORDS,
    NUMBER,
    PEOPLE_WORDS,
    PET_WORDS,
    STATES,
    listed,
)

_MONEY = r"[$£€]?\d[\d,.]*k?"
_MEASURE = phrase(
    r"""
    \d+:\d\d(:\d\d)? | \d+h ?\d+m? | (?!(5|10) ?km?\b)\d[\d.,]* ?(kgs?|kilos|lbs?|pounds|miles|km|k|m|minutes
        | mins?|seconds|hours|reps)?
    """
)
_NOT_MINE = phrase(
    rf"""
    (his|her|their|your|\w+'s|world|course|{any_of(PEOPLE_WORDS)} is)
        (\w+ ){{0,2}}(pb|pr|best|record|max|number|email|dose)
    """
)
_DOSE = phrase(r"\d[\d.]* ?(mg|mcg|ml|iu|units|micrograms|milligrams)")
_COMMON_DRUGS = """
    insulin lithium adderall ritalin vyvanse concerta zoloft prozac lexapro wellbutrin ozempic warfarin
    melatonin aspirin synthroid lipitor effexor sertraline fluoxetine citalopram escitalopram metformin
    lisinopril atorvastatin levothyroxine amlodipine omeprazole venlafaxine bupropion propranolol
"""
_DRUG = phrase(rf"""
    (?!april|adrenaline)\w\w+(aline|oxetine|opram|formin|statin|pril|sartan|olol|azole|dipine|oxine|azepam
        | triptyline|faxine|apine|cillin
        |glutide|pentin|trigine|propion|isone|phenidate|profen|azodone|iptan|thiazide|tretinoin|olactone)
    | {any_of(_COMMON_DRUGS)}
""")
_ADJUSTED = (
    "upped raised increased lowered reduced bumped dropped cut doubled halved put started switched up down"
)
_NOT_KEPT = listed("""
    second minute hour day night week month year time question idea option thing problem issue choice
    reason point way exam meeting interview ticket point request concern thought task more other of percent
    dollar pound error file column list deadline assignment essay egg guest mile kilo lb kg
""")
_KEPT = rf"""
    (?P<noun>((?!of |and |more |other |in |on |at |to |for )[a-z-]+ ){{0,2}}?([a-z-]+[^\Wsu]s|children|\w*fish
        | sheep|{any_of(PET_WORDS)}|kid|car))
""".strip()


@rule(
    "# & number cell mobile phone reach text call contact whatsapp ring reachable",
    r"""
    (my|new) ((new|cell|mobile|phone|contact) ){0,3}(number|cell|mobile|phone)(?! from)
    | (changed|switched) numbers
    | number for me | old number(?! (was|is)) | (reach|text|call|contact|ring|whatsapp|get) me | reachable
    """,
)
def _phone_number(found: Found) -> Iterator[Fact]:
    number = PHONE_NUMBER.findall(found.turn.replace("(", "").replace(") | ", " "))
    if number and _is_own_contact(found):
        current = number[0] if _OLD_ONE_LAST.search(found.turn) else number[-1]
        yield Fact("phone number", "".join(filter(str.isdigit, current)))


def _is_own_contact(found: Found) -> bool:
    anothers = found.clause.of_another and " me" not in found.match[0]
    return not (anothers or _NOT_MINE.search(found.turn) or _QUALIFIED.search(found.clause.text))


_QUALIFIED = phrase(
    r"""
    (work|office|landline|home|business|school) (\w+ )?(number|e-?mail|phone|address|line) | at work
    | old \w+ (was|is)
    """
)
_OLD_ONE_LAST = phrase(r"(not|instead of|old one|was) \S*[\d@]\S*")


@rule(
    "email emails mail address reach contact write inbox",
    r"""
    (my|new) (new |personal )?(e-?mail|address)
    | (e-?mail|reach|contact|write to) me | ^i (moved|switched|changed) .*(e-?mails?|@\w+)
    | ^i (do )?not use .*(inbox|e-?mail|address)
    """,
)
def _email(found: Found) -> Iterator[Fact]:
    address = EMAIL.findall(found.turn)
    if address and _is_own_contact(found):
        yield Fact("email", address[0] if _OLD_ONE_LAST.search(found.turn) else address[-1])


@rule(
    f"pb pr; # & {' '.join(sorted(RECORD_WORDS))} time",
    r"""
    (my|new|a|^the) ([\w-]+ ){0,3}?(pb|pr|1rm|max|record|best(?! (friend|guess|way|bet))|longest|fastest
        | heaviest|furthest|farthest)
    | ^(pb|pr|personal best) | my [\w ]{2,15} time (is|down to)
    | (fastest|longest|heaviest|best) (\w+ )?(ever|yet)
    """,
)
def _record(found: Found) -> Iterator[Fact]:
    if (
        found.clause.of_another
        or _NOT_MINE.search(found.turn)
        or not _OWN_RECORD.search(found.clause.text)
        or _SHORT_OF.search(found.turn)
    ):
        return
    event = event_in(found.clause.text) or event_in(found.turn)
    figures = [
        m[0].strip()
        for m in _MEASURE.finditer(found.turn)
        if not _FORMER.search(found.turn, max(m.start() - 30, 0), m.start())
    ]
    if event and figures:
        yield Fact(f"record:{event}", next((f for f in figures if ":" in f), figures[0]).replace(" ", ""))


_OWN_RECORD = phrase("my | i | new | pb | pr | personal | ever | yet")
_SHORT_OF = phrase(
    r"""
    (off|short of|slower than|behind|near|missed|not) (my|a) (\w+ )?(pb|pr|best|record
        | max)(?<!off my time)(?! (by|with))
    """
)
_FORMER = phrase(r"(from|was|old \w+( of)?|previous \w+( of)?|by)(?= $)")


@rule(
    f"""dose dosage prescribed; # & take taking on {_ADJUSTED};
    switched swapped stopped came & off from me taking; {_COMMON_DRUGS}""",
    r"""
    ^i (take|am taking|am on|started( on| taking)?|was prescribed|am (up|down) to|went (up|down))
    | (?P<no>^i (stopped( taking)?|came off|am off|quit|(do )?not take|am not (on|taking))|took me off)
    | (?P<swap>(switched|swapped|changed|moved) (me|my \w+)|^i (switched|swapped|changed))
    | (upped|raised|increased|lowered|reduced|bumped|dropped|cut|doubled|halved|put|has|started|prescribed)
        (me|my|the dose) | my (\w+ )?(dose|dosage)
    """,
)
def _medication(found: Found) -> Iterator[Fact]:
    drugs = _DRUG.findall(found.clause.text)
    doses = _DOSE.findall(found.clause.text) or ([] if found.group("no") else _DOSE.findall(found.following))
    if doses and not drugs:
        named = _DOSE_OF.search(found.clause.text)
        drugs = _DRUG.findall(found.turn)[:1] or ([named["drug"] or named["drug2"]] if named else [])
    if not drugs or _NOT_MINE.search(found.clause.text):
        return
    if found.group("no") or (found.group("swap") and len(drugs) > 1):
        yield Fact(f"dose:{drugs[0]}", "none")
        drugs = drugs[1:]
    elif found.group("swap") and not doses:
        yield Fact("medication", drugs[0])
    for drug in drugs[:1]:
        yield Fact(f"dose:{drug}", doses[-1].replace(" ", "") if doses else "some", exclusive=bool(doses))


_DOSE_OF = phrase(
    r"""
    \d+ ?(mg|mcg|ml|iu|units) of (?P<drug>\w+)
    | (my|take|on) (?!dose|dosage)(?P<drug2>[a-z]{4,})(?= (to |dose |at )?\d)
    """
)


@rule(
    """
    # one two three four five six seven eight nine ten eleven twelve & have ve own keep makes that down up now
    """,
    rf"""
    (^i (have|own|keep|am (up|down) to|am an? (mum|mom|dad|parent|owner) (of|to)) | ^(that|which) (is
        | makes( it)?|brings (me|it) to) | ^(up|down) to | (?P<bare>^))~
        ( ?(a total of|about))? ?(?P<value>{NUMBER})(?= {_KEPT}(?![\w-]))
    """,
)
def _count(found: Found) -> Iterator[Fact]:
    noun = found.group("noun").split()
    if found.match["bare"] is not None and " now" not in found.clause.sentence:
        return
    if all(singular(word) not in _NOT_KEPT for word in noun):
        yield Fact(count_slot(noun[-1]), digits(found.group("value")))


@rule(
    f"second third fourth fifth; {PET_WORDS} kid child son daughter & have ve",
    rf"""
    (^i (adopted|got|bought|had|welcomed|rescued|have) (a|my)|^my(?=.* (born|arrived)))
        (?P<value>second|third|fourth|fifth)
        (?P<noun>{any_of(PET_WORDS)}|child|kid|baby|grandchild|bike|guitar)
    | ^i have (a|an) (?P<noun2>{any_of(PET_WORDS)}|kid|child|son|daughter)
    """,
)
def _one_more(found: Found) -> Iterator[Fact]:
    nth = found.group("value")
    yield Fact(
        count_slot(found.group("noun").replace("baby", "kid")), digits(nth or "one"), exclusive=bool(nth)
    )


@rule(
    f"{DAY_WORDS}; # noon midnight & at by around to is; wake bed & at by",
    rf"""
    ^i (?P<topic>wake up|get up|am up|go to (bed|sleep)|am in bed|head to bed|(start|finish
        | leave)( for)? work|start|finish|am (waking|getting) up) (at|by|around)
        (?P<value>\d.*|noon|midnight|{NUMBER})
    | ^i (have|go to|do|play|take|teach|attend|see my|(?=swim|run|climb|work from))
        ?(?P<topic2>((?!on |every )[a-z-]+ ){{1,3}})(on |every )?(?P<value2>({DAY}s|(?<=every ){DAY}).*)
    | ^(my |the |they (moved|changed) (my |the )?|i (moved|switched) (my )?)?(?P<topic3>((?!(i|it|he|she|they
        | from|has|got|was|\w+day) )[a-z-]+ ){{1,3}}?)~
        ((got |was |has |has been |is )?(moved|switched|changed|shifted|rescheduled)( from \w+)? to|(is|are
        | meets|starts)( on| at| every)?|to)
        (?P<value3>({DAY}s|(?<=every ){DAY}|(?<=to ){DAY}|{CLOCK}).*)
    """,
)
def _schedule(found: Found) -> Iterator[Fact]:
    topic, said = found.group("topic").strip(), found.group("value")
    time = TIME.match(said)
    if found.match["topic"]:
        topic = "bed" if "bed" in topic or "sleep" in topic else "wake" if topic.endswith("up") else topic
        topic += " work" if topic in ("start", "finish") else ""
        topic += " weekend" if _WEEKEND.search(said) else ""
    if topic not in STATES | {"today", "that", "this"} and not _SOMEONES.search(topic):
        yield Fact(schedule_slot(topic), time[0].replace("days", "day") if time else digits(said.split()[0]))


_WEEKEND = phrase("weekends? | saturdays? | sundays?")
_SOMEONES = phrase(rf"his | her | your | their | {any_of(PEOPLE_WORDS)}")


@rule(
    "times twice once days & week month & i",
    rf"""
    ^i (?P<topic>(?!am |have )[a-z]+( [a-z]+){{0,3}}?) (?P<value>(once|twice|{NUMBER} (times|days)) (a
        | per) (day|week|month))
    """,
)
def _frequency(found: Found) -> Iterator[Fact]:
    if not found.group("topic").split()[0].endswith("ed"):
        yield Fact(f"often:{found.group('topic').split()[-1]}", found.group("value"))


@rule(
    "rent lease & #",
    rf"""
    ^i (pay|am paying) (?P<value>{_MONEY}).* rent | (^|my |the )rent .{{0,30}}?(to|is|at) (?P<value2>{_MONEY})
    | ^(rent('s)?|i (renewed|signed) (the|my) lease (at|for)) (?P<value3>{_MONEY})
    """,
)
def _rent(found: Found) -> Iterator[Fact]:
    if not _SOMEONES.search(found.clause.text) and " was " not in found.clause.text:
        yield Fact("rent", value_of(found.group("value")))


RULES = (
    _phone_number,
    _email,
    _record,
    _medication,
    _count,
    _one_more,
    _schedule,
    _frequency,
    _rent,
    fills(
        "salary",
        "# & earn make making earning raise rise on",
        rf"""^i (earn|make|am making|am earning|am on) (about |around )?~
        (?P<value>[$£€]\d[\d,.]*k?|\d+k|\d+,\d\d\d) | (a|my) (pay )?(raise|rise) to (?P<value2>{_MONEY})""",
    ),
    fills(
        "weight",
        "# & weigh weighed kg lbs pounds down up",
        r"""
        ^i (weigh|weighed in at) (about |around )?(?P<value>\d.*)
        | ^i am ((down|up) to )?(?P<value2>\d{2,3} ?(kg|kilos|lbs|pounds))(?! (over|under|down|lighter
            | heavier))
        """,
    ),
)
