"""Reading and embedding: all that a record needs from a model before it is journalled."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from hebbflow.models.embedders import Matrix
from hebbflow.runtime import Runtime
from hebbflow.telemetry import metrics
from hebbflow_agents.ingest.records import without_standing
from hebbflow_agents.reader.network import Encoded
from hebbflow_agents.reader.statements import Unread, passages_to_read
from hebbflow_schemas.errors import InvalidInput, Misconfigured
from hebbflow_schemas.readings import Reading, Span
from hebbflow_schemas.records import Derived, Record, Said, Vectors
from hebbflow_schemas.rows import SPEAKING

PASSAGES_AT_ONCE = 128
"""Every token's state is held until its turn has been read."""


class Turn(Protocol):
    """A turn as a record has it, or as a row has it."""

    @property
    def text(self) -> str: ...
    @property
    def passages(self) -> list[Span]: ...
    @property
    def role(self) -> str: ...
    @property
    def utc_offset(self) -> int: ...


def prepared(runtime: Runtime, records: Sequence[Record]) -> list[Record]:
    """The records, each with the reading and the vectors that it lacked."""
    records, embedder = list(records), runtime.catalog.generations[0].embedder
    unread = {
        n: (body, record.at)
        for n, record in enumerate(records)
        if isinstance(body := record.body, Said) and not body.reading and body.role in SPEAKING
    }
    for n, (reading, vectors) in zip(unread, read(runtime, list(unread.values()), embedder), strict=True):
        said = unread[n][0]
        records[n] = replace(records[n], body=replace(said, reading=reading, vectors=said.vectors or vectors))
    wanted = {n: passages for n, record in enumerate(records) if (passages := _unembedded(record))}
    for n, vectors in zip(wanted, embed(runtime, list(wanted.values()), embedder), strict=True):
        records[n] = replace(records[n], body=replace(records[n].body, vectors=vectors))
    return records


def prepared_apart(
    runtime: Runtime, events: Mapping[int, list[Record]]
) -> tuple[dict[int, list[Record]], dict[int, str]]:
    """Each event's records, prepared, and why a model refused the others.

    A refused batch is halved until each refused event stands alone, so one bad text costs no other.
    """
    try:
        done = iter(prepared(runtime, [record for records in events.values() for record in records]))
    except InvalidInput as error:
        if len(events) == 1:
            check_embedder(runtime, runtime.catalog.generations[0].embedder)
            return {}, dict.fromkeys(events, str(error))
        items = list(events.items())
        first, second = (
            prepared_apart(runtime, dict(half))
            for half in (items[: len(items) // 2], items[len(items) // 2 :])
        )
        return first[0] | second[0], first[1] | second[1]
    return {name: list(islice(done, len(records))) for name, records in events.items()}, {}


def check_embedder(runtime: Runtime, embedder: str) -> None:
    """Some endpoints answer 400 to everything, say for an unknown model. Then no turn is to blame."""
    try:
        runtime.models.embedder(embedder).embed(["probe"])
    except InvalidInput as error:
        raise Misconfigured(f"check openai.url and openai.model: for a single word, {error}") from error


def read(
    runtime: Runtime, turns: Sequence[tuple[Turn, int]], embedder: str | None = None
) -> list[tuple[Reading, Vectors | None]]:
    """A reading of each (turn, when it was said), with its vectors if the reader's model is `embedder`."""
    chunks, work = list(_chunks(turns)), partial(_read_chunk, runtime, embedder)
    if len(chunks) < 2:
        return list(chain.from_iterable(map(work, chunks)))
    with ThreadPoolExecutor(2) as pool:  # while Python reads one chunk, the encoder has the next
        return list(chain.from_iterable(pool.map(work, chunks)))


def _read_chunk(
    runtime: Runtime, embedder: str | None, chunk: Sequence[tuple[Turn, int]]
) -> list[tuple[Reading, Vectors | None]]:
    reader = runtime.models.reader
    shared = reader.name == embedder
    chosen = [passages_to_read(len(turn.passages), turn.role == "assistant") for turn, _ in chunk]
    encoded = [range(len(turn.passages)) for turn, _ in chunk] if shared else chosen
    spans = [
        {n: _trimmed(t.text, t.passages[n]) for n in ns} for (t, _), ns in zip(chunk, encoded, strict=True)
    ]
    with metrics.STAGE_SECONDS.labels("embed" if shared else "read").time():
        matrix, tokens = reader.encoder.encode(
            [turn.text[a:b] for (turn, _), own in zip(chunk, spans, strict=True) for a, b in own.values()]
        )
    states, unread = iter(tokens), []
    for (turn, at), own, wanted in zip(chunk, spans, chosen, strict=True):
        passages = [(span, each) for (n, span), each in zip(own.items(), states, strict=False) if n in wanted]
        said = Encoded(turn.text, passages, turn.role == "assistant")
        unread.append(Unread(said, turn.passages, at, turn.utc_offset))
    with metrics.STAGE_SECONDS.labels("read").time():
        readings = reader.read(unread)
    return [
        (
            reading if runtime.settings.intake.pick_up else without_standing(reading),
            vectors if shared else None,
        )
        for reading, vectors in zip(readings, _split(matrix, list(map(len, spans)), reader.name), strict=True)
    ]


def embed(runtime: Runtime, memories: Sequence[Sequence[str]], embedder: str) -> list[Vectors]:
    """The vectors of each memory's passages."""
    if not memories:
        return []
    with metrics.STAGE_SECONDS.labels("embed").time():
        matrix = runtime.models.embedder(embedder).embed([text for passages in memories for text in passages])
    return _split(matrix, list(map(len, memories)), embedder)


def passages_of(text: str, spans: Sequence[Span]) -> list[str]:
    return [text[start:end].strip() for start, end in spans]


def _trimmed(text: str, span: Span) -> Span:
    passage = text[span[0] : span[1]]
    start = span[0] + len(passage) - len(passage.lstrip())
    return start, start + len(passage.strip())


def _split(matrix: Matrix, sizes: Sequence[int], embedder: str) -> list[Vectors]:
    parts = np.split(matrix.astype("<f2"), np.cumsum(sizes[:-1]))
    return [Vectors(embedder=embedder, data=part.tobytes()) for part in parts]


def _chunks(turns: Sequence[tuple[Turn, int]]) -> Iterator[Sequence[tuple[Turn, int]]]:
    start = size = 0
    for end, (turn, _) in enumerate(turns, 1):
        size += len(turn.passages)
        if size >= PASSAGES_AT_ONCE or end == len(turns):
            yield turns[start:end]
            start, size = end, 0


def _unembedded(record: Record) -> list[str]:
    """The texts of a memory that recall searches for, if it has no vectors yet."""
    body = record.body
    if isinstance(body, Said) and not body.vectors:
        return passages_of(body.text, body.passages)
    if isinstance(body, Derived) and not body.vectors:
        if body.kind == "summary":
            return passages_of(body.text, body.lines) if body.subject else []
        searched = body.kind in ("fact", "preference", "event")
        return [body.text] if searched or (body.pinned and body.kind != "identity") else []
    return []
