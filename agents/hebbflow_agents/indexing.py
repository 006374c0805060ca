"""How a memory becomes points. Terms and tags are hashed with their scope, so no two owners share one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import replace

from hebbflow_agents.fold.points import point_id
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.queries import Point
from hebbflow_schemas.records import Cued, Entry, Record, Vectors
from hebbflow_schemas.rows import MemoryRow

ANALYSER = 1
"""Raised by any change that gives a text other terms or tags. A generation names the one that it has."""

LASTING = 0.3
"""A passage that is this likely to tell of something lasting can be searched for among its like."""

SATURATION = 1.2
LENGTH_WEIGHT = 0.5
TYPICAL_TERMS = 20
"""BM25's k1, b and average length. The last is fixed, so a sparse vector depends on its passage alone."""


def cue_scope(scope: str) -> str:
    return scope + "c"


def semantic_scope(scope: str) -> str:
    """Derived memories are searched apart, so that they never crowd out turns or shift their term counts."""
    return scope + "s"


def summary_scope(scope: str) -> str:
    """The lines of sleep's summaries, each of which leads to its turn."""
    return scope + "u"


def aside_scope(scope: str) -> str:
    """System prompts and tools' output, which are searched only by a recall that asks for their role."""
    return scope + "x"


def speaker_term(term: str) -> str:
    return "@" + term


def term_id(scope: str, term: str) -> int:
    return crc32(f"{scope}{term}".encode())


def term_ids(scope: str, joined: str) -> list[int]:
    """The `term_id` of each of a passage's terms, repeats included."""
    salt = crc32(scope.encode())
    return [crc32(term, salt) for term in joined.encode().split()]


def weight_of(count: Any, among: Any) -> Any:
    """BM25's weight, short of rarity, of a term that is `count` of a passage's terms. It takes arrays too."""
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * among / TYPICAL_TERMS)
    return count * (SATURATION + 1) / (count + damping)


def tag(scope: str, name: str, value: object) -> int:
    """63 bits, so that a tag implies its scope. Filters are checked again on the memory itself."""
    return int.from_bytes(blake2b(f"{scope}{name}={value}".encode(), digest_size=8).digest()) >> 1


def metadata_tags(scope: str, metadata: Mapping[str, Any]) -> list[int]:
    """A list has a tag of its own and one for each of its items."""
    return [
        tag(scope, "." + name, msgspec.json.encode(each, order="sorted").replace(b".0", b""))
        for name, value in metadata.items()
        for each in (value, *(value if isinstance(value, list) else ()))
    ]


def analysed(memory: MemoryRow) -> MemoryRow:
    """The memory with its keyword terms, which are not journalled."""
    if memory.terms:
        return memory
    return replace(memory, terms=[" ".join(terms(memory.text[start:end])) for start, end in memory.passages])


def lasting_passages(lasting: Iterable[float]) -> set[int]:
    return {passage for passage, chance in enumerate(lasting) if chance >= LASTING}


def points_of(memory: MemoryRow, entry: Entry, record: Record, embedder: str) -> list[Point]:
    """The points that a journal record gives a memory. Another embedder's vectors are left out."""
    vectors: Vectors | None = getattr(record.body, "vectors", None)
    data = vectors.data if vectors and vectors.embedder == embedder else b""
    if isinstance(record.body, Cued):
        return [cue_point(memory, entry.key, entry.offset, data)] if data else []
    width = len(data) // len(memory.passages)
    rows = [data[n * width : (n + 1) * width] or None for n in range(len(memory.passages))]
    return passage_points(memory, entry.key, entry.offset, rows)


def cue_point(memory: MemoryRow, key: str, offset: int, dense: bytes) -> Point:
    return Point(point_id(memory.ref, key, 0), cue_scope(memory.scope), memory.at, offset, [], dense, {})


def passage_points(memory: MemoryRow, key: str, offset: int, dense: Sequence[bytes | None]) -> list[Point]:
    scope, points = scope_of_passages(memory), []
    voice = (
        {term_id(scope, speaker_term(term)): 1.0 for term in terms(memory.speaker)} if memory.speaker else {}
    )
    for passage, (joined, vector) in enumerate(zip(memory.terms, dense, strict=True)):
        said = term_ids(scope, joined)
        sparse = dict.fromkeys(said, weight_of(1, len(said)))
        if len(sparse) < len(said):
            sparse |= {term: weight_of(n, len(said)) for term, n in Counter(said).items() if n > 1}
        identifier, tags = point_id(memory.ref, key, passage), tags_of(memory, passage)
        points.append(Point(identifier, scope, memory.at, offset, tags, vector, sparse | voice))
    return points


def tags_of(memory: MemoryRow, passage: int) -> list[int]:
    scope = scope_of_passages(memory)
    tags = [tag(scope, "conversation", memory.conversation_id), tag(scope, "role", memory.role)]
    if lasting_passages(memory.lasting[passage : passage + 1]):
        tags.append(tag(scope, "lasting", True))
    return tags + metadata_tags(scope, memory.metadata) if memory.metadata else tags


def scope_of_passages(memory: MemoryRow) -> str:
    if memory.kind == "turn":
        return memory.scope if memory.is_speech else aside_scope(memory.scope)
    return summary_scope(memory.scope) if memory.kind == "summary" else semantic_scope(memory.scope)
