"""How a turn feels and how much it bears on the speaker's life: two inputs to a memory's priority."""

import math

from hebbflow_agents.speech.reading import cues, words_of


def _weights(table: dict[float, str]) -> dict[bytes, float]:
    return {word: weight for weight, words in table.items() for word in cues(words)}


_VALENCE = _weights({
    1.0: """adore amazing awesome blessed brilliant delighted ecstatic elated fantastic incredible joy love
        loved loving overjoyed proud thrilled wonderful""",
    0.5: """beautiful best better calm celebrate celebrating cheerful confident enjoy enjoyed enjoying excited
        exciting fun glad good grateful great happier happiest happy hopeful lovely lucky peaceful perfect
        pleased relaxed relief relieved success thankful won yay""",
    -0.5: """afraid angry annoyed annoying anxious argument ashamed bad bored broke disappointed embarrassed
        exhausted failed frustrated frustrating guilty hurt hurts ill jealous lonely lost nervous overwhelmed
        pain painful regret rejected sad scared sick stress stressed stressful struggling tired ugh unhappy
        upset worried worry worse""",
    -1.0: """abuse abused awful betrayed cried crying dead death depressed despair devastated died disgusted
        dying fired funeral furious grief grieving hate hated heartbroken hopeless horrible miserable panic
        suicidal terrible terrified trauma worst""",
})  # fmt: skip
_NEGATIONS = cues("not no never t dont didnt isnt wasnt hardly without")
_INTENSIFIERS = cues("so very really extremely incredibly absolutely totally super deeply")
_NEGATION_REACH = 3

_RELEVANCE = _weights({
    0.6: """
        allergic allergy cancer deadline diagnosed diagnosis died divorce divorced engaged funeral goal goals
        graduated graduating hospital married miscarriage pregnant promoted promotion redundant retiring sober
        surgery wedding
    """,
    0.35: """aim aiming anniversary application applied applying appointment baby birthday budget career debt
        degree dissertation doctor due exam exams fired graduation hired injury interview marathon medication
        mortgage moved moving plan planning plans quit resolution saving symptoms therapist therapy thesis
        training visa""",
    0.2: """
        brother dad daughter family father health hope hoping husband job kids learning mom mother mum parents
        partner project school sister son studying tomorrow trying wife
    """,
})  # fmt: skip
_FELT, _RELEVANT = frozenset(_VALENCE), frozenset(_RELEVANCE)


def valence(text: str) -> float:
    """Score from -1 to 1. Negation flips a word and halves it: "not bad" is short of "good"."""
    words = words_of(text)
    if _FELT.isdisjoint(words):
        return 0.0
    total = 0.0
    for at, word in enumerate(words):
        if word in _FELT:
            before = words[max(at - _NEGATION_REACH, 0) : at]
            if not _NEGATIONS.isdisjoint(before):
                total -= _VALENCE[word] / 2
            else:
                total += _VALENCE[word] * (1.5 if before and before[-1] in _INTENSIFIERS else 1.0)
    return total / math.sqrt(total * total + 1)


def goal_relevance(text: str) -> float:
    """Score from 0 to 1. Each distinct word closes part of the gap to 1, so repeating one adds nothing."""
    found = sorted(_RELEVANT.intersection(words_of(text)))  # a fixed order gives the same float everywhere
    return 1.0 - math.prod(1.0 - _RELEVANCE[word] for word in found) if found else 0.0
