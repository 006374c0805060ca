"""Where someone lives, works, studies and trains, and what they do there."""

from collections.abc import Iterator

from hebbflow_agents.speech.reading import phrase
from hebbflow_agents.speech.rules.rule import I_AM, Fact, Found, fills, means, rule
from hebbflow_agents.speech.slots import NONE, TIME, brand_slot, value_of
from hebbflow_agents.speech.vocabulary import JOBS, MONTH, STATES, listed

_DWELLING = "(apartment|flat|house|condo|studio|home|place|cottage|bungalow|townhouse)"
_REGIONS = listed("suburbs countryside country city coast mountains downtown uk us usa netherlands states")
_NOT_PLACES = STATES | listed("""
    library fear hope denial bed sofa couch room next another different kitchen chapter step
    plan constant peace moment past present world hoodies pajamas leggings tears page section it them her him
    home night nights days morning mornings
""")
_STREET = phrase(
    r"^\d+\w? (\w+ ){1,3}(street|st|road|rd|avenue|ave|lane|drive|way|close|court|place|terrace|blvd)"
)
_CONTEXTS = {
    "school": phrase("""
        universit\\w+ | uni | college | school | semester | term | campus | degree | phd | masters
        | study\\w* | freshman | sophomore | transferred
    """),
    "gym": phrase("gyms? | fitness | membership | member | workouts? | lift(ing)? | train(ing)?"),
    "bank": phrase("banks? | banking | accounts? | checking | overdraft"),
    "employer": phrase("""
        jobs? | work(ing)? | left | quit | resigned | role | offer | hired | company | laid | notice | career
        | employer | startup | team
    """),
    "home": phrase(f"moved? | moving | unpack\\w* | boxes | keys | lease | for good | settled | {_DWELLING}"),
}  # fmt: skip
_CLUB = phrase(
    """
    club | group | choir | team | class | league | call | meeting | band | society | church | server
    | community | forum
    """
)
_COMPANY_FOR_AN_OUTING = phrase(r"""
    (for|at|on) (a |the )?(lunch|dinner|drinks?|coffee|walk|run|hike|trip|party|pub)
    | strava | instagram | tiktok | twitter | facebook | linkedin | tinder | hinge | bumble | reddit | discord
""")
_MONTH = phrase(MONTH)


def _is_place(found: Found, value: str) -> bool:
    first = value.partition(" ")[0]
    if (
        not value
        or first in _NOT_PLACES
        or first[0].isdigit()
        or "@" in first
        or TIME.match(value)
        or _MONTH.match(value)
    ):
        return False
    has_article = found.group("value").startswith(("a ", "an ", "the ", "my "))
    return found.is_name(value) or value in _REGIONS or (found.may_be_name(value) and not has_article)


def _kind_of(found: Found, value: str, default: str | None) -> str | None:
    """Tell an employer from a school, a gym or a bank by its name, then by the rest of the turn."""
    by_name = next((slot for slot in ("school", "gym") if _CONTEXTS[slot].search(value)), None)
    by_turn = (slot for slot, context in _CONTEXTS.items() if slot != "home" and context.search(found.turn))
    return by_name or next(by_turn, None) or brand_slot(value) or default


@rule(
    """
    live living lived based reside residing settled settling & in near outside; resident;
    apartment flat house condo studio place home & in & my our new bought rent own renting lease closed have
    got;
    home & is call
    """,
    rf"""
    ^i ((live|reside|am (living|based|residing|settled|settling)|settled|lived(?=.* (since
        | all my life)))( \w+)??
            | (bought|rent|own|have|got|am renting|closed on|signed (a|the) lease (on|for)) (a|an|my)
        ([\w-]+ ){{0,2}}{_DWELLING}
            | (live|am living) (in|with) (a|an|my) ([\w-]+ ){{0,2}}[\w-]+) (in|near|outside( of)?)
        (?P<value>(?!an? |my ).+)
    | (my|^new) (?!old|first|childhood|dream|holiday|last)([\w-]+ )?{_DWELLING} (is )?in (?P<value2>.+)
    | ^(i am an? (proud )?|i call |home is )?(?P<value3>[\w ]{{2,30}}?)
        (resident | is (my )?(new )?home$ | (?<=\w )home$)
    """,
)
def _lives(found: Found) -> Iterator[Fact]:
    if found.match[0].endswith(" home") and not (
        found.match[0].startswith("i call") or " is " in found.match[0]
    ):
        return
    if _is_place(found, found.value):
        yield Fact("home", found.value)


@rule("live & where", r"(in|from|to) (?P<value>[\w ]{2,30})$")
def _where_i_live(found: Found) -> Iterator[Fact]:
    if found.following == "where i live" and _is_place(found, found.value):
        yield Fact("home", found.value)


@rule(
    """
    moved relocated emigrated & to into in; made & move; move relocation moving relocating & since after done
    complete went
    """,
    rf"""
    (^i|and i) (moved|relocated|emigrated|made the move)( (back|house|out|over|up|down|here
        | in with \w+( \w+)?))?( from [\w ]{{2,30}}?)?
        (to|into|in) ((a|an|my) ([\w-]+ ){{0,2}}{_DWELLING} in )?(?P<value>.+)
    | (the|my) (move|relocation) to (?P<value2>.+) (is (done|complete|over)|went)
    | (since|after) (moving|the move|my move|relocating) to (?P<value3>.+)
    """,
)
def _moved(found: Found) -> Iterator[Fact]:
    if _STREET.match(found.value):
        yield Fact("address", found.value)
    elif _is_place(found, found.value) and not brand_slot(found.value):
        yield Fact("home", found.value)


@rule(f"live & at on; home & is; # & at & {I_AM}", r"^(i live (at|on)|home is|i am at(?= \d)) (?P<value>.+)")
def _lives_at(found: Found) -> Iterator[Fact]:
    if _STREET.match(found.value):
        yield Fact("address", found.value)
    elif found.is_name(found.value):
        yield Fact("address" if found.match[0].startswith("i") else "home", found.value)


@rule(
    """
    work working employed job offer position role hired gig & at for by with from; teach manage lead do & at
    & i
    """,
    r"""
    ^i (work|am working|am employed|started work(ing)?)( (remotely|full.time|part.time|nights))?
        ((as|in) [\w -]{2,40}? )?(at|for|by) (?!(hours|ages|fun|free|money|myself)\b)(?P<value>.+)
    | (^i (have|got|took|accepted|landed|started|signed|am starting) (a|an|the|my) |^(my )?(?=new )
        | ^my (?!old|first|last))~
        ([\w-]+ ){0,2}?(job|position|role|gig|offer(?<!job offer)(?<!got an offer)(?<!have an offer))
        (is )?(as [\w -]{2,40}? )?(at|with|(?<!offer )from) (?P<value2>.+)
    | ^i ((got|was) hired (at|by) | (do(?! not| my)|teach|manage|lead) [\w -]{2,25} at(?! (home|night|the
        | \d))) (?P<value3>.+)
    """,
)
def _works_at(found: Found) -> Iterator[Fact]:
    if found.value and found.value.split()[0] not in _NOT_PLACES and not TIME.match(f"{found.value}"):
        yield Fact("employer", found.value)


@rule(
    """
    joined transferred enrolled; started switched changed jumped signed & at with to; first & day week & at
    with
    """,
    r"""
    ^i (started( my (masters|phd|degree))?|transferred|enrolled|jumped ship|signed( up)?|(switched
        | changed) (jobs|companies|schools))( from [\w ]{2,30}?)?
        (at|to|with) (?P<value>.+)
    | ^i joined (?P<value2>.+) | (?<!last )first (day|week) (at|with) (?P<value3>.+)
    """,
)
def _joined(found: Found) -> Iterator[Fact]:
    if _COMPANY_FOR_AN_OUTING.search(found.group("value")) or " for the " in found.group("value"):
        return
    if "enrolled" in found.match[0] and found.is_name(found.value):
        yield Fact("school", found.value)
    elif _is_place(found, found.value) and not (_CLUB.search(found.value) and "gym" not in found.turn):
        slot = _kind_of(
            found, found.value, "employer" if found.is_name(found.value) or " at " in found.match[0] else None
        )
        if slot:
            yield Fact(slot, found.value)


@rule(
    f"""
    now days nowadays since years months moved team uni university college & at with in & {I_AM}; with &
    {I_AM} & bank
    """,
    r"^i am (over |back )?(?P<link>at|with|in) (?P<value>.+)",
)
def _is_at(found: Found) -> Iterator[Fact]:
    """ "I'm at X" is where someone is standing, unless the turn shows that it lasts."""
    if not _is_place(found, found.value) or "right now" in found.clause.sentence:
        return
    lasting = _LASTING.search(found.clause.sentence)
    settled = (
        "now" in found.clause.sentence or brand_slot(found.value) or _CONTEXTS["school"].search(found.value)
    )
    if found.group("link") == "in":
        if (
            _CONTEXTS["home"].search(found.turn)
            or "i left " in found.turn
            or (lasting and lasting[0] in ("these days", "years"))
        ):
            yield Fact("home", found.value)
    elif slot := _kind_of(found, found.value, "employer" if lasting else None):
        yield from [Fact(slot, found.value)] if lasting or settled else []


_LASTING = phrase(r"these days | nowadays | since | years | months | team")


@rule(
    "left quit resigned laid fired; let & me & go; last & day & at",
    r"""
    ^i (left|quit|resigned from) (?!my )(?P<value>.+) | (was|had) my last day at (?P<value3>.+)
    | ^(?P<value2>.+) (laid me off|fired me|let me go)
    """,
)
def _left(found: Found) -> Iterator[Fact]:
    if found.is_name(found.value):
        _, _, successor = found.group("value").partition(" for ")
        slot = "home" if _CONTEXTS["home"].search(found.turn) or "i am in " in found.turn else "employer"
        yield Fact(slot, f"not {found.value}")
        if found.is_name(value_of(successor)):
            yield Fact(slot, value_of(successor))


@rule(
    f"""{" ".join(sorted(JOBS))} & {I_AM} became made as; promoted promotion stepped;
    as & work working started retrained qualified joined job role position hired""",
    r"""
    (?P<sure>^i (work|am working|started|retrained|qualified|joined)( (at|for) [\w ]{2,30}?)? as | (^i \w+ (a
        | an)|^my|new) (job|position) as | hired as
        | (^i (got |was |am )?promoted|promoted me|my promotion|(a|the) promotion|^i (stepped
        | moved) up)( from [\w ]{2,30}?)? to) (?P<value>.+)
    | (^i (am|became|got made) | made me | ^as(?= an? )(?!.* you)) (?P<value2>.+)
    """,
)
def _works_as(found: Found) -> Iterator[Fact]:
    title = found.value
    words = title.partition(" of ")[0].split()
    if "for my " in found.group("value") or found.value in ("team", "family", "group"):
        return
    if not words or words[0] in STATES or (words[0].endswith("ing") and words[0] not in _FIELDS):
        return
    if found.following.startswith("you") and found.match[0].startswith("as "):
        return
    if found.group("sure") or (words[-1] in JOBS and _NOT_A_LIVING.isdisjoint(words) and len(words) <= 4):
        yield Fact("job", title)
        place = _EMPLOYED_AT.search(found.group("value"))
        if place and (name := value_of(place["name"])):
            yield Fact("school" if words[-1] == "student" else "employer", name)


_FIELDS = listed("engineering marketing nursing teaching accounting training managing acting building")
_NOT_A_LIVING = listed(
    "amateur aspiring former avid keen hobby wannabe bad terrible decent nervous volunteer your her his"
)
_EMPLOYED_AT = phrase(r"(at | for(?! (a|an|about|over|the|\d+|\w+ years)\b)) (?P<name>.+)")


@rule(
    """study studying enrolled phd masters degree freshman sophomore junior senior year & at; attend;
    go & to & i""",
    r"""
    ^i (study|am studying|attend|am enrolled|am (doing|in) my \w+( year)?|am a (freshman|sophomore|junior
        | senior|\w+.year))~
        ( (?P<subject>[\w ]{2,30}?))? at (?P<value>.+)
    | ^i (attend|go to) (?P<value2>.*(university|college|state|tech|school|academy|high)\b.*|uc[a-z]{1,2}$
        | (ny|as|ls|by|os)u$)
    """,
)
def _studies(found: Found) -> Iterator[Fact]:
    if _is_place(found, found.value):
        yield Fact("school", found.value)
        yield Fact("major", value_of(found.group("subject").removeprefix("in ")))


@rule(
    "train training lift lifting member gym & at of; out & work working & at; go & to & i",
    r"""
    ^i (train|am training|lift|am lifting|work out|am working out|am a member|go to the gym) (at|of)
        (?P<value>.+)
    | ^i (go|am going) to (?P<value2>.+)
    """,
)
def _trains(found: Found) -> Iterator[Fact]:
    implied = "member" in found.match[0] or found.match[0].startswith(("i go to", "i am going"))
    if _is_place(found, found.value) and (
        not implied
        or _kind_of(found._replace(turn=found.turn.replace("member", "")), found.value, None) == "gym"
    ):
        yield Fact("gym", found.value)


RULES = (
    _lives,
    _where_i_live,
    _moved,
    _lives_at,
    _works_at,
    _joined,
    _is_at,
    _left,
    _works_as,
    _studies,
    _trains,
    fills(
        "employer",
        "hired; took & me & on",
        r"^(?!i |they |he |she )(?P<value>[\w ]{2,30}) (hired me|took me on(?! a))",
    ),
    fills("my:manager", "report reporting & to", r"^i (report|am reporting) to (?P<value>(?!the |work).+)"),
    fills("job", "teach", r"^i (?P<value>teach( (?!my|you|him|her|them|myself).+)?)$"),
    fills(
        "job",
        "work & in & i",
        r"""
        ^i work in (?P<value>\w+ing|tech|finance|sales|retail|hr|it|healthcare|law|construction|insurance
            | education)
        """,
    ),
    fills(
        "major",
        "majoring major studying study",
        r"""
        ^i (am majoring|major) in (?P<value>.+)
        | ^i am an? (?P<value2>[\w ]{2,30}) major
        | ^i (study|am studying) (?P<value3>(\w+ )?(engineering|nursing|\w+(ology|ics|istry|ophy|ure)|law
            | medicine|history|science|maths?))
        """,
    ),
    fills("bank", "bank banking", r"^i (bank|am banking|do my banking) (with|at) (?P<value>.+)"),
    fills(
        "shift",
        "shift shifts; nights days & work working on switched moved & i",
        r"""^i (work|am working|am on|(switched|moved)( from \w+( shifts?)?)? to) (the )?~
        (?P<value>night|day|early|late|morning|evening)(s|(?= shift))""",
    ),
    means(
        {"employer": NONE, "job": NONE},
        """
        unemployed retired jobless jobs laid fired redundant; job & quit lost left resigned; work & out & of;
        let & go & got was
        """,
        r"""
        ^i (am )?(unemployed|retired(?! (my|the|to bed))|jobless|between jobs|out of work)
        | ^i (quit|lost|left|resigned from) my job
        | ^i (got|was|am) (laid off|fired(?! up)|made redundant|let go)
        """,
    ),
    means(
        {"employer": "self", "job": "freelance"},
        "freelance freelancing employed; myself & work",
        r"^i (am|went) (freelanc(e|ing)|self.employed)(?! \w+er) | ^i work for myself",
    ),
)
