"""A Qdrant server, through qdrant-client. Per-owner term rarity needs server 1.19 or later."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from hebbflow.stores.vectors import DENSE, SPARSE, floats_of, payload_of, rarity_of, terms_of
from hebbflow.stores.vectors.qdrant_server import Limits, batches, translating_errors
from hebbflow_schemas.errors import HebbflowError, Misconfigured
from hebbflow_schemas.queries import Match, Point, Search

PAGE = 2000
"""Ids that are listed in one request."""
MOST_IDS = 100_000
"""Named in one request, which is 4 MB."""
_NUMBER_BYTES, _FRAME_BYTES = 26, 1024
"""The most JSON for one number, and for all but the numbers of one point or search."""

# Strict mode refuses a filter on a field unless its index serves that kind of condition.
_INDEXES: dict[str, Any] = {
    "scope": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    "tags": models.IntegerIndexParams(type=models.IntegerIndexType.INTEGER, range=False, enable_hnsw=False),
    "at": models.IntegerIndexParams(type=models.IntegerIndexType.INTEGER, lookup=False, enable_hnsw=False),
    "offset": models.IntegerIndexParams(
        type=models.IntegerIndexType.INTEGER, lookup=False, enable_hnsw=False
    ),
    "partition": models.IntegerIndexParams(
        type=models.IntegerIndexType.INTEGER, range=False, enable_hnsw=False
    ),
}


class QdrantVectors:
    def __init__(self, client: QdrantClient, collection: str, dimensions: int) -> None:
        self._client, self._collection, self._dimensions = client, collection, dimensions
        self._prepared, self._creating = False, threading.Lock()
        self._limits = Limits()

    def apply(self, partition: int, added: Sequence[Point], removed: Sequence[str], watermark: int) -> None:
        # The watermark is a point too, with no vector, so a snapshot holds both or neither.
        mark = models.PointStruct(id=partition, vector={}, payload={"watermark": watermark})
        points = chain((_struct(point, partition) for point in added), [mark])
        with self._server(writing=True) as client:
            for ids in _id_batches(removed):
                client.delete(self._collection, models.PointIdsList(points=ids), wait=True)
            for batch in batches(points, _point_bytes, self._limits.points):
                client.upsert(self._collection, batch, wait=True)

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
            found: list[Any] = []
            for ids in _id_batches(points):
                found += client.retrieve(self._collection, ids, False, [DENSE])
        return {_hex(point.id): vector for point in found if (vector := (point.vector or {}).get(DENSE))}

    def ids(self, partition: int, before: int) -> Iterator[list[tuple[str, str]]]:
        written = models.FieldCondition(key="offset", range=models.Range(lt=before))
        where, after = models.Filter(must=[_is("partition", partition), written]), None
        while True:
            with self._server() as client:
                points, after = client.scroll(
                    self._collection,
                    where,
                    min(PAGE, self._limits.results),
                    offset=after,
                    with_payload=["scope"],
                )
            yield [(_hex(point.id), (point.payload or {})["scope"]) for point in points]
            if after is None:
                return

    def flush(self) -> None:
        """Every write has waited for the server."""

    def drop(self) -> None:
        with translating_errors():
            self._client.delete_collection(self._collection)
        self._prepared = False

    def close(self) -> None:
        """The client is shared by all generations, and closed by whoever made it."""

    def _query(self, requests: list[models.QueryRequest]) -> list[list[Any]]:
        if not requests:
            return []
        with self._server() as client:
            paged = [_pages(request, self._limits.results) for request in requests]
            answers = (
                answer.points
                for batch in batches(chain(*paged), _request_bytes, self._limits.searches)
                for answer in client.query_batch_points(self._collection, batch)
            )
            # By id, because a write between two pages can put one point on both.
            return [list({p.id: p for p in chain(*islice(answers, len(pages)))}.values()) for pages in paged]

    @contextmanager
    def _server(self, *, writing: bool = False) -> Iterator[QdrantClient]:
        """Only a projector makes the collection. To a reader, its absence is an outage."""
        try:
            with translating_errors():
                if not self._prepared:
                    if writing:
                        self._create()
                    self._prepare()
                yield self._client
        except HebbflowError:
            self._prepared = False  # it may come back empty, or with other limits
            raise

    def _create(self) -> None:
        dense = models.VectorParams(
            size=self._dimensions, distance=models.Distance.DOT, datatype=models.Datatype.FLOAT16
        )
        with self._creating:
            if self._client.collection_exists(self._collection):
                return
            try:
                self._client.create_collection(
                    self._collection,
                    vectors_config={DENSE: dense},
                    sparse_vectors_config={SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)},
                    hnsw_config=models.HnswConfigDiff(m=0, payload_m=16),
                    shard_number=1,  # a cluster's default is one for each node
                )
            except UnexpectedResponse:
                if not self._client.collection_exists(self._collection):  # or another worker was first
                    raise

    def _prepare(self) -> None:
        """Check the collection, add any index that it lacks, and learn its limits."""
        info = self._client.get_collection(self._collection)
        _refuse_a_misfit(self._collection, info.config.params, self._dimensions)
        for field in _INDEXES.keys() - info.payload_schema.keys():
            self._client.create_payload_index(self._collection, field, _INDEXES[field])
        self._limits, self._prepared = Limits.under(info.config.strict_mode_config), True


def _refuse_a_misfit(name: str, params: models.CollectionParams, dimensions: int) -> None:
    dense = params.vectors
    if not isinstance(dense, dict) or DENSE not in dense or dense[DENSE].size != dimensions:
        raise Misconfigured(
            f"the Qdrant collection {name} was not made for this journal's "
            f"{dimensions}-dimensional vectors; delete it or choose another prefix"
        )
    if (params.shard_number or 1) > 1 or params.sharding_method == models.ShardingMethod.CUSTOM:
        raise Misconfigured(
            f"the Qdrant collection {name} has several shards, and term rarity and the watermark hold only "
            "within one. Delete it: the workers make it again with one shard, and fill it from the journal."
        )


def _id_batches(identifiers: Sequence[str]) -> Iterator[list[Any]]:
    for start in range(0, len(identifiers), MOST_IDS):
        yield list(map(_uuid, identifiers[start : start + MOST_IDS]))


def _point_bytes(point: Any) -> int:
    """An upper bound, which costs far less than encoding the point twice."""
    terms = len(point.vector[SPARSE].indices) if SPARSE in point.vector else 0
    numbers = len(point.vector.get(DENSE, ())) + 2 * terms + len(point.payload.get("tags", ()))
    return _FRAME_BYTES + _NUMBER_BYTES * numbers


def _request_bytes(request: models.QueryRequest) -> int:
    return _FRAME_BYTES + len(request.model_dump_json(exclude_none=True))


def _pages(request: models.QueryRequest, most: int) -> list[models.QueryRequest]:
    """A search for more results than strict mode gives at once is asked in parts, and not cut short."""
    limit = request.limit or 0
    if limit <= most:
        return [request]
    return [
        request.model_copy(update={"offset": start, "limit": min(most, limit - start)})
        for start in range(0, limit, most)
    ]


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
