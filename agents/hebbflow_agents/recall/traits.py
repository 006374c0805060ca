"""The numbers that ranking needs of a passage, whatever the question."""

import re
from math import log1p
from typing import Generic, NamedTuple, TypeVar
from zlib import crc32

from hebbflow_agents.reader.labels import IMPORTANCE
from hebbflow_agents.recall.passages import Passage
from hebbflow_schemas.readings import FACT_SUBJECTS
from hebbflow_schemas.times import DAY, EPOCH, SECOND

T = TypeVar("T")

QUESTION_MARKS = ("?", "？", "؟")
NO_SUBJECT = len(FACT_SUBJECTS)
_SUBJECTS = {subject: number for number, subject in enumerate(FACT_SUBJECTS)}
_ASKS = re.compile(f"[{''.join(QUESTION_MARKS)}]")
_DIGIT = re.compile(r"\d")
_NUMBERS = frozenset("two three four five six seven eight nine ten twice second third".split())  # noqa: SIM905
_FIRST_DAY = EPOCH.toordinal()


class Traits(NamedTuple, Generic[T]):
    """Numbers for one passage, or arrays for many."""

    turn: T
    assistant: T
    dated: T
    counts: T
    personal: T
    lasting: T
    importance: T
    rule: T
    taste: T
    disclosed: T
    """The share of its words that became memories."""
    asks: T
    ends_asking: T
    characters: T
    length: T
    number: T
    day: T
    conversation: T
    first_subject: T
    last_subject: T
    episode_subject: T


def traits_of(passage: Passage) -> Traits[float]:
    memory, text, number, clauses = passage.memory, passage.text, passage.number, passage.clauses
    stated = [clause for clause in clauses if clause.memory]
    subjects = [clause.subject for clause in stated if clause.subject]
    episodes = [clause.subject for clause in clauses if clause.subject and not clause.memory]
    return Traits(
        turn=memory.kind == "turn",
        assistant=memory.role == "assistant",
        dated=bool(memory.periods),
        counts=bool(_DIGIT.search(text)) or not _NUMBERS.isdisjoint(memory.terms[number].split()),
        personal=memory.personal[number] if memory.personal else 0,
        lasting=memory.lasting[number] if memory.lasting else memory.kind != "turn",
        importance=max(map(IMPORTANCE.__getitem__, subjects)) if subjects else 0,
        rule="rule" in [clause.act for clause in stated],
        taste=not {"taste", "goal", "belief"}.isdisjoint(subjects),
        disclosed=sum([clause.end - clause.start for clause in stated]) / (len(text) or 1),
        asks=bool(_ASKS.search(text)),
        ends_asking=text.endswith(QUESTION_MARKS),
        characters=len(text),
        length=log1p(len(text.encode())) - 5,
        number=number,
        day=_FIRST_DAY + (memory.at + memory.utc_offset * SECOND) // DAY,
        conversation=crc32(memory.conversation_id.encode()),
        first_subject=_SUBJECTS[subjects[0]] if subjects else NO_SUBJECT,
        last_subject=_SUBJECTS[subjects[-1]] if subjects else NO_SUBJECT,
        episode_subject=_SUBJECTS[episodes[0]] if episodes else NO_SUBJECT,
    )
