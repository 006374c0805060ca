"""The story of a relationship: how it began, and its turning points, in the user's own words."""

from collections.abc import Sequence

from hebbflow_agents.sleep.reflection import Insight, about_oneself, insight
from hebbflow_agents.speech.feeling import goal_relevance, valence
from hebbflow_agents.speech.promises import names_a_model
from hebbflow_schemas.rows import MemoryRow

TURNING = 0.4
MOST_IN_A_CYCLE = 3


def new_chapters(turns: Sequence[MemoryRow], begun: bool) -> list[Insight]:
    """None names a model or a provider, so the story reads the same whichever one tells it."""
    spoken = sorted((turn for turn in turns if turn.role == "user"), key=lambda turn: turn.position)
    told = [(t, own[0]) for t in spoken if (own := [s for s in about_oneself(t) if not names_a_model(s)])]
    chapters = []
    if told and not begun:
        turn, sentence = told.pop(0)
        chapters.append(insight("chapter", sentence, [turn], "began the relationship", priority=1.0))
    weighed = sorted(((_weight(turn), turn.position, turn, said) for turn, said in told), reverse=True)
    return chapters + [
        insight("chapter", sentence, [turn], "is a turning point", priority=round(weight, 4))
        for weight, _, turn, sentence in weighed[:MOST_IN_A_CYCLE]
        if weight >= TURNING
    ]


def _weight(turn: MemoryRow) -> float:
    feeling, goals = abs(valence(turn.text)), goal_relevance(turn.text)
    return 0.7 * max(feeling, goals) + 0.29 * min(feeling, goals)
