"""The I/O half of intake: giving records their vectors, in one batch."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from hebbflow.models.embedders import Embedder
from hebbflow.runtime import Runtime
from hebbflow.telemetry import metrics
from hebbflow_schemas.records import Derived, Record, Said, Span, Vectors
from hebbflow_schemas.rows import LAYERS

Embedders = Callable[[str], Embedder]


def passages_of(text: str, spans: Sequence[Span]) -> list[str]:
    return [text[start:end].strip() for start, end in spans]


def vectors_of(memories: Sequence[Sequence[str]], name: str, embedders: Embedders) -> list[Vectors]:
    """The vectors of each memory's passages."""
    if not memories:
        return []
    with metrics.STAGE_SECONDS.labels("embed").time():
        matrix = embedders(name).embed([text for passages in memories for text in passages]).astype("<f2")
    found, start = [], 0
    for passages in memories:
        found.append(Vectors(embedder=name, data=matrix[start : start + len(passages)].tobytes()))
        start += len(passages)
    return found


def prepared(runtime: Runtime, records: Sequence[Record]) -> list[Record]:
    """The records as the journal takes them."""
    name, embedders = runtime.catalog.generations[0].embedder, runtime.generations.embedder
    wanted = {n: passages for n, record in enumerate(records) if (passages := _searchable(record))}
    vectors = dict(zip(wanted, vectors_of(list(wanted.values()), name, embedders), strict=True))
    return [
        replace(record, body=replace(record.body, vectors=vectors[n])) if n in vectors else record
        for n, record in enumerate(records)
    ]


def _searchable(record: Record) -> list[str]:
    body = record.body
    if isinstance(body, Said) and not body.vectors:
        return passages_of(body.text, body.passages)
    if (
        isinstance(body, Derived)
        and not body.vectors
        and LAYERS[body.kind] == "semantic"
        and body.kind != "chapter"
    ):
        return [body.text]
    return []
