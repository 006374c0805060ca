"""What every rule starts from: cue words, sentences without their quotations, and a pattern notation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HEAD, TAIL = 3000, 1000
"""Characters read at each end of a turn. People speak around what they paste, not in the middle of it."""

LONGEST_SENTENCE = 500
MOST_SENTENCES = 80

_LOWER_WORDS = bytes(ord(chr(c).lower()) if c < 128 and chr(c).isalnum() else 32 for c in range(256))
_QUOTATION = re.compile(
    r"""
      ```.*?(?:```|\Z) | `[^`\n]*`
    | (?<!\d)"[^"]*(?:"|\Z) | “[^”]*(?:”|\Z) | «[^»]*(?:»|\Z)
    | (?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)
    | ^>[^\n]*
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_QUOTATION_MARK = re.compile(r"""[`"“«‘>]|'(?<!\w')""")
_SENTENCE_END = re.compile(
    r"[.!?…](?<!\b[DdMm]r\.)(?<!\b[MmVv]s\.)(?<!Mrs\.)(?<!St\.)(?<!Prof\.)(?=\s|\Z)|\n"
)
_CONTRACTION = re.compile(
    r"n't\b|'(?:m|ve|ll|d|re)\b|\b(?:im|ive|dont|wont|cant|won't|can't|gonna|wanna|u|ur|pls|plz|lets)\b"
    r"|\b(?:it|that|what|where|who|when|he|she|there|here)'?s\b"
)
_IN_FULL = {
    "n't": " not", "'m": " am", "'ve": " have", "'ll": " will", "'d": " would", "'re": " are", "im": "i am",
    "ive": "i have", "dont": "do not", "wont": "will not", "won't": "will not", "cant": "can not",
    "can't": "can not", "gonna": "going to", "wanna": "want to", "u": "you", "ur": "your", "pls": "please",
    "plz": "please", "lets": "let's", "its": "its",
}  # fmt: skip


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    """As long as the original, with each quotation overwritten by underscores."""


def cues(words: str) -> frozenset[bytes]:
    """Make a set to hold against `words_of`."""
    return frozenset(words.encode().split())


def words_of(text: str) -> list[bytes]:
    """Split into lower-case ASCII words, as bytes because that is several times faster than any pattern."""
    if len(text) > HEAD + TAIL:
        text = f"{text[:HEAD]} {text[-TAIL:]}"
    return text.encode("ascii", "replace").translate(_LOWER_WORDS).split()


def phrase(pattern: str) -> re.Pattern[str]:
    """Compile a pattern of whole words, in which a space is a space and only named groups capture.

    A bar with a space on both sides is just a bar. A line break is one space, or nothing after a tilde.
    """
    one_line = " ".join(re.sub(r"~\n\s*", "", pattern).split()).replace(" | ", "|")
    uncaptured = re.sub(r"(?<!\\)\((?!\?)", "(?:", one_line)
    return re.compile(rf"(?<![\w'])(?:{uncaptured})(?!\w)")


def any_of(words: str) -> str:
    """Turn a list into a choice for `phrase`. An underscore joins the words of one entry."""
    return f"({'|'.join(sorted(words.split(), key=len, reverse=True)).replace('_', ' ')})"


def plain(sentence: str) -> str:
    """Lower the case and spell out contractions, so that a pattern needs only one form."""
    lower = " ".join(sentence.lower().split())
    return _CONTRACTION.sub(
        lambda short: _IN_FULL.get(short[0]) or f"{short[0][:-1].rstrip(chr(39))} is", lower
    )


def sentences(text: str) -> Iterator[Sentence]:
    """Give the whole sentences at the two ends of `text`."""
    if len(text) <= HEAD + TAIL:
        yield from _split(text, 0)
        return
    tail_starts = len(text) - TAIL
    yield from (whole for whole in _split(text[:HEAD], 0) if whole.end < HEAD - 1)
    yield from (whole for whole in _split(text[-TAIL:], tail_starts) if whole.start > tail_starts + 1)


def _split(text: str, offset: int) -> Iterator[Sentence]:
    if _QUOTATION_MARK.search(text):
        text = _QUOTATION.sub(_blank, text)
    text = text.replace("’", "'")
    start = count = 0
    for end in (*(mark.end() for mark in _SENTENCE_END.finditer(text)), len(text)):
        body = text[start:end].lstrip()
        start, first, body = end, offset + end - len(body), body.rstrip()
        if 1 < len(body) <= LONGEST_SENTENCE:
            yield Sentence(first, first + len(body), body)
            count += 1
            if count == MOST_SENTENCES:
                return


def _blank(quotation: re.Match[str]) -> str:
    return "_" * len(quotation[0])
