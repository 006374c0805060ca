"""Whether what is stored bears out what a model says of the shared past."""

import re
from collections.abc import Iterator, Mapping, Sequence

from hebbflow_agents.reader.clauses import clauses_of
from hebbflow_agents.text.terms import names, terms
from hebbflow_schemas.readings import Span
from hebbflow_schemas.rows import MemoryRow

LEAST_SUPPORT = 0.6
"""The share of a claim's words that one stretch of one memory must hold."""
STRETCH = 3
"""In sentences. Words from all over a long turn could be made to say anything."""
SYNONYMS = 0.8
"""The cosine from which a claim's word is taken to be in a memory in other words."""
LONGEST_READ = 4000

_RECOLLECTING = frozenset(
    terms("remember recall told mentioned said talked time last ago together back first promised will never")
)
_INTRODUCTION = re.compile(
    r"\b(?:(?:i|you|do you) (?:still |clearly )?(?:remember|recall)"
    r"|remember (?=when|how|that|the)|last time,? (?=we|you)"
    r"|(?:as )?you(?:'ve| have| once)? (?:told me|said|mentioned)"
    r"|(?:as )?we(?:'ve| have)? (?:discussed|talked about))",
    re.I,
)
_DOUBTED = re.compile(r"(?:\bif|\bnot|n['’]t|\bwhether|\bwill)\W*$", re.I)
_OF_A_PROMISE = re.compile(r"\b(?:promised?|swore|vowed|my word|I(?: would|['’]d))\b", re.I)
_CLAUSE_END = re.compile(r"[,;:]\s|\b(?:but|and|because|so|though|although)\b", re.I)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|dont|didnt|cant)\b|\b\w+n['’]t\b", re.I)
_RELATIVE = (
    r"(?:\w+ )?(?P<whom>sister|brother|mother|mum|mom|father|dad|parents|son|daughter|wife|husband|partner"
    r"|(?:boy|girl)?friend|aunt|uncle|cousin|grand(?:ma|pa|mother|father)|boss|colleague|neighbou?r)s?\b"
)
_YOUR_RELATIVE = re.compile(rf"\byour {_RELATIVE}", re.I)
_OF_A_RELATIVE = re.compile(
    rf"(?:^|[.!?,;:]\s+|\b(?:and|but)\s+)(?P<words>my {_RELATIVE}(?!(?: \w+)? and I\b)"
    r"(?:(?!\b(?:I|me|my|we|us|our)\b)[^.!?\n])*?)(?=[.!?\n]|$|(?:[,;]| and| but) (?:I|my|we)\b)",
    re.I | re.M,
)
"""As in "my sister lives in Lisbon". It does not match if the speaker takes part: "my sister and I moved"."""
_NOT_MEANT = ("joke", "quote", "fiction", "maybe")

Word = tuple[str, bool]
"""A term, and whether it is denied."""


def claims_in(text: str, read: Sequence[Span]) -> list[str]:
    """The sentences in which the reader found a claim, and those that plainly open one in English.

    A claim that is missed goes unchecked, so the gate does not rest on the reader alone.
    """
    return [
        text[start:end].strip()
        for start, end in _sentences(text)
        if any(start <= found < end for found, _ in read)
        or (
            (opening := _INTRODUCTION.search(text, start, end))
            and not _DOUBTED.search(text, start, opening.start())
        )
    ]


def supports(claim: str, memory: MemoryRow, synonyms: Mapping[str, str]) -> bool:
    """Every name, relative and figure must be there. What was asked, denied or not meant is no evidence.

    `synonyms` gives, for some of the claim's terms, the memory's term for the same thing.
    """
    if not _may_testify(memory, claim):
        return False
    named = set(names(claim))
    claimed = {
        (term if term in named else synonyms.get(term, term), denied) for term, denied in _words(claim)
    }
    relatives = {synonyms.get(term, term) for whom in _YOUR_RELATIVE.findall(claim) for term in terms(whom)}
    exact = {word for word in claimed if word[0] in named | relatives or word[0][0].isdigit()}
    speaker = {(term, denied) for term in terms(memory.speaker or "") for denied in (False, True)}
    text = _testimony(memory, {term for term, _ in claimed})
    said = (text[start:end] for start, end in _sentences(text))
    stated = [set(_words(sentence)) for sentence in said if not sentence.rstrip(" !").endswith(("?", "？"))]
    stretches = (speaker.union(*stated[start : start + STRETCH]) for start in range(len(stated)))
    return any(exact <= heard and len(claimed & heard) >= LEAST_SUPPORT * len(claimed) for heard in stretches)


def phrases_in(text: str) -> list[str]:
    """Each word that has a term, and each with the word after it, as in "passed away"."""
    words = re.findall(r"[^\W\d_]+", text[:600])
    pairs = zip(words, [*words[1:], ""], strict=True) if words else ()
    return list(
        dict.fromkeys(p for word, after in pairs if terms(word) for p in (word, f"{word} {after}".strip()))
    )


def _testimony(memory: MemoryRow, claimed: set[str]) -> str:
    """The text without what was not meant, and without facts of others whom the claim does not name.

    A relative's fact that the reader took for the user's would let a false claim pass, so the plainest
    English ones are left out whatever it said.
    """
    text, unheard = memory.text[:LONGEST_READ], []
    for clause in memory.clauses:
        words = text[clause.start : clause.end]
        whom = terms(words)[: 2 if words.lower().startswith("my ") else 1]
        if clause.act in _NOT_MEANT or (clause.act == "other" and claimed.isdisjoint(whom)):
            unheard.append((clause.start, clause.start + len(words)))
    for said in _OF_A_RELATIVE.finditer(text):
        if claimed.isdisjoint([*terms(said["whom"]), *_given_name(text, said.end("whom"))]):
            unheard.append(said.span("words"))
    for start, end in unheard:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _given_name(text: str, after: int) -> list[str]:
    """The Eva of "my sister Eva"."""
    word = text[after:].lstrip(" ,").partition(" ")[0]
    return terms(word) if word.istitle() else []


def _sentences(text: str) -> list[Span]:
    starts = [clause.start for clause in clauses_of(text, (0, len(text))) if clause.opens_sentence]
    return list(zip(starts, [*starts[1:], len(text)], strict=True))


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
