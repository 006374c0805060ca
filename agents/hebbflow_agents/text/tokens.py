"""A token count that needs no tokenizer, since the model that will read a context is unknown."""

import re

_TWO_BYTE_RUNS = re.compile("[\x80-\u07ff]+")
_ASTRAL_RUNS = re.compile("[\U00010000-\U0010ffff]+")


def estimate_tokens(text: str) -> int:
    """Count a quarter token for ASCII, a half for other alphabets, one for CJK or Indic and two for emoji.

    Each character has a fixed cost, and the line break that will follow is counted in advance. So the
    estimates of lines never sum to less than that of the joined text: a budget spent line by line holds.
    """
    if text.isascii():
        return len(text) // 4 + 1
    plain = len(text.encode("ascii", "ignore"))
    alphabetic = sum(map(len, _TWO_BYTE_RUNS.findall(text)))
    astral = sum(map(len, _ASTRAL_RUNS.findall(text)))
    wide = len(text) - plain - alphabetic - astral
    return (plain + 2 * alphabetic + 4 * wide + 8 * astral) // 4 + 1
