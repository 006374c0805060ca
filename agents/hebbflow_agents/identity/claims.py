"""Whether what is stored bears out what a model says of the shared past. It compares words, not meanings."""

import re
from collections.abc import Iterator

from hebbflow_agents.speech.reading import sentences
from hebbflow_agents.text.terms import names, terms
from hebbflow_schemas.rows import MemoryRow

LEAST_SUPPORT = 0.6
"""The share of a claim's words that one stretch of one memory must hold."""
STRETCH = 3
"""In sentences. Words from all over a long turn could be made to say anything."""

_RECOLLECTING = frozenset(
    terms("remember recall told mentioned said talked time last ago together back first promised will never")
)
_OF_A_PROMISE = re.compile(r"\b(?:promised?|swore|vowed|my word|I(?: would|['’]d))\b", re.I)
_CLAUSE_END = re.compile(r"[,;:]\s|\b(?:but|and|because|so|though|although)\b", re.I)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|dont|didnt|cant)\b|\b\w+n['’]t\b", re.I)

Word = tuple[str, bool]
"""A term, and whether it is denied."""


def supports(claim: str, memory: MemoryRow) -> bool:
    """Every name and figure must be there. What was only asked, or was denied, bears nothing out."""
    if not _may_testify(memory, claim):
        return False
    claimed, named = set(_words(claim)), set(names(claim))
    exact = {word for word in claimed if word[0] in named or word[0][0].isdigit()}
    speaker = {(term, denied) for term in terms(memory.speaker or "") for denied in (False, True)}
    said = (memory.text[start:end] for start, end, _ in sentences(memory.text))
    stated = [set(_words(sentence)) for sentence in said if not sentence.rstrip(" !").endswith("?")]
    stretches = (speaker.union(*stated[start : start + STRETCH]) for start in range(len(stated)))
    return any(exact <= heard and len(claimed & heard) >= LEAST_SUPPORT * len(claimed) for heard in stretches)


def _may_testify(memory: MemoryRow, claim: str) -> bool:
    """A model's own words are no evidence. Its promise shows only that it promised."""
    if memory.kind == "commitment":
        return bool(_OF_A_PROMISE.search(claim))
    return memory.kind in ("core", "identity", "instruction") or (memory.kind, memory.role) == (
        "turn",
        "user",
    )


def _words(sentence: str) -> Iterator[Word]:
    for clause in _CLAUSE_END.split(sentence):
        for part, text in enumerate(_NEGATION.split(clause)):
            yield from ((term, part > 0) for term in terms(text) if term not in _RECOLLECTING)
