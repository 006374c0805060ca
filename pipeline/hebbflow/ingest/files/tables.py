"""CSV and TSV, as spreadsheets and people save them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from hebbflow.ingest.files.columns import Columns, columns_of, listed
from hebbflow.ingest.files.decoding import FENCE, lines_of
from hebbflow.ingest.files.options import ReadOptions
from hebbflow.ingest.files.peeking import peek
from hebbflow.ingest.files.records import Line, Records
from hebbflow.ingest.files.rows import Row
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.parsing import load_json

HEADER_WITHIN = 30
LONGEST_HEADER = 64 * 1024
DELIMITERS = ",;\t|"

_NUMERIC = (
    "user_id",
    "turn_id",
    "conversation_id",
    "agent_id",
    "author_id",
    "replaces",
    "tenant",
    "revision",
)
_WHOLE = re.compile(r"(-?[0-9]+)[.,]00?")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)
_NOTHING = {"", "NULL", "null", "\\N", "NaN", "nan", "N/A", "#N/A"}
_JSON_KEY = re.compile(r'"\w+": ?["\[{\d]')

Split = tuple[int, str, tuple[str, ...], Columns]
"""A line's number, a delimiter, the names that it cuts the line into, and what they mean."""


def table_rows(name: str, text: Iterator[str], options: ReadOptions) -> Iterator[Row]:
    head, lines = peek(lines_of(text, options.record_characters), HEADER_WITHIN)
    number, delimiter, header, columns = _header(name, head, options)
    padded = f"{delimiter} " in (head[number - 1][1] or "")
    for line, cells in Records(islice(lines, number, None), delimiter, len(header)):
        place = f"{name} line {line}"
        if isinstance(cells, str):
            yield Row(place, {}, cells)
        elif any(bare := tuple(cell.strip() for cell in cells)) and bare not in (header, (FENCE,)):
            yield _row(place, list(bare) if padded else cells, header, columns)


def _header(name: str, head: list[Line], options: ReadOptions) -> Split:
    """The line and delimiter that name the most fields, text among them. What is above it is a title."""
    chosen = tuple(options.fields.items())
    splits = [
        (number, delimiter, header, columns_of(header, chosen))
        for number, line in head
        if line and line.strip() and len(line) < LONGEST_HEADER and not _JSON_KEY.search(line)
        for delimiter in ("\t" if options.format == "tsv" else DELIMITERS)
        for header in [tuple(cell.strip() for cell in next(csv.reader([line], delimiter=delimiter)))]
    ]
    if not splits:
        raise InvalidInput(f"{name}: has no header in its first {HEADER_WITHIN} lines.")
    best = max(splits, key=_fitness)
    number, _, header, columns = best
    where, found = f"{name} line {number}", {*columns.named, *columns.nested}
    if not found and len(header) == 1 and not options.fields:
        raise InvalidInput(
            f"{name}: is not a known format. Give JSONL, JSON, a chat export, or a table with a text column."
        )
    for field, column in chosen:
        if column and field not in found and not (field == "role" and columns.role_is_flag):
            raise InvalidInput(f'{where}: --field names "{column}", but the columns are {listed(header)}.')
    if "text" not in found:
        raise InvalidInput(f"{where}: no text column among {listed(header)}. Pass --field text=COLUMN.")
    if columns.doubt:
        raise InvalidInput(f"{where}: {columns.doubt}")
    return best


def _fitness(split: Split) -> tuple[bool, int, int, int]:
    number, _, header, columns = split
    found = {*columns.named, *columns.nested}
    return "text" in found, len(found), -number, len(header)


def _row(place: str, cells: list[str], header: tuple[str, ...], columns: Columns) -> Row:
    spilled = any(cell.strip() for cell in cells[len(header) :])
    if spilled or ("text" in columns.named and len(cells) <= header.index(columns.named["text"])):
        advice = " Put quotes around text that holds the delimiter." if spilled else ""
        return Row(
            place, {}, f"does not fit the header's {len(header)} columns: it has {len(cells)}.{advice}"
        )
    row: dict[str, Any] = dict(zip(header, cells + [""] * len(header), strict=False))
    for column in {steps[0] for steps in columns.nested.values()}:
        with suppress(InvalidInput):
            row[column] = load_json(row[column])
    found = columns.row(place, row)
    found.error = _tidy(found.fields) or _tidy(found.details)
    return found


def _tidy(fields: dict[str, Any]) -> str | None:
    """Undoes what spreadsheets do to cells, or says why that cannot be done."""
    for field, cell in fields.items():
        if field == "text" or not isinstance(cell, str):
            continue
        fields[field] = cell = cell.strip()
        if cell in _NOTHING and field != "user_id":
            fields[field] = None
        elif field in _NUMERIC and (whole := _WHOLE.fullmatch(cell)):
            fields[field] = whole[1]
        elif field in _NUMERIC and _ROUNDED.fullmatch(cell):
            return f'"{field}" is "{cell}", which has lost digits to a spreadsheet. Save the column as text.'
    return None
