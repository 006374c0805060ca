"""A Qdrant server, through qdrant-client. Per-owner term rarity needs server 1.19 or later."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException

from hebbflow.stores.vectors import DENSE, SPARSE, floats_of, payload_of, rarity_of, terms_of
from hebbflow_schemas.errors import Misconfigured, Unavailable
from hebbflow_schemas.queries import Match, Point, Search

MOST_POINTS = 1000
"""In one request, which keeps it under the server's 32 MiB."""

_INDEXES: dict[str, Any] = {
    "scope": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    "tags": models.IntegerIndexParams(type=models.IntegerIndexType.INTEGER, range=False, enable_hnsw=False),
    "at": models.IntegerIndexParams(type=models.IntegerIndexType.INTEGER, lookup=False, enable_hnsw=False),
    "partition": models.IntegerIndexParams(
        type=models.IntegerIndexType.INTEGER, range=False, enable_hnsw=False
    ),
}


class QdrantVectors:
    def __init__(self, client: QdrantClient, collection: str, dimensions: int) -> None:
        self._client, self._collection, self._dimensions = client, collection, dimensions
        self._prepared, self._preparing = False, threading.Lock()

    def apply(self, partition: int, added: Sequence[Point], removed: Sequence[str], watermark: int) -> None:
        # The watermark is a point too, with no vector, so a snapshot holds both or neither.
        mark = models.PointStruct(id=partition, vector={}, payload={"watermark": watermark})
        points = [*(_struct(point, partition) for point in added), mark]
        with self._server(writing=True) as client:
            if removed:
                client.delete(
                    self._collection, models.PointIdsList(points=list(map(_uuid, removed))), wait=True
                )
            for start in range(0, len(points), MOST_POINTS):
                client.upsert(self._collection, points[start : start + MOST_POINTS], wait=True)

    def watermark(self, partition: int) -> int:
        with self._server(writing=True) as client:
            found = client.retrieve(self._collection, [partition])
        return int((found[0].payload or {})["watermark"]) if found else 0

    def search(self, searches: Sequence[Search]) -> list[list[Match]]:
        found = self._query([_request(search) for search in searches])
        return [[Match(_hex(point.id), point.score) for point in points] for points in found]

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]:
        found = self._query([_request(Search(scope=scope, limit=1, terms=[t]), [SPARSE]) for t in terms])
        return list(map(rarity_of, terms, found))

    def dense(self, points: Sequence[str]) -> dict[str, Sequence[float]]:
        with self._server() as client:
            found: list[Any] = client.retrieve(self._collection, list(map(_uuid, points)), False, [DENSE])
        return {_hex(point.id): vector for point in found if (vector := (point.vector or {}).get(DENSE))}

    def ids(self, partition: int, before: int) -> Iterator[list[tuple[str, str]]]:
        written = models.FieldCondition(key="offset", range=models.Range(lt=before))
        where, after = models.Filter(must=[_is("partition", partition), written]), None
        while True:
            with self._server() as client:
                points, after = client.scroll(
                    self._collection, where, 2000, offset=after, with_payload=["scope"]
                )
            yield [(_hex(point.id), (point.payload or {})["scope"]) for point in points]
            if after is None:
                return

    def flush(self) -> None:
        """Every write has waited for the server."""

    def drop(self) -> None:
        with self._server() as client:
            client.delete_collection(self._collection)
        self._prepared = False

    def close(self) -> None:
        """The client is shared by all generations, and closed by whoever made it."""

    def _query(self, requests: list[models.QueryRequest]) -> list[list[Any]]:
        with self._server() as client:
            return (
                [found.points for found in client.query_batch_points(self._collection, requests)]
                if requests
                else []
            )

    @contextmanager
    def _server(self, *, writing: bool = False) -> Iterator[QdrantClient]:
        """Only a projector makes the collection. To a reader, its absence is an outage."""
        try:
            if writing:
                with self._preparing:
                    if not self._prepared:
                        self._prepare()
            yield self._client
        except (ApiException, QdrantException, OSError) as error:
            self._prepared = False  # it may come back empty
            status = getattr(error, "status_code", None)
            if status in (401, 403):
                raise Misconfigured("Qdrant refused qdrant.api_key") from error
            raise Unavailable(f"Qdrant is unavailable ({status or type(error).__name__})") from error

    def _prepare(self) -> None:
        if not self._client.collection_exists(self._collection):
            self._client.create_collection(
                self._collection,
                vectors_config={
                    DENSE: models.VectorParams(
                        size=self._dimensions, distance=models.Distance.DOT, datatype=models.Datatype.FLOAT16
                    )
                },
                sparse_vectors_config={SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)},
                hnsw_config=models.HnswConfigDiff(m=0, payload_m=16),
            )
        info = self._client.get_collection(self._collection)
        dense = info.config.params.vectors
        if not isinstance(dense, dict) or DENSE not in dense or dense[DENSE].size != self._dimensions:
            raise Misconfigured(
                f"the Qdrant collection {self._collection} was not made for this journal's "
                f"{self._dimensions}-dimensional vectors; delete it or choose another prefix"
            )
        for field in _INDEXES.keys() - info.payload_schema.keys():
            self._client.create_payload_index(self._collection, field, _INDEXES[field])
        self._prepared = True


def _uuid(identifier: str) -> str:
    return "-".join((identifier[:8], identifier[8:12], identifier[12:16], identifier[16:20], identifier[20:]))


def _hex(identifier: object) -> str:
    return str(identifier).replace("-", "")


def _struct(point: Point, partition: int) -> models.PointStruct:
    sparse = models.SparseVector(indices=list(point.sparse), values=list(point.sparse.values()))
    vectors: dict[str, Any] = {SPARSE: sparse} | ({DENSE: floats_of(point.dense)} if point.dense else {})
    return models.PointStruct.model_construct(
        id=_uuid(point.id), vector=vectors, payload=payload_of(point, partition)
    )


def _is(key: str, value: str | int) -> models.FieldCondition:
    return models.FieldCondition(key=key, match=models.MatchValue(value=value))


def _request(search: Search, with_vector: Any = False) -> models.QueryRequest:
    scope = _is("scope", search.scope)
    conditions: list[Any] = [scope]
    conditions += [models.FieldCondition(key="tags", match=models.MatchAny(any=tags)) for tags in search.tags]
    if search.since is not None or search.until is not None:
        conditions.append(
            models.FieldCondition(key="at", range=models.Range(gte=search.since, lte=search.until))
        )
    how: dict[str, Any] = {"query": search.dense, "using": DENSE}
    if search.dense is None:
        indices, values = terms_of(search)
        how = {
            "query": models.SparseVector(indices=indices, values=values),
            "using": SPARSE,
            "params": models.SearchParams(idf=models.IdfCorpusParams(corpus=models.Filter(must=[scope]))),
        }
    where = models.Filter(must=conditions)
    return models.QueryRequest(
        filter=where, limit=search.limit, with_payload=False, with_vector=with_vector, **how
    )
