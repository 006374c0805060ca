"""The marks that ChatGPT and LibreChat draw as citations, links and cards.

A mark is U+E200, its kind, arguments that each follow U+E202, and U+E201. U+E203 to U+E206 frame cited words.
"""

import re

from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.parsing import load_json
from hebbflow_schemas.paths import follow

# A reply that was stopped may end inside a mark.
_MARK = re.compile("( ?)\ue200([^\ue200\ue201]*)(?:\ue201|\\Z)")
_LEFT_OVER = re.compile(" ?【[^【】†]*†[^【】]*】| ?\ue202turn[0-9]+[a-z]+[0-9]+|[\ue200-\ue206]")
_LINKS = ("url", "link", "link_title", "video")


def without_markup(text: str) -> str:
    """The words that a reader saw."""
    return _LEFT_OVER.sub("", _MARK.sub(_words_of, text))


def _words_of(mark: re.Match[str]) -> str:
    kind, _, arguments = mark[2].partition("\ue202")
    first = arguments.partition("\ue202")[0]
    if words := _name(first) if kind.endswith("entity") else first if kind in _LINKS else "":
        return mark[1] + words
    word_follows = mark.string[mark.end() : mark.end() + 1].isalnum()
    return mark[1] if word_follows else ""


def _name(entity: str) -> str:
    """An entity is `["city", "Porto", "Portugal"]`, or just its name."""
    try:
        name = follow(load_json(entity), ("1",))
    except InvalidInput:
        return "" if entity.startswith(("[", "{")) else entity
    return name if isinstance(name, str) else ""
