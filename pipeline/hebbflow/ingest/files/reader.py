"""The steps from a file to turns: unpack, decode, tell the format, read rows, spell them one way."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from hebbflow.ingest.files.archives import unpack
from hebbflow.ingest.files.decoding import REMARKS, SAMPLE, decode
from hebbflow.ingest.files.documents import json_rows, jsonl_rows
from hebbflow.ingest.files.options import ReadOptions
from hebbflow.ingest.files.peeking import peek
from hebbflow.ingest.files.rows import Read, Row
from hebbflow.ingest.files.tables import table_rows
from hebbflow.ingest.files.turns import NO_USER, turns_of
from hebbflow_schemas.errors import InvalidInput

HOPELESS_AFTER = 1000

Reader = Callable[[str, Iterator[str], ReadOptions], Iterator[Row]]

_READERS: dict[str | None, Reader] = {
    "jsonl": jsonl_rows,
    "json": json_rows,
    "csv": table_rows,
    "tsv": table_rows,
}
_JSON = re.compile(r"""\{\s*(["'}]|$)|\[\s*([\[\]{"]|$|(\d+|null)\s*,)""")


def read_turns(
    file: Path | BinaryIO, options: ReadOptions, on_bytes: Callable[[int], None] | None = None
) -> Iterator[Read]:
    """Every row of a file, as a turn or as the reason why it is none, in bounded memory.

    `on_bytes` is told how many more bytes of the file have been read. A fault of the whole file raises
    `InvalidInput`, after the rows that came before it.
    """
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(file.open("rb")) if isinstance(file, Path) else file
        except OSError as error:
            raise InvalidInput(f"{file}: cannot be read ({error.strerror}).") from None
        for name, chunks in unpack(_name(file), stream, options, on_bytes or (lambda _: None)):
            head, text = peek(decode(name, chunks), SAMPLE, len)
            reader = _READERS.get(options.format) or _guess(name, "".join(head), options)
            yield from _unless_hopeless(turns_of(reader(name, text, options), options))


def _name(file: Path | BinaryIO) -> str:
    name = getattr(file, "name", None)
    return Path(name).name if isinstance(name, str) and name != "<stdin>" else "standard input"


def _guess(name: str, sample: str, options: ReadOptions) -> Reader:
    """By content, since standard input has no name and many a `.json` file holds lines."""
    lines = [line.strip() for line in sample.lstrip("\ufeff").split("\n")]
    lines = [line for line in lines if line and not line.startswith(REMARKS)][:20]
    if not lines:
        return table_rows if sample.strip() else jsonl_rows
    whole = [line[0] + line[-1] in ("{}", "[]") and bool(_JSON.match(line)) for line in lines]
    opens_a_list = lines[0].startswith("[") or lines[0].endswith(("[", "{"))
    if len(lines) > 1 and (whole[0] or (not opens_a_list and sum(whole) * 2 >= len(lines))):
        return jsonl_rows
    if name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")) and not (opens_a_list or whole[0]):
        return jsonl_rows
    return json_rows if options.format or _JSON.match("\n".join(lines)) else table_rows


def _unless_hopeless(reads: Iterator[Read]) -> Iterator[Read]:
    """Rows that all lack a text or a user are one fault of the file, not one of each row."""
    head, reads = peek(reads, HOPELESS_AFTER, lambda read: 1 if _lacks(read) else HOPELESS_AFTER)
    if head and all(map(_lacks, head)):
        raise InvalidInput(f"{head[0].place}: {head[0].error}")
    return reads


def _lacks(read: Read) -> bool:
    return read.error is not None and read.error.startswith(("has no text", NO_USER))
