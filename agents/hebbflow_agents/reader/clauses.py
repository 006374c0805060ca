"""Cutting a passage into the clauses that are read one by one. It goes by punctuation, in any script."""

import re
from typing import NamedTuple

from hebbflow_agents.text.passages import SENTENCE_END
from hebbflow_schemas.readings import Span

SHORTEST_BYTES = 12
"""A comma cuts off nothing shorter. In UTF-8, so that it is about two words in any script."""

_BREAK = re.compile(rf"(?P<sentence>{SENTENCE_END.pattern})|(?P<colon>:\s|：)|[,;،]\s|[，、；]|\s[-–—]\s")
_WORDY = re.compile(r"\w")


class Clause(NamedTuple):
    start: int
    end: int
    opens_sentence: bool


def clauses_of(text: str, passage: Span) -> list[Clause]:
    """Adjoining spans that cover the passage. There is at least one."""
    (start, end), opens = passage, True
    found = []
    for cut in _BREAK.finditer(text, start, end):
        before, after = text[start : cut.end()], text[cut.end() : min(cut.end() + 40, end)]
        long_enough = cut.lastgroup or min(len(before.encode()), len(after.encode())) >= SHORTEST_BYTES
        if long_enough and _WORDY.search(before) and _WORDY.search(after):
            found.append(Clause(start, cut.end(), opens))
            start, opens = cut.end(), cut.lastgroup == "sentence"
    return [*found, Clause(start, end, opens)]
