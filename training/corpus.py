"""The labelled lines of `lines/`, parsed."""

import re
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from hebbflow_agents.reader.labels import ACTS, LANGUAGES, SUBJECTS

FOLDER = Path(__file__).parent / "lines"
_MARK = re.compile(r"\[\[(\w+) ?(\w*)\|(.+?)\]\]", re.S)
_NAME = re.compile(r"NAME(?:'s)? ?")


class Mark(NamedTuple):
    start: int
    end: int
    act: str
    subject: str


class Message(NamedTuple):
    language: str
    text: str
    marks: tuple[Mark, ...] = ()
    by_assistant: bool = False


class Pair(NamedTuple):
    relation: str
    earlier: Message
    later: Message


class Need(NamedTuple):
    relation: str
    later: Message
    earlier: Message
    near_miss: Message


class Link(NamedTuple):
    later: str
    earlier: list[str]


def messages() -> list[Message]:
    return [_message(*fields) for fields in _rows("messages")]


def pairs() -> list[Pair]:
    return [
        Pair(relation, _message(language, earlier), _message(language, later))
        for language, relation, earlier, later in _rows("pairs")
    ]


def needs() -> list[Need]:
    return [
        Need(relation, _message(languages[:2], later), *(_message(languages[-2:], text) for text in others))
        for languages, relation, later, *others in _rows("needs")
    ]


def links() -> list[Link]:
    """Recall takes speakers' names out of a question before it is embedded, and so does this."""
    return [Link(_NAME.sub("", later), earlier) for _, _, later, *earlier in _rows("links")]


def is_held_out(message: Message) -> bool:
    """A tenth of the lines, for checking a fit. Some scenes recur in other languages, so it flatters."""
    return crc32(message.text.encode()) % 10 == 0


def _rows(kind: str) -> list[list[str]]:
    files = sorted(FOLDER.glob(f"*.{kind}.tsv"))
    return [line.split("\t") for file in files for line in file.read_text("utf-8").split("\n") if line]


def _message(language: str, marked: str) -> Message:
    text, marks, at = "", [], 0
    marked = marked.replace("\\n", "\n").strip()
    for mark in _MARK.finditer(marked):
        text += marked[at : mark.start()]
        marks.append(Mark(len(text), len(text) + len(mark[3]), mark[1], mark[2]))
        text, at = text + mark[3], mark.end()
    if language[:2] not in LANGUAGES or any(
        m.act not in ACTS or m.subject not in ("", *SUBJECTS) for m in marks
    ):
        raise ValueError(f"an unknown language or label in: {language} {marked}")
    return Message(language[:2], text + marked[at:], tuple(marks), language.endswith("@"))
