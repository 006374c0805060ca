"""What a recall wants of the graph, and what it gets."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.table import Table
from hebbflow_agents.recall.threads import Threads
from hebbflow_schemas.queries import Around
from hebbflow_schemas.rows import Edge, MemoryRow, Trace

STANDING = 48
"""Core memories, and as many instructions, that are read. More than that fit no context."""


class Wanted(NamedTuple):
    around: Around
    latest: int
    """How many of the newest turns."""
    now: int
    conversation: str | None


class Surroundings(NamedTuple):
    """These may hold more than was wanted, and what the filters do not allow."""

    memories: Mapping[str, MemoryRow]
    """By ref."""
    table: Table
    threads: Threads
    traces: Mapping[str, Trace]
    edges: Sequence[Edge]
    summary: Sequence[Passage]
    latest: Sequence[MemoryRow]
    """Newest first."""
    active: Collection[str]
    """The refs in the conversation's working and short-term layers."""
