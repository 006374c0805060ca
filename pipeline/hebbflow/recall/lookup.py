"""One recall's reads of the stores. Each method is one round trip, and yields only what the filters allow."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from hebbflow.projection.projector import Projector
from hebbflow_agents import indexing
from hebbflow_agents.fold.points import ref_in
from hebbflow_agents.recall.filters import Filters
from hebbflow_agents.recall.searches import settled
from hebbflow_schemas.errors import TooLarge
from hebbflow_schemas.names import scope_of
from hebbflow_schemas.queries import Around, Get, Match, Query, Search, under
from hebbflow_schemas.rows import SPEAKING, Edge, MemoryRow, Next, Trace

MOST_COMPARED = 50_000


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

    @property
    def searched(self) -> str:
        """The part of the index that the asked-for role is in."""
        return self.scope if self.filters.role in (None, *SPEAKING) else indexing.aside_scope(self.scope)

    def resolve_comparisons(self) -> None:
        """Find the stored values that pass, which takes a read of all of the mind's turns."""
        turns = under(MemoryRow, "timeline", f"{self.scope}turn:")
        if self.stores.graph.count(turns) > MOST_COMPARED:
            raise TooLarge(
                f"a comparison on {self.filters.compared[0]!r} reads every turn, and this user has more than "
                f"{MOST_COMPARED}. Name the values instead, or filter by since and until."
            )
        pages = self.stores.graph.pages(MemoryRow, "timeline", turns.low)
        self.filters = dataclasses.replace(
            self.filters, values=self.filters.passing(chain.from_iterable(pages))
        )

    def around(self, query: Around) -> tuple[list[Next], list[Edge]]:
        """The steps and edges of a neighbourhood. Its memories and traces are kept here."""
        (rows,) = self.read(around=[query])["around"]
        found = [row for row in rows if isinstance(row, MemoryRow)]
        self.keep(found)
        self.traces.update((row.ref, row) for row in rows if isinstance(row, Trace))
        self._traced.update(memory.ref for memory in found)
        return [row for row in rows if isinstance(row, Next)], [row for row in rows if isinstance(row, Edge)]

    def rarity(self, terms: Sequence[str]) -> dict[str, float]:
        """Of those terms that this user has ever used."""
        values = self.stores.vectors.rarities(
            self.searched, [indexing.term_id(self.searched, t) for t in terms]
        )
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

    def keep(self, memories: Iterable[MemoryRow]) -> list[MemoryRow]:
        return [
            self.memories.setdefault(memory.ref, memory) for memory in memories if self.filters.allow(memory)
        ]


def refs_in(matches: Mapping[str, Sequence[Match]]) -> list[str]:
    return [ref_in(match.point) for found in matches.values() for match in found]
