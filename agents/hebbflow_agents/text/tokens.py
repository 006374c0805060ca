"""A token count that needs no tokenizer, since the model that will read a context is unknown."""


def estimate_tokens(text: str) -> int:
    """Count a quarter token for ASCII, a half for other alphabets, one for CJK or Indic and two for emoji.

    Each character has a fixed cost, and the line break that will follow is counted in advance. So the
    estimates of lines never sum to less than that of the joined text: a budget spent line by line holds.
    """
    if text.isascii():
        return len(text) // 4 + 1
    plain = len(text.encode("ascii", "ignore"))
    astral = len(text.encode("utf-16-le", "surrogatepass")) // 2 - len(text)
    # In UTF-8 the four kinds take 1, 2, 3 and 4 bytes, and they cost 1, 2, 4 and 8 quarters.
    return (2 * (len(text.encode("utf-8", "surrogatepass")) - len(text) + astral) + plain) // 4 + 1
