"""Which clauses of a turn the speaker asserts as true now, each brought to one plain form."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hebbflow_agents.speech.reading import any_of, phrase, plain, sentences
from hebbflow_agents.speech.vocabulary import DAY, PEOPLE_WORDS

MOST_CLAUSES = 60


class Clause(NamedTuple):
    start: int
    end: int
    """The bounds of the whole sentence."""
    text: str
    """Lower case, without fillers, with "i" for "we" and for a subject that was left out."""
    names: frozenset[str]
    """The words that had a capital."""
    sentence: str
    additive: bool
    of_another: bool
    """Its subject, stated or carried over, is someone else."""


_PEOPLE = any_of(PEOPLE_WORDS)
_FICTION = phrase(rf"""
    role[- ]?play(ing)? | rp | in[- ]character | pretend(ing)? | suppose(?<!i suppose) | supposing
    | hypothetical(ly)? | imagine(?<!not imagine) | let's (say|assume)
    | ^(say|assume|assuming) (that )?(i|we|my) | picture this | for (the sake of argument|argument's sake)
    | thought experiment | alternate (universe|reality|timeline) | parallel universe | translat(e|ion of)
    | how (do|would) (you|i) say | proofread | fix (the|my) grammar
    | (correct|rewrite|rephrase) (this|my sentence) | (example|practice|sample) sentence | repeat after me
    | ^(write|draft|edit|summari[sz]e) [\w ]{{1,40}}: | ^you are (a|an|the|my) [\w ]{{2,30}}(,|,? and) i am
    | ^act as | i (will play|am playing|play) (a|an|as|the (role|part)) | (speaking|writing|acting) as
    | you (be|play) (the|a|my)
    | (in|for) (my|the|this|our) (\w+ )?(story|novel|game|campaign|scene|script|screenplay|play|poem|song
        | fanfic|sim|save|dreams?|nightmares?)
    | in (the sims|minecraft|skyrim|stardew|gta|animal crossing|d&d|dnd)
    | my (\w+ )?(character|persona|avatar) | (dreamt|dreamed|had a dream)
    | (wrote|writes|said|says|texted|posted|reads|goes|message|text|email | quote|line|lyrics?)( \w+){{0,3}}:
    | ^as (a |an |the )?(\w+ ){{0,2}}\w+: | (message|text|email|note|letter) from [\w ]{{1,30}}:
    | ^(my )?{_PEOPLE}:
    | (story|novel|chapter|scene|opening|bio|profile|caption|dialogue|monologue|script|prompt|example|exercise
        | homework|template|joke|lie|tweet|post|review|scenario|draft|practice)( \w+){{0,3}}(:| goes(?= i ))
    | let's (play|practi[sc]e|rehearse) | ^be (my|a|an|the) | ^(rewrite|rephrase|reword|paraphrase)
    | (song|line|saying|joke|poem|story|quote) goes
    | (a fake|made.up|dummy|placeholder) (one|name|number|example)
    | ^(type|say|read|copy|repeat|spell|check|fix|complete) [\w ]{{1,30}}: | ^playing (a|an|as|the)
    | new game(?=[,:]) | i am (a|an|the) [\w ]{{2,30}}(,|,? and) you are (the|a|an|my)(?! (best|first|only)\b)
    | sentence of the day | (diary|journal)( \w+){{0,3}}: | mock interview | two truths
    | (in|for) (a|an|my|the|this|our) (\w+ )?(simulation|improv|sketch|skit|larp)
""")
_CASTING = phrase(r"you are (a|an|the|my) [\w ]{2,40}[.!] i am (a|an|the|your)")
_STAGE_DIRECTION = re.compile(r"(?<![*\w])\*[a-z]+s\b[^*\n]{0,80}\*(?!\*)")
_RETRACTED = phrase(
    r"just kidding | jk | only joking | just joking | april fools | i wish(?=[.!]*$) | yeah right"
)
_UNASSERTED_FROM_HERE = phrase(r"""
    if | unless | whether | wish | in (an ideal|a perfect) world | in (another|my next) life | ideally
    | one day | some ?day
    | (?<!i )(?<!doctor )(said|says|saying|claims?|claimed|tells|thinks|believes|assumes|assumed|reckons
        | heard)
    | (people|they|everyone) (think|assume|say) | told (me|us|him|her|them|everyone|my \w+) | was like
    | according to | rumou?r | not true | lied | thought | ^(once|as soon as|by the time) (i|we)
    | ^when (i|we) (?!\w+ed\b)
    | ^(back |years ago )?(when (i|we) (was|were|lived|worked) | in (19|20)\d\d | as a (kid|child|teen\w*
        | student))
    | (flat|place|house|job|car) (i|we) (viewed|saw|looked at|want)
    | ^(back (then|in) | growing up | years (ago|back) | before \w+ | previously | originally | next (week
        | month|year|summer|spring) | tomorrow)
    | ^(this week(end)? | tonight | for (the|this) (week|weekend|summer))(?=,)
""")
_UNASSERTED_REST_OF_CLAUSE = phrase(r"""
    will | would | could | might | should | may(?= (be|have|move|switch|get|go)) | maybe | perhaps | probably
    | going to
    | (want|wants|wanted|need|hope|plan|planning|hoping|trying|looking|about|tempted|aim|aiming|intend|used
        | supposed) to
    | ^thinking | looking (at|for|into) | (thinking|dreaming|planning) (of|about|on) | considering | hoping
    | hopefully | aiming | hope | almost(?! \d) | nearly(?! \d) | my (goal|plan|target|dream|aim)
    | (previous|former|last|old) (role|job|position) | applied | applying | interview(ed|ing)? | did not
    | have not(?! (smoked|had a|drunk|eaten|.{1,40} since)) | never
""")
_TO_THE_END = ("if", "unless", "said", "says", "was like", "wish", "ideally")
_NOT_NOW = phrase(rf"""
    as a (kid|child|teen\w*|baby) | when i was | back (in (the day|college|school|(19|20)\d\d)|then)
    | growing up | in my (teens|twenties|youth|20s) | at the time | tomorrow
    | next (week|month|year|spring|summer|autumn|fall|winter) | soon | eventually
    | (i|we) (moved|lived|worked) .* in (19\d|20[01])\d(?!.* since) | temporar(y|ily) | rental
    | rented(?= (a )?car) | loaner | courtesy car | borrow(ed|ing) | test.dr[io]v\w+
    | on (holiday|vacation|loan|a trip|business) | visiting | house.?sitting | airbnb | hotel room
    | while (my|mine|the)
    | (?<!free )for (the|a|two|three|a few|a couple of) (day|night|week|weekend|summer|conference|wedding
        | holiday|(road )?trip)s?(?! now)
    | in my (head|mind) | here (this|for the) week(end)? | spending (the|a|\w+) (week|month|summer|winter)s?
    | fostering | (guest|day) pass | hire car | at the hotel | (dog|cat|pet).?sitting | looking after
    | for lent | for \w+ only | (until|till) {DAY} | just (for )?(today|tonight|this (week|once))
    | (today|this week) only
""")
_PASSING = phrase(
    r"^i am (?!a |an )(\w+ing|in|at|on)\b.*\b(today|tonight|this (week|weekend|morning|afternoon))"
)
_SINCE = phrase("as of | since | starting | from")
_ADDITIVE = phrase(r"""
    also | too(?=[,.!]|$| now) | as well | another | additional | second(?! year) | spare | backup | extra
    | on the side | side (job|gig|hustle) | in addition | on top of | alongside | one of my
    | other(?! (one|day)) | plus | volunteer\w* | weekend (job|car|gig) | (on|at) weekends
    | (phone|laptop|car|number|one) for work | holiday home | both | (spare|free) time
    | as (a|my) (work|second|spare) | as a hobby | for fun | moonlight\w* | (work|company) (gave|issued)
""")
_ASKS = phrase(r"""
    ^((so|and|but|ok|hey|also) )?((what|where|who|why|how|which)(?! (a|i|we|is \w+|means|makes)\b)
    | (what|where|who|why|how) is
    | (is|are|am|do|does|did|can|could|should|would|will|shall|have|has|was)
        (not )?(i|we|you|it|my|there|that|this|he|she|they) | is \w+)
""")
_BREAK = re.compile(
    r"""[,;:](?:\s|$) | \s[-–—]+\s | [—()] | \s(?=(?:but|because|bc|cos|although|though|which)\s)
    | \s(?:so|since|and|now\ that|then)\s(?=(?:now\ )?(?:i|we|my|our|that|it|they|he|she
        |am|have|got|went|bought|took|left|live|work|now|\w+ed)\b)
      (?<!\bme\ and\ )(?!i\ (?:broke|split|got\ (?:married|engaged|divorced)|are\b))""",
    re.VERBOSE,
)
_FILLER = re.compile(
    r"""\b(?:just|finally|actually|officially|recently|currently|now|really|still|honestly|basically|already|only
      |also|totally|literally|absolutely|definitely|fully|successfully|happily|newly|mostly|usually
      |always|since(?=\ \w+ed)|these\ days|nowadays|lately|lol|haha|fyi|btw
      |i\ guess|i\ think|right\ now|at\ the\ moment|in\ the\ end)\b\ ?
    | [^\w\s$£€@.,:'&/+%#-]""",
    re.VERBOSE,
)
_LEADING = re.compile(
    r"""^(?:(?:so+|and|but|because|bc|cos|ok|okay|well|oh|yeah|yes|yep|hey|hi|then|anyway|update|plus|though
      |guess\ what|turns\ out|sorry|remember(?:\ that)?|as\ you\ know|yesterday|today(?!\ (?:was|is))
      |(?:as\ of|since)\ (?:last\ |this\ )?\w+(?=\ (?:i|we|my)\b)
      |(?:with|after|thanks\ to|because\ of|since|from|as\ of)\ \w+(?:\ \w+){0,3}?(?=\ (?:i|we)\ )
      |by\ the\ way|(?:last|this)\ (?:week|weekend|month|year|morning|night))\ )+""",
    re.VERBOSE,
)
_ONE_FORM = {
    "we are": "i am",
    "we": "i",
    "our": "my",
    "us": "me",
    "have got": "have",
    "have been": "am",
    "have gone": "went",
    "have become": "became",
    "have taken": "took",
    "have given": "gave",
    "have bought": "bought",
    "have left": "left",
    "have quit": "quit",
    "have sold": "sold",
    "have broken": "broke",
    "have had": "have",
    "has to be": "is",
    "favorite": "favourite",
    "fave": "favourite",
    "fav": "favourite",
    "go-to": "favourite",
    "all-time ": "",
    "ended up moving": "moved",
    "ended up getting": "got",
    "ended up buying": "bought",
    "ended up switching": "switched",
    "no longer": "not",
    "got myself": "got",
    "bought myself": "bought",
    "treated myself to": "bought",
    "brand new": "new",
}
_OTHER_FORM = re.compile(rf"\b(?:{'|'.join(_ONE_FORM)})\b")
_PERFECT = re.compile(r"(?<=\bi )have (?=\w\w+ed\b)")
_HAS = re.compile(r"(?<=\w)'s(?= (?:gone|been|moved|changed)\b)")
_IS = re.compile(r"(?<=\w)'s(?= (?:a|an|the|my|called|named|on|at|in|[\d$£€]|dr\b))|(?<=\bname)'s")
_SOMEONE_ELSE = phrase(
    rf"""
    ^(he | she | his | her | their | you(?! (can|are talking|are looking)) | your | next door | (the|my) \w+'s
    | (my |the |a )?(\w+ )?{_PEOPLE}('s)?(?! and i))
    """
)
_NAMED_SUBJECT = phrase(
    r"^(?P<name>\w+)('s | (?= (is|has|was|got|went|left|took|bought|quit|sold|lives|works|\w+ed)\b))"
)
_VERB_FIRST = phrase(r"""
    ^(\w\w+ed | got | bought | sold | left | quit | went | took | gave | broke | split | beat | ran | did
    | came | hit | set | pay | ride | cut | made | became | live | work | drive | have | am | take | do not
    | love | hate)(?= )
""")
_COMPLEMENT_FIRST = phrase(
    r"""
    ^((typ|liv|work|driv|train|bank|rent|go|tak|us)ing | based | back | down | up | an?(?= .*(resident
        | owner)) | (vegan|vegetarian|unemployed))
    """
)
_CAPITALISED = re.compile(r"\b[^\W\d_a-z][\w&-]*|\b[ie][A-Z]\w+")


def asserted(text: str) -> Iterator[Clause]:
    """Leave out questions, plans, the past, and all that follows the start of a fiction or a report."""
    elsewhere, count = False, 0
    read = [(sentence, plain(sentence.text)) for sentence in sentences(text)]
    if any(_RETRACTED.search(said) for _, said in read[-1:]):
        return
    previous = ""
    for (start, end, original), said in read:
        if _is_fiction(said) or (previous.startswith("you are ") and _CASTING.match(f"{previous} {said}")):
            return
        previous = said
        names = _names(original)
        additive = bool(_ADDITIVE.search(said))
        for clause in _stated_parts(said):
            clause = _in_one_form(clause)
            if clause.startswith("i ") or (clause.startswith("my ") and not _SOMEONE_ELSE.match(clause)):
                elsewhere = False
            elif _is_about_someone_else(clause, original):
                elsewhere = True
            elif not elsewhere:
                clause = _with_subject(clause)
            if clause and not (_PASSING.match(clause) and not _SINCE.search(said)):
                yield Clause(start, end, clause, names, said, additive, elsewhere)
            if (count := count + 1) == MOST_CLAUSES:
                return


def opens_fiction(text: str) -> bool:
    """Tell whether a story, a supposition or someone else's words begin anywhere in `text`."""
    return any(_is_fiction(plain(sentence.text)) for sentence in sentences(text))


def _is_fiction(said: str) -> bool:
    return bool(_FICTION.search(said) or ("*" in said and _STAGE_DIRECTION.search(said)))


def _stated_parts(said: str) -> Iterator[str]:
    parts = [part.strip() for part in _BREAK.split(said)]
    if said.endswith("?") and not any(map(_ASKS.match, parts)):
        parts.pop()
    suspended = conditional = False
    for at, part in enumerate(parts):
        if _ASKS.match(part):
            return
        if suspended and not conditional and (part.startswith("but ") or "now" in part.split()):
            suspended = False
        if doubt := _UNASSERTED_FROM_HERE.search(part):
            conditional = doubt[0] in _TO_THE_END
            if not suspended and doubt[0] not in ("if", "unless"):
                yield part[: doubt.start()]
            suspended = True
        if suspended or _NOT_NOW.search(part):
            continue
        if intent := _UNASSERTED_REST_OF_CLAUSE.search(part):
            suspended = intent[0] not in ("never", "did not", "have not") and at < len(parts) - 1
            part = part[: intent.start()]
        yield part


def _in_one_form(clause: str) -> str:
    clause = _LEADING.sub("", _FILLER.sub("", clause).strip()).rstrip(".: ")
    if clause.startswith("been "):
        clause = f"i have {clause}"
    clause = _PERFECT.sub("", _OTHER_FORM.sub(lambda form: _ONE_FORM[form[0]], clause))
    return _IS.sub(" is", _HAS.sub(" has", clause))


def _is_about_someone_else(clause: str, original: str) -> bool:
    if _SOMEONE_ELSE.match(clause):
        return True
    subject = _NAMED_SUBJECT.match(clause)
    if subject is None or subject["name"] in ("it", "that", "this", "there") or _VERB_FIRST.match(clause):
        return False
    return subject["name"].capitalize() in original and " me " not in clause


def _with_subject(clause: str) -> str:
    """People drop "I" when they type: "moved to Bristol", "training at Barbell Club"."""
    if _VERB_FIRST.match(clause) and not clause.startswith("based "):
        return f"i {clause}"
    return f"i am {clause}" if _COMPLEMENT_FIRST.match(clause) else clause


def _names(original: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _CAPITALISED.findall(original)) - {"i", "my", "the", "a", "we"}
