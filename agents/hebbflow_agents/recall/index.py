"""A table's vectors and tags, with which it answers a search as the vector store would."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hebbflow_agents import indexing
from hebbflow_agents.fold.points import ref_in
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.postings import Postings
from hebbflow_agents.recall.searches import Matches, settled
from hebbflow_agents.recall.table import Table
from hebbflow_schemas.queries import Search


@dataclass(frozen=True)
class Index:
    table: Table
    # For each row of the table.
    scopes: Array
    """What its scope adds to the mind's, or "-" if it has no point."""
    at: Array
    dense: Array
    embedded: Array
    tags: Postings
    cues: Mapping[str, Array]
    """The vector of each question that has been answered, by its point."""

    @classmethod
    def of(cls, table: Table, dimensions: int, vectors: Mapping[str, Array], cues: Sequence[str]) -> Self:
        passages, blank = table.passages.tolist(), np.zeros(dimensions, np.float32)
        memories, dense = [p.memory for p in passages], [vectors.get(p.point) for p in passages]
        scopes = [indexing.scope_of_passages(m)[len(table.scope) :] if m.points else "-" for m in memories]
        return cls(
            table=table,
            scopes=np.array(scopes, "U1"),
            at=np.array([memory.at for memory in memories], np.int64),
            dense=np.array([blank if v is None else v for v in dense], np.float32).reshape(-1, dimensions),
            embedded=np.array([vector is not None for vector in dense], bool),
            tags=Postings.of([indexing.tags_of(passage.memory, passage.number) for passage in passages]),
            cues={point: vectors[point] for point in cues},
        )

    def changed(self, refs: Sequence[str], added: "Index") -> "Index":
        """With the rows and cues of these memories replaced by the added ones."""
        kept, gone = ~self._rows_of(refs), set(refs)
        return Index(
            table=self.table.changed(kept, added.table),
            tags=self.tags.changed(kept, added.tags),
            cues={
                **{point: cue for point, cue in self.cues.items() if ref_in(point) not in gone},
                **added.cues,
            },
            **{
                name: np.concatenate([getattr(self, name)[kept], getattr(added, name)])
                for name in ("scopes", "at", "dense", "embedded")
            },
        )

    def vectors(self, refs: Sequence[str]) -> dict[str, Array]:
        """Those of these memories, and every cue's, by point."""
        rows = np.flatnonzero(self._rows_of(refs) & self.embedded)
        return {**self.cues, **{self.table.passages[row].point: self.dense[row] for row in rows}}

    def rarities(self, terms: Sequence[int]) -> Array:
        return self._rarities(self._weights(terms) + self.table.voices.matrix(terms) * self._within(""))

    def search(self, searches: Sequence[Search]) -> list[Matches]:
        """A match is a row. That of a cue is its memory's first."""
        nearest: dict[int, tuple[Array, Array]] = {}
        found = []
        for search in searches:
            if search.dense is None:
                found.append(self._page(search, *self._by_terms(search.terms)))
            elif search.scope == indexing.cue_scope(self.table.scope):
                found.append(self._cued(search.dense, search.limit))
            else:
                if id(search.dense) not in nearest:
                    nearest[id(search.dense)] = self._nearest(search.dense)
                found.append(self._page(search, *nearest[id(search.dense)]))
        return found

    def _nearest(self, vector: Sequence[float]) -> tuple[Array, Array]:
        """Each row's score, and the rows that have one, best first."""
        scores = self.dense @ _rounded(vector)
        order = (-scores).argsort()
        return scores, order[self.embedded[order]]

    def _by_terms(self, terms: Sequence[int]) -> tuple[Array, Array]:
        weights = self._weights(terms)
        scores = np.add.reduce(weights * self._rarities(weights).astype(np.float32)[:, None])
        (rows,) = scores.nonzero()
        return scores, rows[(-scores[rows]).argsort()]

    def _cued(self, vector: Sequence[float], limit: int) -> Matches:
        if not self.cues:
            return Matches()
        rows, matrix = self._cue_arrays
        scores = matrix @ _rounded(vector)
        order = (-scores).argsort()[: limit + 1]
        return settled(rows[order], scores[order], limit)

    def _page(self, search: Search, scores: Array, order: Array) -> Matches:
        allowed = self._within(search.scope[len(self.table.scope) :])
        for tags in search.tags:
            allowed = allowed & np.logical_or.reduce(self.tags.matrix(tags))
        if search.since is not None:
            allowed = allowed & (self.at >= search.since)
        if search.until is not None:
            allowed = allowed & (self.at <= search.until)
        rows = order[allowed[order]][: search.limit + 1]
        return settled(rows, scores[rows], search.limit)

    def _weights(self, terms: Sequence[int]) -> Array:
        weights: Array = self.table.terms.matrix(terms) * self._within("")
        return weights

    def _rarities(self, weights: Array) -> Array:
        """As Qdrant reckons inverse document frequency."""
        holders, size = np.add.reduce(weights > 0, axis=1), np.count_nonzero(self._within(""))
        rarities: Array = np.log1p((size - holders + 0.5) / (holders + 0.5)) * (holders > 0)
        return rarities

    def _within(self, suffix: str) -> Array:
        if suffix not in self._members:
            self._members[suffix] = self.scopes == suffix
        return self._members[suffix]

    def _rows_of(self, refs: Sequence[str]) -> Array:
        named = np.zeros(len(self.table.numbers) + 1, bool)
        named[self.table.numbers_of(refs)] = True
        rows: Array = named[self.table.memory]
        return rows

    @cached_property
    def _members(self) -> dict[str, Array]:
        return {}

    @cached_property
    def _cue_arrays(self) -> tuple[Array, Array]:
        firsts = np.zeros(len(self.table.numbers), np.intp)
        firsts[self.table.memory[::-1]] = np.arange(len(self.at))[::-1]
        return firsts[self.table.numbers_of(list(map(ref_in, self.cues)))], np.stack(list(self.cues.values()))


def _rounded(vector: Sequence[float]) -> Array:
    """As Qdrant rounds it."""
    return np.array(vector, np.float16).astype(np.float32)
