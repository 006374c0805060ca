"""A hash of what is remembered: not of vector values, offsets, keys, signatures, the ledger or markers."""

from collections.abc import Iterable
from hashlib import sha256

import msgspec

from hebbflow_schemas.rows import Edge, MemoryRow, Moment, Row, Trace

_REMEMBERED: dict[type[Row], tuple[str, ...]] = {
    MemoryRow: (
        *("id", "agent_id", "kind", "text", "at", "utc_offset", "conversation_id", "role", "speaker"),
        *(
            "author_id",
            "revision",
            "metadata",
            "sources",
            "due_at",
            "revises",
            "mode",
            "priority",
            "archived",
        ),
    ),
    Edge: ("a", "b", "weight", "variance", "reinforcements", "updated_at"),
    Trace: ("ref", "shown", "used", "unhelpful", "passed_over", "used_at", "demotions"),
    Moment: ("agent_id", "number", "at", "what", "subject", "forces", "evidence", "by", "after"),
}


_SINCE_FORMAT_2 = ("span", "subject", "withheld_by", "replaced_by", "repeated_at", "played", "outdated")
"""Hashed only of what has been read, so that a journal of format 1 still gives the digests that it gave."""


def digest(rows: Iterable[Row]) -> str:
    """The order of the rows does not matter, nor does it that an edge is given from both of its ends."""
    hashes = set()
    for row in rows:
        if fields := _REMEMBERED.get(type(row)):
            values = [type(row).__name__, *(getattr(row, field) for field in fields)]
            if isinstance(row, MemoryRow) and (row.reader or row.span):
                values += [getattr(row, field) for field in _SINCE_FORMAT_2]
            hashes.add(sha256(msgspec.json.encode(values, order="sorted")).digest())
    return sha256(b"".join(sorted(hashes))).hexdigest()
