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

from hebbflow.precedence import give_way
from hebbflow.stores.vectors import DENSE, SPARSE, floats_of, payload_of, rarity_of, room, terms_of
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import Match, Point, Search

FLUSH_SECONDS = 30
"""After a crash, at most this much work is indexed again."""
STEP = 32
LEAST_FREE = 48 * 2**20
"""Before each step, which may begin a new page of 32 MiB and smaller ones for the indexes."""

_INDEXES: dict[str, Any] = {
    "scope": edge.KeywordIndexParams(is_tenant=True),
    "tags": edge.IntegerIndexParams(lookup=True, range=False),
    "at": edge.IntegerIndexParams(lookup=False, range=True),
}


class EdgeVectors:
    """The shard is opened on first use and again after a failure, so a broken index only degrades recall."""

    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder, self._marks_file, self._dimensions = folder, folder / "watermarks.json", dimensions
        self._lock = threading.RLock()
        self._applying = threading.RLock()
        """Taken before the lock by all that may release the shard, which would lose half of an `apply`."""
        self._shard: edge.EdgeShard | None = None
        self._marks: dict[int, int] = {}
        self._flushed_at = time.monotonic()
        self._closed = False
        # Sets of partitions. A failed write undoes what was unsaved in all of them.
        self._unsaved: set[int] = set()
        self._behind: set[int] = set()
        self._failures, self._seen = 0, threading.local()
        """A writer that has not read its watermark since the last failure may be ahead of the shard."""

    def apply(self, partition: int, added: Sequence[Point], removed: Sequence[str], watermark: int) -> None:
        """In small steps, since each holds both the shard and the interpreter from a waiting recall."""
        with self._applying:
            if getattr(self._seen, "failures", self._failures) != self._failures:
                raise Unavailable("the vector index went back when a write failed")
            self._unsaved.add(partition)
            for start in range(0, len(removed) or 1, STEP):  # even an empty batch needs the shard open
                with self._growing() as shard:
                    _erase(shard, removed[start : start + STEP], self._dimensions)
            for start in range(0, len(added), STEP):
                give_way()
                points = [_point(point, partition) for point in added[start : start + STEP]]
                with self._growing() as shard:
                    shard.update(edge.UpdateOperation.upsert_points(points))
            with self._lock:
                self._marks[partition] = watermark
                self._behind.discard(partition)
        if time.monotonic() - self._flushed_at > FLUSH_SECONDS:
            self.flush()

    def watermark(self, partition: int) -> int:
        with self._engine():
            self._seen.failures = self._failures
            return self._marks.get(partition, 0)

    def search(self, searches: Sequence[Search]) -> list[list[Match]]:
        if self._behind:  # an answer would look whole and not be
            raise Unavailable("the vector index has not caught up since a write failed")
        found = self._query([_request(search) for search in searches])
        return [[Match(point.id.hex, point.score) for point in points] for points in found]

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]:
        found = self._query([_request(Search(scope=scope, limit=1, terms=[t]), [SPARSE]) for t in terms])
        return list(map(rarity_of, terms, found))

    def dense(self, points: Sequence[str]) -> dict[str, Sequence[float]]:
        with self._engine() as shard:
            found: list[Any] = shard.retrieve(list(points), False, [DENSE])
        return {_hex(point.id): vector for point in found if (vector := (point.vector or {}).get(DENSE))}

    def ids(self, partition: int, before: int) -> Iterator[list[tuple[str, str]]]:
        written = edge.FieldCondition("offset", range=edge.RangeFloat(lt=before))
        where, after = edge.Filter(must=[_is("partition", partition), written]), None
        while True:
            with self._engine() as shard:
                points, after = shard.scroll(edge.ScrollRequest(after, 2000, where, ["scope"], False))
            yield [(_hex(point.id), (point.payload or {})["scope"]) for point in points]
            if after is None:
                return

    def flush(self) -> None:
        """The watermarks are saved only after the points that they vouch for."""
        with self._applying, self._lock:
            self._flushed_at = time.monotonic()
            if self._unsaved:
                with self._engine(writing=True) as shard:
                    room.free_reserve(self._folder)
                    shard.flush()
                    draft = self._marks_file.with_suffix(".new")
                    draft.write_text(json.dumps(self._marks))
                    draft.replace(self._marks_file)
                    self._unsaved.clear()

    def drop(self) -> None:
        self.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        with self._applying, self._lock:
            with suppress(Unavailable):  # what could not be saved is indexed again on the next start
                self.flush()
            self._release()
            self._closed = True

    def _query(self, requests: list[edge.QueryRequest]) -> list[list[Any]]:
        with self._engine() as shard:
            return shard.query_batch(edge.QueryBatchRequest(requests)) if requests else []

    @contextmanager
    def _growing(self) -> Iterator[edge.EdgeShard]:
        with self._engine(writing=True) as shard:
            room.require(self._folder, LEAST_FREE)
            room.reserve(self._folder)
            yield shard

    @contextmanager
    def _engine(self, *, writing: bool = False) -> Iterator[edge.EdgeShard]:
        with self._lock:
            if self._closed:
                raise Unavailable("the vector index is closed")
            try:
                self._shard = self._shard or self._open()
                yield self._shard
            except Exception as error:  # Edge raises nothing narrower
                if writing:  # it may be half done, so go back to what the saved watermarks vouch for
                    self._behind |= self._unsaved
                    self._failures += 1
                    self._release()
                raise Unavailable(f"the vector index failed: {error}") from error

    def _open(self) -> edge.EdgeShard:
        if self._marks_file.exists():
            room.require(self._folder, room.holes_in(self._folder / "shard"))
        with suppress(Exception):  # whatever is wrong, the journal can fill a new shard
            self._marks = {int(p): int(at) for p, at in json.loads(self._marks_file.read_text()).items()}
            return edge.EdgeShard.load(str(self._folder / "shard"))
        self._marks = {}
        return _create(self._folder / "shard", self._dimensions)

    def _release(self) -> None:
        shard, self._shard, self._unsaved = self._shard, None, set()
        if shard:
            room.free_reserve(self._folder)
            with suppress(Exception):
                shard.close()


def _create(folder: Path, dimensions: int) -> edge.EdgeShard:
    shutil.rmtree(folder.parent, ignore_errors=True)
    folder.mkdir(parents=True)
    room.require(folder, room.NEW_SHARD + LEAST_FREE)
    halves = edge.VectorStorageDatatype.Float16  # as the journal has them
    config = edge.EdgeConfig(
        vectors={DENSE: edge.EdgeVectorParams(dimensions, edge.Distance.Dot, datatype=halves)},
        sparse_vectors={SPARSE: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
        on_disk_payload=False,
        wal_enabled=False,  # the journal is the log, and the saved watermarks say where to resume
        max_search_threads=1,
    )
    shard = edge.EdgeShard.create(str(folder), config)
    for field, index in _INDEXES.items():
        shard.update(edge.UpdateOperation.create_field_index(field, index))
    return shard


def _erase(shard: edge.EdgeShard, points: Sequence[str], dimensions: int) -> None:
    """Deleting only sets a flag, so each dense vector is first overwritten where it lies in its file.

    A sparse vector cannot be: its hashed terms stay until their block is used again, or until a rebuild.
    `optimize` would remove them, but by writing the whole shard anew.
    """
    if not points:
        return
    found: list[Any] = shard.retrieve(list(points), False, [DENSE])
    zeros: dict[str, Any] = {DENSE: [0.0] * dimensions}
    if blanks := [edge.PointVectors(point.id, zeros) for point in found if (point.vector or {}).get(DENSE)]:
        shard.update(edge.UpdateOperation.update_vectors(blanks))
    shard.update(edge.UpdateOperation.delete_points(list(points)))


def _point(point: Point, partition: int) -> edge.Point:
    vectors: dict[str, Any] = {SPARSE: edge.SparseVector(list(point.sparse), list(point.sparse.values()))}
    if point.dense:
        vectors[DENSE] = floats_of(point.dense)
    return edge.Point(point.id, vectors, payload_of(point, partition))


def _is(key: str, value: str | int) -> edge.FieldCondition:
    return edge.FieldCondition(key, match=edge.MatchValue(value))


def _request(search: Search, with_vector: Any = False) -> edge.QueryRequest:
    scope = _is("scope", search.scope)
    tagged = [edge.FieldCondition("tags", match=edge.MatchAny(tags)) for tags in search.tags]
    conditions: list[Any] = tagged or [
        scope
    ]  # a tag implies its scope, and checking both takes twice as long
    if search.since is not None or search.until is not None:
        conditions.append(
            edge.FieldCondition("at", range=edge.RangeFloat(gte=search.since, lte=search.until))
        )
    if search.dense is not None:
        query, params = edge.Query.Nearest(search.dense, DENSE), None
    else:
        query = edge.Query.Nearest(edge.SparseVector(*terms_of(search)), SPARSE)
        params = edge.SearchParams(idf=edge.IdfParams(edge.Filter(must=[scope])))
    where = edge.Filter(must=conditions)
    return edge.QueryRequest(
        search.limit, query=query, filter=where, params=params, with_payload=False, with_vector=with_vector
    )


def _hex(identifier: Any) -> str:
    return str(identifier.hex)
