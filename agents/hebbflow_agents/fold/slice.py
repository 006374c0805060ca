"""The part of a graph that a batch touches, with the batch's changes laid over it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from hebbflow_agents.rules import HebbianRules, ScheduleRules
from hebbflow_schemas.queries import Get, Links, Point, Query, R, Scan, Write
from hebbflow_schemas.records import Exclusion
from hebbflow_schemas.rows import Edge, LastRecall, MemoryRow, Row

Place = tuple[type[Row], str]


@dataclass(frozen=True)
class FoldRules:
    """All that the fold depends on besides the journal."""

    embedder: str
    hebbian: HebbianRules
    schedule: ScheduleRules
    exclusions: tuple[Exclusion, ...] = ()


class NotLoaded(Exception):
    """A rule needs rows that the slice lacks. The caller loads them and folds the record again."""

    def __init__(self, queries: list[Query]) -> None:
        self.queries = queries


class Slice:
    """Rules read and write this instead of a store. One record's changes can be taken back."""

    def __init__(self) -> None:
        self._loaded: dict[Query, Sequence[Row]] = {}
        self._changed: dict[Place, Write] = {}
        self._changed_edges: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._undo: list[tuple[Place, Write | None]] = []
        self._marks = (0, 0, 0)
        self.added_points: list[Point] = []
        self.removed_points: list[str] = []
        self.replies: list[tuple[MemoryRow, LastRecall]] = []
        """Assistant turns that followed a recall, from which use can be inferred."""
        self.counts: Counter[str] = Counter()

    def missing(self, queries: Iterable[Query]) -> list[Query]:
        return [query for query in dict.fromkeys(queries) if query not in self._loaded]

    def load(self, queries: Sequence[Query], results: Sequence[Sequence[Row]]) -> None:
        # Most are empty, and as tuples they give the garbage collector nothing to look at.
        self._loaded.update(zip(queries, map(tuple, results), strict=True))

    def require(self, queries: Iterable[Query]) -> None:
        """Ask for many rows at once, rather than be interrupted for each."""
        if missing := self.missing(queries):
            raise NotLoaded(missing)

    def get(self, table: type[R], key: str) -> R | None:
        if write := self._changed.get((table, key)):
            return None if write.delete else cast(R, write.row)
        rows = self._stored(Get(table, key))
        return cast(R, rows[0]) if rows else None

    def scan(self, scan: Scan[R]) -> list[R]:
        """Every row of a range. A limit would make the result depend on where batches were cut."""
        rows = {row.key: row for row in self._stored(scan) if (scan.table, row.key) not in self._changed}
        for (table, key), write in self._changed.items():
            if table is scan.table and not write.delete:
                place = getattr(write.row, scan.index)
                if place is not None and scan.low <= place < scan.high:
                    rows[key] = write.row
        for key in rows.keys() - {key for table, key in self._changed if table is scan.table}:
            self._loaded.setdefault(Get(scan.table, key), (rows[key],))
        return [cast(R, rows[key]) for key in sorted(rows)]

    def links(self, owner: str, ref: str) -> list[Edge]:
        edges = {edge.key: edge for edge in self._stored(Links(owner, ref))}
        for key in self._changed_edges.get((owner, ref), ()):
            if write := self._changed.get((Edge, key)):
                edges[key] = write.row
                if write.delete:
                    del edges[key]
        return cast(list[Edge], list(edges.values()))

    def put(self, row: Row) -> None:
        self._write(Write(row))

    def delete(self, row: Row) -> None:
        self._write(Write(row, delete=True))

    def keep(self) -> None:
        self._undo.clear()
        self._marks = (len(self.added_points), len(self.removed_points), len(self.replies))

    def take_back(self) -> None:
        for place, before in reversed(self._undo):
            if before is None:
                del self._changed[place]
            else:
                self._changed[place] = before
        self._undo.clear()
        added, removed, replies = self._marks
        del self.added_points[added:], self.removed_points[removed:], self.replies[replies:]

    @property
    def writes(self) -> list[Write]:
        """In the order that rows were first touched."""
        return list(self._changed.values())

    def _stored(self, query: Query) -> Sequence[Row]:
        rows = self._loaded.get(query)
        if rows is None:
            raise NotLoaded([query])
        return rows

    def _write(self, write: Write) -> None:
        row = write.row
        place = (type(row), row.key)
        self._undo.append((place, self._changed.get(place)))
        self._changed[place] = write
        if isinstance(row, Edge):
            self._changed_edges[row.owner, row.a].add(place[1])
            self._changed_edges[row.owner, row.b].add(place[1])
