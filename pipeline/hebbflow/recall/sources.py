"""Where one recall reads from: the stores, or a working set, which gives the same answers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from typing import Any, Protocol

import msgspec
import numpy as np

from hebbflow.models.words import words_of
from hebbflow.projection.projector import Projector
from hebbflow.runtime import Runtime, views
from hebbflow_agents.fold.points import is_listed, passage_in, point_ids, ref_in
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.filters import Filters
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.searches import Found, Matches, settled
from hebbflow_agents.recall.summary import STANDING_KINDS, summary_of
from hebbflow_agents.recall.supersession import holds_at
from hebbflow_agents.recall.surroundings import STANDING, Surroundings, Wanted
from hebbflow_agents.recall.table import LEADING_PASSAGES, NOWHERE, Table, has_rows
from hebbflow_agents.recall.threads import Threads
from hebbflow_agents.recall.working_set import WorkingSet
from hebbflow_schemas.errors import TooLarge
from hebbflow_schemas.names import scope_of
from hebbflow_schemas.queries import Get, Match, Query, Search, under
from hebbflow_schemas.rows import SPEAKING, Edge, MemoryRow, Mind, Next, Trace, thread_of

MOST_COMPARED = 50_000


class Source(Protocol):
    filters: Filters

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]: ...

    def search(self, searches: Mapping[str, Search]) -> dict[str, Matches]: ...

    def refs(self, points: Array) -> list[str]:
        """Of the memories of some matches."""

    def read(self, found: Found, wanted: Wanted) -> Surroundings:
        """Afterwards the matches are rows of the table."""


def source_for(runtime: Runtime, stores: Projector, owner: str, filters: Filters) -> Source:
    scope = scope_of(owner, filters.agent_id)
    if filters.compared:
        filters = _with_passing_values(stores, scope, filters)
    current = runtime.working_sets.current(stores, scope) if filters.role in (None, *SPEAKING) else None
    return Warm(*current, filters) if current else Cold(stores, owner, filters)


@dataclass
class Cold:
    """`rarities`, `search` and `read` are one round trip each."""

    stores: Projector
    owner: str
    filters: Filters
    _points: dict[str, int] = field(default_factory=dict)

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]:
        return self.stores.vectors.rarities(scope, terms)

    def search(self, searches: Mapping[str, Search]) -> dict[str, Matches]:
        one_more = [msgspec.structs.replace(search, limit=search.limit + 1) for search in searches.values()]
        found = self.stores.vectors.search(one_more) if searches else []
        return {
            name: settled(*self.numbered(matches), search.limit)
            for (name, search), matches in zip(searches.items(), found, strict=True)
        }

    def numbered(self, matches: Sequence[Match]) -> Matches:
        numbers = [self._points.setdefault(match.point, len(self._points)) for match in matches]
        return Matches(np.array(numbers, np.intp), np.array([match.score for match in matches], np.float32))

    def refs(self, points: Array) -> list[str]:
        return list(map(ref_in, self._named(points)))

    def read(self, found: Found, wanted: Wanted) -> Surroundings:
        owner, agent_id, until = self.owner, self.filters.agent_id, self.filters.until
        scope, thread = scope_of(owner, agent_id), thread_of(owner, wanted.conversation or "", agent_id)
        matched = self._named(np.concatenate([found.candidates(), found.of["summary"].points]))
        cues = self._named(found.of["cue"].points)
        here: list[Query] = [
            Get(Mind, scope),
            under(MemoryRow, "thread", thread, views.SHORT_TERM, backwards=True),
        ]
        keys = {owner + ref_in(point) for point in (*matched, *cues)}
        read = self._read(
            named=[Get(table, key) for key in keys for table in (MemoryRow, Trace)],
            around=[wanted.around] if wanted.around.seeds else [],
            standing=[views.holding(scope, kind, STANDING, until) for kind in STANDING_KINDS],
            latest=[views.latest(scope, "turn", wanted.latest, wanted.now)] if wanted.latest else [],
            here=here if wanted.conversation else [],
        )
        rows = defaultdict(list)
        for row in (*read["named"], *read["around"], *read["latest"], *read["standing"]):
            rows[type(row)].append(row)
        memories: dict[str, MemoryRow] = {memory.ref: memory for memory in rows[MemoryRow]}
        reached = [row for row in (*read["around"], *read["standing"]) if isinstance(row, MemoryRow)]
        table, numbers = self._table(memories, matched, cues, reached)
        found.renumber(numbers)
        mind = next((row for row in read["here"] if isinstance(row, Mind)), None)
        return Surroundings(
            memories=memories,
            table=table,
            threads=Threads.of(table, {step.a: step.b for step in rows[Next]}),
            traces={trace.ref: trace for trace in rows[Trace]},
            edges=rows[Edge],
            summary=_summary(read["standing"], self.filters),
            latest=read["latest"],
            active=_active(mind, (row for row in read["here"] if row is not mind)),
        )

    def _table(
        self, memories: Mapping[str, MemoryRow], matched: list[str], cues: list[str], reached: list[MemoryRow]
    ) -> tuple[Table, Array]:
        """The passages that may make the pool, and each point's row. One that is not listed is an orphan."""
        cued = {p: m for p in cues if (m := memories.get(ref_in(p))) and p in point_ids(m)}
        listed = {
            point: (memory.ref, passage_in(point))
            for point in self._points
            if (memory := memories.get(ref_in(point))) and is_listed(point, memory)
        } | {point: (memory.ref, 0) for point, memory in cued.items()}
        leading = filter(has_rows, (*reached, *cued.values()))
        places = {(m.ref, n) for m in leading for n in range(min(len(m.passages), LEADING_PASSAGES))}
        rows = dict(zip(places.union(listed[p] for p in matched if p in listed), count()))
        passages = [Passage.of(memories[ref], number) for ref, number in rows]
        scope = scope_of(self.owner, self.filters.agent_id)
        table = Table.of(scope, dict(zip(memories, count())), passages, words_of)
        return table, np.array([rows.get(listed.get(p, ("", 0)), NOWHERE) for p in self._points], np.intp)

    def _named(self, points: Array) -> list[str]:
        return list(map(list(self._points).__getitem__, points.tolist()))

    def _read(self, **groups: Sequence[Query]) -> dict[str, list[Any]]:
        answers = iter(self.stores.graph.read([query for group in groups.values() for query in group]))
        return {name: list(chain(*islice(answers, len(group)))) for name, group in groups.items()}


@dataclass
class Warm:
    held: WorkingSet
    mind: Mind | None
    filters: Filters

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]:
        rarities: list[float] = self.held.contents.index.rarities(terms).tolist()
        return rarities

    def search(self, searches: Mapping[str, Search]) -> dict[str, Matches]:
        return dict(zip(searches, self.held.contents.index.search(list(searches.values())), strict=True))

    def refs(self, points: Array) -> list[str]:
        table = self.held.contents.index.table
        return [table.refs[number] for number in table.memory[points].tolist()]

    def read(self, found: Found, wanted: Wanted) -> Surroundings:
        contents, filters, here = self.held.contents, self.filters, wanted.conversation
        if filters.until is None:
            summary = _summary(contents.standing, filters) if filters.narrow else contents.summary
        else:
            summary = _summary((m for m in contents.memories.values() if m.kind in STANDING_KINDS), filters)
        short_term = islice(
            (turn for turn in contents.turns if turn.conversation_id == here), views.SHORT_TERM
        )
        table = contents.index.table
        return Surroundings(
            memories=contents.memories,
            table=table,
            threads=contents.threads.near(table.numbers_of(wanted.around.seeds)),
            traces=self.held.traces,
            edges=self.held.edges(wanted.around),
            summary=summary,
            latest=list(islice((turn for turn in contents.turns if turn.at <= wanted.now), wanted.latest)),
            active=_active(self.mind, short_term) if here else (),
        )


def _summary(standing: Iterable[MemoryRow], filters: Filters) -> list[Passage]:
    until = filters.until
    holding = (m for m in standing if filters.allow(m) and (until is None or holds_at(m, until)))
    return list(map(Passage.of, summary_of(holding)))


def _active(mind: Mind | None, short_term: Iterable[MemoryRow]) -> set[str]:
    shown = mind.last_recall.shown[: views.WORKING] if mind and mind.last_recall else []
    return {*shown, *(turn.ref for turn in short_term)}


def _with_passing_values(stores: Projector, scope: str, filters: Filters) -> Filters:
    """Find the stored values that pass a comparison, which takes a read of all of the mind's turns."""
    turns = under(MemoryRow, "timeline", f"{scope}turn:")
    if stores.graph.count(turns) > MOST_COMPARED:
        raise TooLarge(
            f"a comparison on {filters.compared[0]!r} reads every turn, and this user has more than "
            f"{MOST_COMPARED}. Name the values instead, or filter by since and until."
        )
    pages = stores.graph.pages(MemoryRow, "timeline", turns.low)
    return replace(filters, values=filters.passing(chain.from_iterable(pages)))
