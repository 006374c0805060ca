"""Qdrant Edge: the Qdrant engine inside this process."""

import json
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from hebbflow.vectors import DENSE, SPARSE, floats_of, payload_of
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import Match, Point, Search

FLUSH_SECONDS = 30
"""After a crash, at most this much work is indexed again."""


class EdgeVectors:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder, self._marks_file = folder, folder / "watermarks.json"
        self._lock = threading.RLock()
        self._flushed_at = time.monotonic()
        try:
            self._marks = {int(p): int(at) for p, at in json.loads(self._marks_file.read_text()).items()}
            self._shard = edge.EdgeShard.load(str(folder / "shard"))
        except (
            Exception
        ):  # Edge raises nothing narrower. Whatever is wrong, the journal can fill a new shard.
            self._marks = {}
            self._shard = _create(folder / "shard", dimensions)
        self._saved = dict(self._marks)

    def apply(self, partition: int, added: Sequence[Point], removed: Sequence[str], watermark: int) -> None:
        points = [edge.Point(point.id, _vectors(point), payload_of(point, partition)) for point in added]
        with self._engine():
            if removed:
                self._shard.update(edge.UpdateOperation.delete_points(list(removed)))
            if points:
                self._shard.update(edge.UpdateOperation.upsert_points(points))
            self._marks[partition] = watermark
        if time.monotonic() - self._flushed_at > FLUSH_SECONDS:
            self.flush()

    def watermark(self, partition: int) -> int:
        return self._marks.get(partition, 0)

    def search(self, searches: Sequence[Search]) -> list[list[Match]]:
        with self._engine():
            found = [self._shard.query(_request(search)) for search in searches]
        return [[Match(_hex(point.id), point.score) for point in points] for points in found]

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]:
        rarities = []
        for term in terms:
            with self._engine():
                best: Any = self._shard.query(_request(Search(scope=scope, limit=1, terms=[term]), [SPARSE]))
            sparse = best[0].vector[SPARSE] if best else None
            rarities.append(best[0].score / sparse.values[sparse.indices.index(term)] if sparse else 0.0)
        return rarities

    def ids(self, partition: int, before: int) -> Iterator[list[tuple[str, str]]]:
        written = edge.FieldCondition("offset", range=edge.RangeFloat(lt=before))
        where, after = edge.Filter(must=[_is("partition", partition), written]), None
        while True:
            with self._engine():
                points, after = self._shard.scroll(edge.ScrollRequest(after, 2000, where, ["scope"], False))
            yield [(_hex(point.id), (point.payload or {})["scope"]) for point in points]
            if after is None:
                return

    def flush(self) -> None:
        """The watermarks are saved only after the points that they vouch for."""
        with self._engine():
            self._flushed_at = time.monotonic()
            if self._marks != self._saved:
                self._shard.flush()
                draft = self._marks_file.with_suffix(".new")
                draft.write_text(json.dumps(self._marks))
                draft.replace(self._marks_file)
                self._saved = dict(self._marks)

    def drop(self) -> None:
        self.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        with suppress(Unavailable):  # what could not be saved is indexed again on the next start
            self.flush()
        with suppress(Unavailable), self._engine():
            self._shard.close()

    @contextmanager
    def _engine(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except Exception as error:
                raise Unavailable(f"the vector index failed: {error}") from error


def _create(folder: Path, dimensions: int) -> edge.EdgeShard:
    shutil.rmtree(folder.parent, ignore_errors=True)
    folder.mkdir(parents=True)
    config = edge.EdgeConfig(
        vectors={DENSE: edge.EdgeVectorParams(dimensions, edge.Distance.Dot)},
        sparse_vectors={SPARSE: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
        on_disk_payload=False,
    )
    shard = edge.EdgeShard.create(str(folder), config)
    shard.update(edge.UpdateOperation.create_field_index("scope", edge.KeywordIndexParams(is_tenant=True)))
    shard.update(edge.UpdateOperation.create_field_index("tags", edge.KeywordIndexParams()))
    shard.update(
        edge.UpdateOperation.create_field_index("at", edge.IntegerIndexParams(lookup=False, range=True))
    )
    return shard


def _vectors(point: Point) -> Any:
    vectors: dict[str, Any] = {SPARSE: edge.SparseVector(list(point.sparse), list(point.sparse.values()))}
    if point.dense:
        vectors[DENSE] = floats_of(point.dense)
    return vectors


def _is(key: str, value: str | int) -> edge.FieldCondition:
    return edge.FieldCondition(key, match=edge.MatchValue(value))


def _request(search: Search, with_vector: Any = False) -> edge.QueryRequest:
    scope = _is("scope", search.scope)
    conditions: list[Any] = [
        scope,
        *(edge.FieldCondition("tags", match=edge.MatchAny(t)) for t in search.tags),
    ]
    if search.since is not None or search.until is not None:
        conditions.append(
            edge.FieldCondition("at", range=edge.RangeFloat(gte=search.since, lte=search.until))
        )
    if search.dense is not None:
        query, params = edge.Query.Nearest(search.dense, DENSE), None
    else:
        query = edge.Query.Nearest(edge.SparseVector(search.terms, [1.0] * len(search.terms)), SPARSE)
        params = edge.SearchParams(idf=edge.IdfParams(edge.Filter(must=[scope])))
    where = edge.Filter(must=conditions)
    return edge.QueryRequest(
        search.limit, query=query, filter=where, params=params, with_payload=False, with_vector=with_vector
    )


def _hex(identifier: Any) -> str:
    return str(identifier.hex)
