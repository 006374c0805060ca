"""The story of a relationship: how it began, and its turning points, in the user's own words."""

import re
from collections import Counter
from collections.abc import Sequence

from hebbflow_agents.reading import personal_share
from hebbflow_agents.sleep.reflection import LONGEST_QUOTE, Insight, before_make_believe, insight
from hebbflow_agents.speech.feeling import goal_relevance, valence
from hebbflow_agents.speech.promises import names_a_model
from hebbflow_agents.speech.reading import sentences
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import DAY

TURNING = 0.45
MOST_IN_A_DAY = 3
MOST_IN_A_CYCLE = 24
LONGEST_READ = 4000

_SUPPOSED = re.compile(r"\b(?:if|would|might|wish|imagine|suppose|pretend)\b|\?", re.I)


def new_chapters(turns: Sequence[MemoryRow], begun: bool) -> list[Insight]:
    """None names a model or a provider, so the story reads the same whichever one tells it."""
    spoken = sorted((turn for turn in turns if turn.role == "user"), key=lambda turn: turn.position)
    told = [(turn, max(own, key=_weight)) for turn in spoken if (own := _own_sentences(turn))]
    chapters = []
    if told and not begun:
        turn, sentence = told.pop(0)
        chapters.append(insight("chapter", sentence, [turn], "began the relationship", priority=1.0))
    on_day: Counter[int] = Counter()
    for turn, sentence in sorted(told, key=lambda pair: -_weight(pair[1])):
        weight, repeated = _weight(sentence), any(sentence == c.derived.text for c in chapters)
        if weight >= TURNING and on_day[turn.at // DAY] < MOST_IN_A_DAY and not repeated:
            on_day[turn.at // DAY] += 1
            chapters.append(insight("chapter", sentence, [turn], "is a turning point", priority=weight))
        if len(chapters) == MOST_IN_A_CYCLE:
            break
    return chapters


def _own_sentences(turn: MemoryRow) -> list[str]:
    """A sentence is judged without its quotations, and kept with them."""
    return [
        turn.text[start:end]
        for start, end, text in sentences(before_make_believe(turn.text[:LONGEST_READ]))
        if len(text) <= LONGEST_QUOTE and personal_share(text) >= 0.5
        if not _SUPPOSED.search(text) and not names_a_model(text)
        if len(terms(text)) >= 2 or _weight(text) >= TURNING
    ]


def _weight(sentence: str) -> float:
    """What bears on a life counts in full and a feeling by half: "I love pizza" turns nothing."""
    return round(min(1 - (1 - goal_relevance(sentence)) * (1 - abs(valence(sentence)) / 2), 0.99), 4)
