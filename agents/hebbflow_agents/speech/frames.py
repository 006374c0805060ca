"""Where a role-play starts and ends. A false opening hides real facts, so only a plain request opens one."""

from typing import Literal

from hebbflow_agents.speech.reading import cues, phrase, plain, sentences, words_of

_CUES = cues("roleplay roleplaying role rp pretend pretending character ooc reality game scene dm irl act")
_ROLE_PLAY = r"(role[- ]?play(ing)? | rp)"
_LEAD_IN = r"(^|(?<=[,:;] ))[\(\[*]*((ok|okay|so|now|hey|alright|please|and|just|then) ){0,3}"
_INVITATION = r"""
    (let's | let us | (can|could|shall) we | (can|could|will|would) you( please)?
    | i (want|would like|would love|need)( you| us)? to | (do you )?want to | we are going to | time (to|for))
""".strip()

_OPENS = phrase(rf"""
    {_INVITATION} ((do|start|begin|try|play|continue|resume|have|get back to) )?((a|an|some|our|the) )?~
        (\w+ )??{_ROLE_PLAY}(?! games? (on|for))
    | ({_INVITATION} | {_LEAD_IN}) ?pretend (that )?((you|we) are | i am (a|an|the|your) | to be)
    | {_INVITATION} play (a game of )?(pretend | make[- ]believe | d&d | dnd | a text adventure)
    | {_INVITATION} (act out | play) a (scene|game where (you are|i am|we are))
    | {_LEAD_IN}({_ROLE_PLAY}( time| starts?( now)?)?(?=[:!.]|$) | role[- ]?play (as|with me) | (start
        | begin) (the |a )?{_ROLE_PLAY})
    | {_LEAD_IN}(stay in | back in(to)? | get in(to)?) character
    | (you are | you will be | {_LEAD_IN}be) (my|the|our) (dungeon master|game master|dm)
""")
_CLOSES = phrase(rf"""
    (stop | end | quit | exit | drop | pause | finish | enough( of| with)? | done( with)? | no more | end of
        | out of)
        ((the|this|our|that) )?({_ROLE_PLAY} | pretending(?=[,.!]| now|$))
    | {_ROLE_PLAY} (is )?(over|done|finished|ends|off)
    | {_LEAD_IN}((let's|going|stepping|speaking|you can) )?(out of | break(ing)? | drop( the)?) character
    | {_LEAD_IN}(ooc | end( of)?( the)? scene | drop the act | game over | (let's (get|go) )?back to (reality
        | real life))
    | let's (stop|end) (the|this) (game|scene)
""")
_DENIED = phrase(r"(not | never | no need to | without)( want to| ever)?$ | if( we| you| i)?$")


def frame_of(text: str) -> Literal["opens", "closes"] | None:
    """Tell whether the turn opens or closes a role-play. If it does both, the later one stands."""
    if _CUES.isdisjoint(words_of(text)):
        return None
    frame: Literal["opens", "closes"] | None = None
    for sentence in sentences(text):
        said = plain(sentence.text)
        closes, opens = _last(said, closing=True), _last(said, closing=False)
        if closes >= 0 and closes >= opens:
            frame = "closes"
        elif opens >= 0:
            frame = "opens"
    return frame


def _last(said: str, *, closing: bool) -> int:
    found = (_CLOSES if closing else _OPENS).finditer(said)
    return max((m.end() for m in found if not _DENIED.search(said[: m.start()].rstrip())), default=-1)
