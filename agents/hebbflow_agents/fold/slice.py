"""The part of a graph that a batch touches, with the batch's changes laid over it."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import cast

from hebbflow_agents.rules import HebbianRules, ScheduleRules
from hebbflow_schemas.queries import Get, Links, Query, R, Scan, Write
from hebbflow_schemas.records import Entry, Exclusion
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
        self.to_index: list[tuple[MemoryRow, Entry]] = []
        """Memories, each with the entry that holds new vectors for it."""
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

    def get_many(self, table: type[R], keys: Sequence[str]) -> list[R]:
        self.require(Get(table, key) for key in keys if (table, key) not in self._changed)
        return [row for key in keys if (row := self.get(table, key))]

    def before(self, row: R) -> R | None:
        """The row as the store has it, if it has been read."""
        return cast(R | None, next(iter(self._loaded.get(Get(type(row), row.key), ())), None))

    def has_written(self, row: Row) -> bool:
        return (type(row), row.key) in self._changed

    def as_loaded(self, query: Scan[R] | Get[R]) -> Sequence[R]:
        """Rows as the store has them, without the batch's changes."""
        return cast(Sequence[R], self._stored(query))

    def scan(self, scan: Scan[R]) -> list[R]:
        """Every row of a range. A limit would make the result depend on where batches were cut."""
        return self.scan_many([scan])[0]

    def scan_many(self, scans: Sequence[Scan[R]]) -> list[list[R]]:
        """The scans are all of one index."""
        self.require(scans)
        table, index = scans[0].table, scans[0].index
        written = [write for (kind, _), write in self._changed.items() if kind is table and not write.delete]
        placed = [(at, write.row) for write in written if (at := getattr(write.row, index)) is not None]
        placed.sort(key=itemgetter(0))
        found = []
        for scan in scans:
            stored = self._stored(scan)
            self._loaded.update((Get(table, row.key), (row,)) for row in stored)
            first, last = (bisect_left(placed, end, key=itemgetter(0)) for end in (scan.low, scan.high))
            rows = [row for row in stored if (table, row.key) not in self._changed]
            found.append(sorted([*rows, *(row for _, row in placed[first:last])], key=attrgetter("key")))
        return cast(list[list[R]], found)

    def scanned(self, index: str) -> dict[Query, list[Row]]:
        """Each whole range of an index that has been loaded, with its rows as they now are."""
        scans = [q for q in self._loaded if isinstance(q, Scan) and q.index == index and not q.limit]
        return dict(zip(scans, self.scan_many(scans), strict=True)) if scans else {}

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
        self._marks = (len(self.to_index), len(self.removed_points), len(self.replies))

    def take_back(self) -> None:
        for place, before in reversed(self._undo):
            if before is None:
                del self._changed[place]
            else:
                self._changed[place] = before
        self._undo.clear()
        added, removed, replies = self._marks
        del self.to_index[added:], self.removed_points[removed:], self.replies[replies:]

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
