"""The story of a relationship: how it began, and its turning points, in the user's own words."""

import re
from collections.abc import Sequence

from hebbflow_agents.fold.rows import personal_share
from hebbflow_agents.sleep.reflection import LONGEST_QUOTE, Insight, before_make_believe, insight
from hebbflow_agents.speech.feeling import goal_relevance, valence
from hebbflow_agents.speech.promises import names_a_model
from hebbflow_agents.speech.reading import sentences
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.rows import MemoryRow

TURNING = 0.45
LONGEST_READ = 4000

_SUPPOSED = re.compile(r"\b(?:if|would|might|wish|imagine|suppose|pretend)\b|\?", re.I)


def new_chapters(turns: Sequence[MemoryRow], begun: bool) -> list[Insight]:
    """The weightiest first, for sleep to pace. None names a model, so any model can tell the story."""
    spoken = sorted((turn for turn in turns if turn.role == "user"), key=lambda turn: turn.position)
    told = [(turn, max(own, key=_weight)) for turn in spoken if (own := _own_sentences(turn))]
    chapters = []
    if told and not begun:
        turn, sentence = told.pop(0)
        chapters.append(insight("chapter", sentence, [turn], "began the relationship", priority=1.0))
    return chapters + [
        insight("chapter", sentence, [turn], "is a turning point", priority=weight)
        for turn, sentence in sorted(told, key=lambda pair: -_weight(pair[1]))
        if (weight := _weight(sentence)) >= TURNING
    ]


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
