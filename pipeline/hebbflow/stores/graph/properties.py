"""A memory as the named, typed properties of a Neo4j node, and back.

A property is a value or a list of values of one type. So a list of pairs is stored flat, and a list of
structs as one list for each of their fields.
"""

from collections.abc import Sequence
from typing import Any

import msgspec

from hebbflow.stores.graph import places
from hebbflow_schemas.names import ref_of
from hebbflow_schemas.rows import Clause, MemoryRow, Outdated
from hebbflow_schemas.times import moment_of

FACT_KINDS = ("fact", "preference", "event", "core", "instruction", "withdrawal")
"""These memories are labelled `Fact` too."""

_PAIRS = ("passages", "periods", "cues")
_STRUCTS = {
    "clauses": [f"clause_{field}" for field in Clause.__struct_fields__],
    "outdated": [f"outdated_{field}" for field in Outdated.__struct_fields__],
}
STORED = tuple(name for field in MemoryRow.__struct_fields__ for name in _STRUCTS.get(field, [field]))
"""The properties that a row is made from. The others are for indexes, and for people who write queries."""
TIMES = ("said_at", "valid_from", "valid_until")
"""They travel as text, and Neo4j reads them: the driver is slow to pack a time."""


def properties_of(space: str, memory: MemoryRow) -> dict[str, Any]:
    found: dict[str, Any] = msgspec.to_builtins(memory, builtin_types=[bytes])
    for field in found.keys() & _PAIRS:
        found[field] = [value for pair in found[field] for value in pair]
    for field in found.keys() & _STRUCTS:
        found.update(zip(_STRUCTS[field], map(list, zip(*found.pop(field), strict=True)), strict=True))
    if memory.span:
        found["span"] = list(memory.span)
    if memory.metadata:  # the caller's own JSON, which may nest
        found["metadata"] = msgspec.json.encode(memory.metadata).decode()
    found.update(zip(("key", *memory.indexes), places(space, memory), strict=True))
    deployment, generation, *_ = space.split(":")
    said_at = moment_of(memory.at, memory.utc_offset // 60 * 60).isoformat()
    found |= {"deployment": deployment, "generation": int(generation), "said_at": said_at}
    found |= {"kind": memory.kind, "layer": memory.layer, "role": memory.role, "archived": memory.archived}
    if memory.kind in FACT_KINDS:
        until = None if memory.replaced_at is None else moment_of(memory.replaced_at).isoformat()
        found |= {"valid_from": said_at, "valid_until": until, "holds": memory.holding is not None}
    if memory.sources:
        found["source_refs"] = [ref_of(memory.owner, source) for source in memory.sources]
    return {name: value for name, value in found.items() if value is not None}


def memory_of(values: Sequence[Any]) -> MemoryRow:
    """From the values of `STORED`, in order."""
    found = {name: value for name, value in zip(STORED, values, strict=True) if value is not None}
    for field in found.keys() & _PAIRS:
        found[field] = list(zip(found[field][::2], found[field][1::2], strict=True))
    for field, columns in _STRUCTS.items():
        if columns[0] in found:
            found[field] = list(zip(*map(found.pop, columns), strict=True))
    if "metadata" in found:
        found["metadata"] = msgspec.json.decode(found["metadata"])
    return msgspec.convert(found, MemoryRow)
