"""Core memories and standing instructions, which hold until they are taken back."""

from collections.abc import Sequence

from hebbflow_agents.recall.supersession import current
from hebbflow_schemas.rows import MemoryRow


def behind(memory: MemoryRow, rows: Sequence[MemoryRow], frames: Sequence[MemoryRow]) -> list[MemoryRow]:
    """The repeats and earlier versions that would hold again, one after another, if this one were removed."""
    holding = {row.ref for row in current(rows, frames)}
    left, found = [row for row in rows if row.ref != memory.ref], []
    while revived := [row for row in current(left, frames) if row.ref not in holding]:
        found += revived
        left = [row for row in left if row not in revived]
    return found
