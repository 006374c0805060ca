"""One recall's reads of the stores. Each method is one round trip, and yields only what the filters allow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from msgspec.structs import replace

from hebbflow.projection.projector import Projector
from hebbflow_agents import indexing
from hebbflow_agents.recall.searches import Filters, settled
from hebbflow_schemas.names import scope_of
from hebbflow_schemas.queries import Get, Links, Match, Query, Search
from hebbflow_schemas.rows import MemoryRow, Trace


@dataclass
class Lookup:
    stores: Projector
    owner: str
    filters: Filters
    memories: dict[str, MemoryRow] = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)
    _traced: set[str] = field(default_factory=set)

    @property
    def scope(self) -> str:
        return scope_of(self.owner, self.filters.agent_id)

    def rarity(self, terms: Sequence[str]) -> dict[str, float]:
        """Of those terms that this user has ever used."""
        values = self.stores.vectors.rarities(self.scope, [indexing.term_id(self.scope, t) for t in terms])
        return {term: round(value, 4) for term, value in zip(terms, values, strict=True) if value}

    def search(self, searches: Mapping[str, Search]) -> dict[str, list[Match]]:
        one_more = [replace(search, limit=search.limit + 1) for search in searches.values()]
        found = self.stores.vectors.search(one_more) if searches else []
        return {name: settled(matches, searches[name]) for name, matches in zip(searches, found, strict=True)}

    def read(
        self, memories: Iterable[str] = (), traces: Iterable[str] = (), **groups: Sequence[Query]
    ) -> dict[str, list[list[Any]]]:
        """The rows of each query in each group. The named refs' memories and traces are kept here."""
        untraced = [ref for ref in dict.fromkeys(traces) if ref not in self._traced]
        unread = [ref for ref in dict.fromkeys(memories) if ref not in self.memories]
        groups["memories"] = [Get(MemoryRow, self.owner + ref) for ref in unread]
        groups["traces"] = [Get(Trace, self.owner + ref) for ref in untraced]
        answers = iter(self.stores.graph.read([query for group in groups.values() for query in group]))
        found = {name: list(islice(answers, len(group))) for name, group in groups.items()}
        self.keep([memory for rows in found.pop("memories") for memory in rows])
        self.traces.update((trace.ref, trace) for rows in found.pop("traces") for trace in rows)
        self._traced.update(untraced)
        return found

    def links(self, refs: Iterable[str]) -> list[Query]:
        return [Links(self.owner, ref) for ref in refs]

    def keep(self, memories: Iterable[MemoryRow]) -> list[MemoryRow]:
        return [
            self.memories.setdefault(memory.ref, memory) for memory in memories if self.filters.allow(memory)
        ]


def refs_in(matches: Mapping[str, Sequence[Match]]) -> list[str]:
    return [indexing.ref_in(match.point) for found in matches.values() for match in found]
