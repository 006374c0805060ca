"""How a memory becomes points. Terms and tags are hashed with their scope, so no two owners share one."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date
from hashlib import blake2b
from typing import Any
from zlib import crc32

import msgspec

from hebbflow_agents.text.terms import terms
from hebbflow_schemas.names import REF_WIDTH
from hebbflow_schemas.queries import Point
from hebbflow_schemas.records import Cued, Entry, Record, Span, Vectors
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import day_of

SATURATION = 1.2
LENGTH_WEIGHT = 0.5
TYPICAL_TERMS = 20
"""BM25's k1, b and average length. The last is fixed, so a sparse vector depends on its passage alone."""

LONGEST_IN_DAYS = 40
"""A longer period is searched by its months."""
TOLD_WITHIN_DAYS = 3
"""People tell of a day during the next few."""


def point_id(ref: str, journal_key: str, passage: int) -> str:
    """32 hex digits that name the memory, so a search needs no payload, and that are never valid twice."""
    return f"{ref}{journal_key[:12]}{passage:04x}"


def ref_in(point: str) -> str:
    return point[:REF_WIDTH]


def passage_in(point: str) -> int:
    return int(point[-4:], 16)


def point_ids(memory: MemoryRow) -> list[str]:
    """The points that the graph lists for a memory. Any other is an orphan."""
    ids = [point_id(memory.ref, key, 0) for _, key in memory.cues]
    if memory.points:
        ids += [point_id(memory.ref, memory.points, passage) for passage in range(len(memory.passages))]
    return ids


def cue_scope(scope: str) -> str:
    return scope + "c"


def semantic_scope(scope: str) -> str:
    """Derived memories are searched apart, so that they never crowd out turns or shift their term counts."""
    return scope + "s"


def speaker_term(term: str) -> str:
    return "@" + term


def term_id(scope: str, term: str) -> int:
    return crc32(f"{scope}{term}".encode())


def term_weight(count: int, length: int) -> float:
    norm = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / TYPICAL_TERMS
    return count * (SATURATION + 1) / (count + SATURATION * norm)


def tag(scope: str, name: str, value: object) -> int:
    """63 bits, so that a tag implies its scope. Filters are checked again on the memory itself."""
    return int.from_bytes(blake2b(f"{scope}{name}={value}".encode(), digest_size=8).digest()) >> 1


def metadata_tags(scope: str, metadata: Mapping[str, Any]) -> list[int]:
    return [
        tag(scope, "." + name, msgspec.json.encode(value, order="sorted").replace(b".0", b""))
        for name, value in metadata.items()
    ]


def asked_period_tags(scope: str, periods: Iterable[Span]) -> list[int]:
    """The tags of which a memory needs one to fall in a period that a question names."""
    tags = []
    for first, last in periods:
        if last - first < LONGEST_IN_DAYS:
            tags += [tag(scope, "day", day) for day in range(first, last + TOLD_WITHIN_DAYS + 1)]
        else:
            tags += [tag(scope, "month", month) for month in _months(first, last)]
    return tags


def points_of(memory: MemoryRow, entry: Entry, record: Record, embedder: str) -> list[Point]:
    """The points that a journal record gives a memory. Another embedder's vectors are left out."""
    vectors: Vectors | None = getattr(record.body, "vectors", None)
    data = vectors.data if vectors and vectors.embedder == embedder else None
    scope = memory.scope
    if isinstance(record.body, Cued):
        cue = Point(
            point_id(memory.ref, entry.key, 0), cue_scope(scope), memory.at, entry.offset, [], data, {}
        )
        return [cue] if data else []
    width = len(data) // len(memory.passages) if data else 0
    scope = scope if memory.kind == "turn" else semantic_scope(scope)
    tags, salt = _tags(memory, scope), crc32(scope.encode())
    voice = {term_id(scope, speaker_term(term)): 1.0 for term in terms(memory.speaker or "")}
    points = []
    for passage, joined in enumerate(memory.terms):
        words = joined.split()
        sparse = {
            crc32(word.encode(), salt): term_weight(n, len(words)) for word, n in Counter(words).items()
        }
        dense = data[passage * width : (passage + 1) * width] if data else None
        identifier = point_id(memory.ref, entry.key, passage)
        points.append(Point(identifier, scope, memory.at, entry.offset, tags, dense, sparse | voice))
    return points


def _tags(memory: MemoryRow, scope: str) -> list[int]:
    said = day_of(memory.at, memory.utc_offset).toordinal()
    pairs: set[tuple[str, object]] = {
        ("conversation", memory.conversation_id),
        ("role", memory.role),
    }
    pairs.update(("slot", statement.slot) for statement in memory.statements)
    for first, last in [(said, said), *memory.periods]:
        if last - first <= 2:
            pairs.update(("day", day) for day in range(first, last + 1))
            pairs.update(("month", month) for month in _months(first, last))
    tags = [tag(scope, name, value) for name, value in pairs]
    return tags + metadata_tags(scope, memory.metadata)


def _months(first: int, last: int) -> range:
    start, end = date.fromordinal(first), date.fromordinal(last)
    return range(start.year * 12 + start.month, end.year * 12 + end.month + 1)[-LONGEST_IN_DAYS:]
