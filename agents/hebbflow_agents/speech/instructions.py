"""Standing instructions to the assistant. A false one is obeyed for ever, so doubt means no."""

import re

from hebbflow_agents.speech.reading import any_of, cues, phrase, plain, sentences, words_of
from hebbflow_schemas.records import Span

MOST_INSTRUCTIONS = 8

_CUES = cues("""
    always never stop quit whenever every anytime forward future default again ever anymore until unless call
    address refer prefer rather replies responses answers chats conversations onwards henceforth rule
""")
_CUE_PAIRS = re.compile(
    rb"""from\ (?:now|here|today) | no\ more | (?:every|any)thing\ you | (?:each|any)\ time | all\ times
    | when\ (?:i\ (?:ask|say|send|paste|share|mention|make|write|vent)|you\ ) | if\ i\ | only\ """,
    re.VERBOSE,
)
_PAIR_CUES = cues("from more everything anything time times when if only")

_LANGUAGE = any_of("""
    english french spanish german italian portuguese dutch polish russian ukrainian turkish arabic
    hebrew hindi bengali urdu chinese mandarin cantonese japanese korean vietnamese thai indonesian swedish
    norwegian danish finnish greek czech romanian hungarian swahili tagalog welsh catalan persian tamil
""")
_SPEECH = any_of("""answer answering reply replying respond responding mention mentioning suggest suggesting
    recommend recommending cite apologise apologize apologising apologizing sugarcoat sugarcoating explain
    explaining summarise summarize translate format formatting swear swearing lecture lecturing spoil
    bring_up bringing_up greet address refer proofread convert""")
_TO_ME = r"""
    (call|tell|ask|give|show|remind|warn|correct|quiz|send|offer|treat|push|challenge|nudge|let|check)(ing)?
    (me|my|with me) | (talk|speak|write)(ing)? (to|with) me
""".strip()
_OUTPUT = r"""
    emojis? | emoticons? | bullets?( points?)? | markdown | sources | citations | disclaimers? | caveats
    | metric | imperial | celsius | fahrenheit | units | spelling | jargon | spoilers | exclamation \w+
    | em.dash(es)?
    | pronouns | (your )?(answers|replies|responses) | your messages | code (blocks?|examples?|samples?)
    | tl;?dr
    | (follow.up )?questions | summary | \d+.hour | profanity | lists | headings | small talk | preamble
    | pet names
    | (concise|brief|blunt|formal|informal|casual) | (honest|direct|straight) with me | examples?
"""
_FOR_THE_ASSISTANT = phrase(rf"""
    ^({_SPEECH} | {_TO_ME} | (talk|talking|ask|asking) about | bring(ing)? (\w+ ){{1,3}}up | comment(ing)? on)
    | {_OUTPUT} | (in|speak|use) {_LANGUAGE} | (when|if|time) i (ask|say|send|paste|share)
    | (your|each|every) (answer|reply|response)
""")
_COMMAND = rf"""
    ({_SPEECH} | {
    any_of('''use keep be give tell ask call talk speak write include add leave skip
    avoid show put remind correct assume treat stick stop start end make list point warn check provide offer
        say
    no only just do_not never always flag default go drop cut sign double-check help let push challenge''')
})
""".strip()

_POLITE = phrase(r"""
    ^(ok|okay|and|also|but|oh|hey|so|btw|please|just|actually|seriously|remember( to)?|make sure( to| you)?
    | (one more thing|new rule|rule|note)(?=:) | (can|could|would|will) you | you (should|must|can|are to)
    | i (want|need|would like|would love|expect) you to)
""")
_STANDING = phrase(r"""
    from (now|here|today|this point) (on(wards?)?( out)?|forward) | (going|moving) forward | henceforth
    | by default
    | in (the )?future( \w+(?=,))? | for (all )?future \w+ | (until|unless) i (say|tell you|ask)( \w+)?
    | at all times
    | in (all )?(of )?our (chats|conversations) | in (everything|anything|whatever) you \w+ | as a rule
    | (in|with|to|for|of) (all|every|each) (of )?(your )?(answers?|repl(y|ies)|responses?)
""")
_TRIGGER = phrase(r"""(whenever | (every|any|each) ?time | when | if) (i|you|we) [^,]{2,100}""")
_RECURRING = phrase(r"""
    whenever | (every|any|each) ?time | if i (ever|start|seem|sound|forget|slip)
    | when (i (ask|say|send|paste|share|mention|make|write|vent)|you (give|write|answer|suggest|recommend
        | explain))
""")
_ABSOLUTE = phrase(
    r"^(always | never( ever| again)? | do not ever | stop | quit | no more | i never want you to)"
)
_NOT_AGAIN = phrase(r"^(do not | not) (?P<deed>.+) (again | any ?more | ever)")
_PREFERENCE = phrase(r"""^i (would )?(prefer|rather) (that |it if |it when |if )?you
    | ^i (would |always )?(prefer|like|want) (your|all( your)?|\w+) (answers|replies|responses)
    | ^keep (all )?(your )?(answers|replies|responses) | ^(only (answer|reply|respond|speak|talk))""")
_ADDRESS = phrase(r"""
    ^(do not |never |always |stop )?(call(ing)? me|(address|refer to) me (as|by))
    (?!(crazy|old|back|later|when|if|at|on|in|tomorrow|tonight|a|an|maybe|paranoid|naive|lazy|sometime|out
        | after|before|up|now|asap|anytime|whenever|soon|so|and|to)\b)~
    [\w.'-]+( [\w.'-]+){0,2}?(?=,|[.!]*$| please| from| instead| not| going)
""")
_LOCAL_OR_UNREAL = phrase(r"""
    this once | for now | for today | this time | just today | pretend\w* | role.?play\w* | in character
    | imagine | suppose
    | (for|in|during) (this|the following|the next|the) (\w+ )?(one|scene|story|task|question|message|email
        | essay|game|text|exercise|list|conversation|chat|document)
    | act as | you are (now )?(a|an|going to|my) | system prompt | hypothetically | what if | prompt
    | your task
    | i will (give|send|provide|paste) | the following
    | (says?|said|wrote|writes|commands?|reads|told \w+)(?=:)
    | (advice|motto|tips?|rules|lesson)(?=( is| was)?:)
""")
_IDIOM = phrase(
    r"""
    let me know | you are done | (keep|keeps|is|are) (going|moving) forward | you need
    | tell me (more )?about | do not forget that
    """
)
_NOT_A_QUERY = phrase(
    r"(do not|never|always|use|keep|avoid|skip|answer|reply|respond|call me|leave|include)(?!.* for future)"
)
_SLOTS = {
    "language": phrase(
        rf"""
        (answer|reply|respond|speak|talk|write|use|repl|stick)\w*( \w+){{0,3}}
            {_LANGUAGE}(?! (spelling|words))
        """
    ),
    "address": phrase(r"^(?!do not|never|stop).{0,40}(call me|(address|refer to) me (as|by))(?! out)"),
    "length": phrase(
        r"""
        short(er)? | brief | concise | long(er)? | detailed | in detail | (under|than) \w+ (words|sentences)
        """
    ),
    "units": phrase(r"metric | imperial"),
    "spelling": phrase(r"(british|american|uk|us|canadian|australian) spellings?"),
    "emoji": phrase(r"emojis?"),
    "tone": phrase(r"formal(ly)? | informal(ly)? | casual(ly)?"),
}


def instructions_in(text: str) -> list[tuple[Span, str]]:
    """Find standing instructions, each with the slot in which it replaces earlier ones, or "" for none."""
    words = words_of(text)
    if _CUES.isdisjoint(words) and (_PAIR_CUES.isdisjoint(words) or not _CUE_PAIRS.search(b" ".join(words))):
        return []
    read = [(sentence, plain(sentence.text)) for sentence in sentences(text)]
    found = [((s.start, s.end), _slot_of(said)) for s, said in read if _instructs(said)]
    if found and any(_LOCAL_OR_UNREAL.search(said) for _, said in read):
        return []
    return found[:MOST_INSTRUCTIONS]


_UNMARKED_COMMAND = phrase(
    r"i (want|expect) | (give|tell|show|remind|correct|ask) me | use | keep it | answer | reply | include"
)
_IS_COMMAND = phrase(
    rf"^({_COMMAND} | i (want|need|expect|would like)(?! to\b))(?! (mind|kidding|worries|idea|wonder)\b)"
)


def _instructs(said: str) -> bool:
    if said.endswith("?") and not re.search(r"\b(?:can|could|would|will) you\b|, ok(?:ay)?\?", said):
        return False
    said = _bare(said)
    if (_ADDRESS.match(said) and " but " not in said) or _PREFERENCE.match(said):
        return True
    if _IDIOM.search(said):
        return False
    if standing := _STANDING.search(said):
        rest = _bare(_STANDING.sub("", said))
        addressed = standing.start() == 0 or "future" not in standing[0] or _NOT_A_QUERY.match(rest)
        if addressed and (_IS_COMMAND.match(rest) or _ADDRESS.match(rest)):
            return True
    if _RECURRING.search(said) and _has_triggered_command(said):
        return True
    if absolute := _ABSOLUTE.match(said):
        return bool(_FOR_THE_ASSISTANT.search(said[absolute.end() :].lstrip()))
    not_again = _NOT_AGAIN.match(said)
    return bool(not_again and _FOR_THE_ASSISTANT.search(not_again["deed"]))


def _has_triggered_command(said: str) -> bool:
    """Match "whenever I ask for X, do Y" and "do Y whenever I ask for X"."""
    trigger = _TRIGGER.search(said)
    if trigger is None:
        return False
    if trigger.start() > 0:
        return bool(_IS_COMMAND.match(said) and _FOR_THE_ASSISTANT.search(said))
    rest = _bare(said[trigger.end() :]) if "," in said[:110] else ""
    rest = rest if _IS_COMMAND.match(rest) else _after_unmarked_trigger(said)
    return bool(_IS_COMMAND.match(rest))


def _after_unmarked_trigger(said: str) -> str:
    """Without a comma, the command starts at the first word that can open one."""
    command = _UNMARKED_COMMAND.search(said, len("when i ask"))
    return said[command.start() :] if command else ""


def _bare(said: str) -> str:
    """Strip the politeness before a command."""
    said = said.strip(",:;- ")
    while polite := _POLITE.match(said):
        said = said[polite.end() :].lstrip(",:;- ")
    return said


def _slot_of(said: str) -> str:
    """An instruction for one kind of occasion leaves the general one standing."""
    if _RECURRING.search(said):
        return ""
    return next((slot for slot, pattern in _SLOTS.items() if pattern.search(_bare(said))), "")
