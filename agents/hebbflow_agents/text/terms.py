"""Keyword terms in any script. Turns and questions go through the same function, so they always agree."""

import re
import threading
import unicodedata

import Stemmer  # type: ignore[import-not-found, unused-ignore]

from hebbflow_agents.text.english import IRREGULAR, NOT_NAMES, SMALL_TALK, SMALL_TALK_PHRASES, STOP_WORDS

LONGEST_TERM = 48
"""Longer words are hashes or encoded data, which their beginning identifies well enough."""

_LONGEST_SMALL_TALK = 80
_NORMALISED_AT_ONCE = 256

# Python's \w leaves out combining marks, which would cut Indic words at every vowel.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c).startswith("M"))
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han. Hangul has spaces, but glues particles to its words.
_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096"
    "\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?")
_WORD = re.compile(rf"[^\W_][\w{_MARKS}]*(?:'[^\W\d_]+)?")
# Accents, Hebrew and Arabic vowel points, and the invisible characters found inside words.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\xad\u200c\u200d]+")
_SYMBOL_PILE = re.compile(r"([^\w\s]{30})[^\w\s]+")
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "\u2019": "'", "_": " "}
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}]")
_CLITICS = frozenset({"s", "m", "d", "ll", "re", "ve"})

_CAPITALISED = re.compile(r"[^\W\d_a-z](?<![\w'\u2019].)[\w\u0300-\u036f]+(?:['\u2019]\w+)?")
_MID_SENTENCE = re.compile(r"(?:[\w,;&]|\b(?:Dr|Mr|Mrs|Ms|Prof|St)\.) [(\"\u201c]?\Z|\w[-/]\Z|@\Z")

_LAUGHTER = re.compile(r"[ab]?(?:h[aei]){2,}h?|(?:ja){2,}|l(?:ol)+|[哈呵嗯ㅋㅎ]+")
_REPEATS = re.compile(r"(.)\1+")
_EMOTICON = re.compile(r"[:;]-?[dpo3]\b|<3")
_PHRASE = re.compile(
    rf"\b(?:{'|'.join(sorted(SMALL_TALK_PHRASES, key=len, reverse=True)).replace('_', ' ')})\b"
)
_FORMULA = re.compile(
    r"\b(?:have a (?:nice|good|great|lovely) (?:day|one|night|evening|weekend|week)"
    r"|(?:that|this|it)(?:s| is| was) (?:so |very |really )?"
    r"(?:helpful|great|funny|good|nice|cool|fine|perfect)"
    r"|(?:sounds|looks|works) (?:good |great |fine )?(?:to|for) me|(?:see you|talk) (?:tomorrow|then)"
    r"|(?<=thanks )(?:again|for (?:that|everything|(?:the|your) help))|(?<=alright )then|(?<=ok )then"
    r"|(?:good )?(?:morning|night)$)\b"
)
_SMALL_TALK_UNSTRETCHED = frozenset(_REPEATS.sub(r"\1", word) for word in SMALL_TALK)


class _PerThread(threading.local):
    """A stemmer keeps state while it works. Its cache is off, so that no user's words outlive the call."""

    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english", 0)


_per_thread = _PerThread()


def terms(text: str) -> list[str]:
    """Return the keyword terms of `text` in order, repeats included.

    Scripts without spaces give characters and their pairs, which finds words without a dictionary.
    """
    words: list[str] = []
    for word in _words(text):
        if "'" in word:
            words += [part for part in _without_clitic(word) if part not in STOP_WORDS]
        elif word not in STOP_WORDS:
            words.append(word)
    stems: list[str] = _per_thread.stemmer.stemWords([IRREGULAR.get(w) or w[:LONGEST_TERM] for w in words])
    return stems


def name_spans(text: str) -> list[tuple[int, int]]:
    """Where the words are that look like proper names, going by their capitals.

    A capital that opens a sentence counts only with a second sign, such as a possessive:
    a false name links unrelated turns, while a missed one is still found as a keyword.
    """
    found = []
    for match in () if text.isupper() else _CAPITALISED.finditer(text):
        word, start = match[0], match.start()
        lower, possessive = word.lower(), word.endswith(("'s", "\u2019s"))
        if not word[0].isupper() or lower in STOP_WORDS or lower in SMALL_TALK or lower in NOT_NAMES:
            continue
        if terms(word) and (
            _MID_SENTENCE.search(text, max(start - 7, 0), start)
            or (possessive and lower[:-2] != "let")
            or text.startswith(" and I ", match.end())
        ):
            found.append((start, min(match.end() - 2 * possessive, start + LONGEST_TERM)))
    return found


def names(text: str) -> list[str]:
    """The distinct terms of the proper names in a text."""
    return list(dict.fromkeys(term for start, end in name_spans(text) for term in terms(text[start:end])))


def is_small_talk(text: str) -> bool:
    """Tell whether `text` holds nothing but greetings, thanks, laughter or emoji.

    Any other word makes it a topic: recalling for nothing costs less than failing to recall.
    """
    if len(text) > _LONGEST_SMALL_TALK:
        return not any(map(str.isalnum, text))
    plain = _EMOTICON.sub(" ", _fold(text)).replace("'", "")
    rest = _PHRASE.sub(" ", _FORMULA.sub(" ", " ".join(_WORD.findall(plain))))
    return all(map(_is_pleasantry, rest.split()))


def _is_pleasantry(word: str) -> bool:
    if word in SMALL_TALK or _LAUGHTER.fullmatch(word):
        return True
    unstretched = _REPEATS.sub(r"\1", word)
    return unstretched != word and unstretched in _SMALL_TALK_UNSTRETCHED


def _words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    folded = _fold(text)
    words: list[str] = []
    start = 0
    for match in _UNSPACED_RUN.finditer(folded):
        words += _WORD.findall(folded, start, match.start())
        run, start = match[0], match.end()
        words += [run[at : at + n] for at in range(len(run)) for n in (1, 2) if at + n <= len(run)]
    return words + _WORD.findall(folded, start)


def _fold(text: str) -> str:
    """Drop case and accents. Normalising sorts piled-up marks in quadratic time, so piles are kept small."""
    if text.isascii():
        return text.lower()
    step = _NORMALISED_AT_ONCE
    apart = "".join(unicodedata.normalize("NFKD", text[at : at + step]) for at in range(0, len(text), step))
    bare = _NOT_PLAIN.sub(lambda letter: _PLAIN[letter[0]], _OPTIONAL_MARKS.sub("", apart.casefold()))
    return unicodedata.normalize("NFC", _SYMBOL_PILE.sub(r"\1", bare))


def _without_clitic(word: str) -> tuple[str, ...]:
    """Turn "ana's" into "ana", "don't" into nothing, and "l'hotel" or "o'brien" into the part that counts."""
    head, _, tail = word.partition("'")
    if tail == "t":
        return ()
    if tail in _CLITICS:
        return (head,)
    return (tail,) if len(head) == 1 else (head, tail)
