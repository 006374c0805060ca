"""Long turns are cut up, so that a fact deep in one is found and only its passage is paid for."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise

SHORTEST_PASSAGE = 200
"""Characters, with whitespace squeezed. A shorter excerpt seldom makes sense without the rest."""

# A full stop after a list number, an initial or a title ends no sentence.
SENTENCE_END = re.compile(
    r"\n|[\u3002\uff01\uff1f\u0964\u061f]"
    r"|[.!?\u2026](?<!\s[\dA-Z]\.)(?<![DM]r\.)(?<!Ms\.)(?<!Mrs\.)(?<!e\.g\.)[\"')\u201d]?(?=\s)"
)
_SPACE = re.compile(r"\s")
_SPACE_RUN = re.compile(r"\s{2,}")


class _Ruler:
    """Converts between offsets in a text and in its squeezed form, so that padding has no length."""

    def __init__(self, text: str) -> None:
        runs = [run.span() for run in _SPACE_RUN.finditer(text)]
        self._ends = [end for _, end in runs]
        self._dropped = [0, *accumulate(end - start - 1 for start, end in runs)]
        self._squeezed_ends = [end - n for end, n in zip(self._ends, self._dropped[1:], strict=True)]

    def original(self, offset: int) -> int:
        return offset + self._dropped[bisect_right(self._squeezed_ends, offset)]


def split_passages(text: str, size: int = 300, most: int = 512) -> list[tuple[int, int]]:
    """Return at most `most` adjoining spans that cover `text`, each about `size` characters long.

    A cut falls at the nearest end of a sentence or line, else at a space, else anywhere. Spans keep the
    whitespace around them: strip a passage before showing it.
    """
    if len(text) <= size * 1.5:
        return [(0, len(text))]
    squeezed = _SPACE_RUN.sub(lambda run: "\n" if "\n" in run[0] else " ", text)
    sentence_ends = [end.end() for end in SENTENCE_END.finditer(squeezed)]
    shortest = SHORTEST_PASSAGE + 2  # a space at either end does not count
    cuts: list[int] = []
    start = 0
    while len(cuts) + 1 < most:
        left = len(squeezed) - start
        aim = max(size, shortest, left // (most - len(cuts)))
        if left <= aim * 1.5 or left < 2 * shortest:
            break
        low = start + max(shortest, aim * 2 // 3)
        high = min(start + aim * 3 // 2, len(squeezed) - shortest)
        ends = sentence_ends[bisect_left(sentence_ends, low) : bisect_right(sentence_ends, high)]
        ends = ends or [space.end() for space in _SPACE.finditer(squeezed, low, high)]
        start = _nearest(ends, min(start + aim, high))
        cuts.append(start)
    edges = [0, *map(_Ruler(text).original, cuts), len(text)]
    return list(pairwise(edges))


def _nearest(offsets: list[int], aim: int) -> int:
    return min(offsets, key=lambda offset: abs(offset - aim), default=aim)
