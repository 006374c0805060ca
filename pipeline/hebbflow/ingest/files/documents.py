"""JSON and JSONL files, cut into values that fit in memory."""

import json
from collections.abc import Iterator
from typing import Any

from hebbflow.ingest.files.columns import fold
from hebbflow.ingest.files.cursor import Cursor
from hebbflow.ingest.files.decoding import REMARKS, lines_of
from hebbflow.ingest.files.exports import must_be_whole
from hebbflow.ingest.files.exports.telegram import leads_to_chats
from hebbflow.ingest.files.rows import Row
from hebbflow.ingest.files.shapes import LISTS, MOST_LEVELS, Shapes
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.parsing import load_json

LONGEST_WHOLE_WRAPPER = 4 * 2**20

_DECODER = json.JSONDecoder(strict=False)


def jsonl_rows(name: str, text: Iterator[str], shapes: Shapes) -> Iterator[Row]:
    options = shapes.options
    for number, line in lines_of(text, options.record_characters):
        place = f"{name} line {number}"
        if line is None:
            yield Row(place, {}, f"is longer than {options.record_characters} characters.")
        elif line := line.strip(" \t\ufeff\x1a\x1e").removesuffix(","):
            try:
                value = _parse(line)
            except InvalidInput as error:
                if not line.startswith(REMARKS):
                    yield Row(place, {}, f"is {error}.")
            else:
                yield from shapes.rows(place, value, {})


def _parse(line: str) -> Any:
    try:
        value, end = _DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        return load_json(line)
    return value if end == len(line) else load_json(line)


def json_rows(name: str, text: Iterator[str], shapes: Shapes) -> Iterator[Row]:
    cursor, options, first = Cursor(name, text), shapes.options, True
    while start := cursor.next_document():
        place = cursor.place
        if start == "[":
            yield from _array(cursor, shapes, {})
        else:
            try:
                value = cursor.value(min(LONGEST_WHOLE_WRAPPER, options.record_characters))
            except InvalidInput:
                if start != "{":
                    raise
                yield from _wrapper(cursor, shapes, {}, MOST_LEVELS)
            else:
                yield from shapes.rows(place, value, {}, whole_file=first and cursor.at_end())
        first = False


def _array(cursor: Cursor, shapes: Shapes, inherited: dict[str, Any]) -> Iterator[Row]:
    """Items that share a line, as in a minified file, are told apart by their number."""
    last = cursor.place
    for number, _ in enumerate(cursor.members("[]"), 1):
        place = cursor.place
        value = cursor.value(shapes.options.record_characters)
        yield from shapes.rows(f"{place}, item {number}" if place == last else place, value, inherited)
        last = place


def _wrapper(cursor: Cursor, shapes: Shapes, inherited: dict[str, Any], levels: int) -> Iterator[Row]:
    """An object too large or too broken to read whole. Its list is read as it comes."""
    place, longest = cursor.place, shapes.options.record_characters
    outer: dict[str, Any] = {}
    told: dict[str, Any] | None = None
    for _ in cursor.members("{}"):
        key = str(cursor.value(longest))
        cursor.take(":")
        start = cursor.next_character()
        holds_rows = (fold(key) in LISTS or leads_to_chats(outer, key)) and not must_be_whole(outer)
        if holds_rows and (start == "[" or (start == "{" and levels)):
            told, inside = inherited | shapes.heritage(outer), shapes.within(outer)
            yield from (
                _array(cursor, inside, told) if start == "[" else _wrapper(cursor, inside, told, levels - 1)
            )
        else:
            before = cursor.taken
            outer[key] = cursor.value(longest)
            longest -= cursor.taken - before + len(key)
    if told is None:
        yield from shapes.rows(place, outer, inherited, whole_file=True)
    elif told != inherited | shapes.heritage(outer):
        raise InvalidInput(
            f"{cursor.place}: names a user, agent or conversation after a list too long to hold, "
            "so its rows were read without that. Move it before the list."
        )
