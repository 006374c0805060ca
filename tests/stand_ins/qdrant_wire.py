"""The Qdrant stand-in's translation between REST bodies and Qdrant Edge's objects."""

from typing import Any
from uuid import UUID

import qdrant_edge as edge

Json = dict[str, Any]


def only(body: Json, *known: str) -> Json:
    """The fields that are set. An unknown one is refused: ignoring it would let a wrong test pass."""
    given = {name: value for name, value in body.items() if value is not None}
    if unknown := sorted(given.keys() - known):
        raise ValueError(f"The stand-in does not implement {', '.join(unknown)}.")
    return given


def config(body: Json) -> edge.EdgeConfig:
    dense = {
        name: edge.EdgeVectorParams(params["size"], getattr(edge.Distance, params["distance"]))
        for name, params in body.get("vectors", {}).items()
    }
    sparse = {
        name: edge.EdgeSparseVectorParams(
            modifier=edge.Modifier.Idf if params.get("modifier") == "idf" else None
        )
        for name, params in body.get("sparse_vectors", {}).items()
    }
    return edge.EdgeConfig(vectors=dense, sparse_vectors=sparse)


def index(schema: Json) -> edge.KeywordIndexParams | edge.IntegerIndexParams:
    options = {name: value for name, value in schema.items() if name != "type"}
    if schema["type"] == "keyword":
        return edge.KeywordIndexParams(**options)
    if schema["type"] == "integer":
        return edge.IntegerIndexParams(**options)
    raise ValueError(f"The stand-in does not implement {schema['type']} indexes.")


def points(body: Json) -> list[edge.Point]:
    body = only(body, "points", "batch")
    rows = _rows(body["batch"]) if "batch" in body else body["points"]
    return [
        edge.Point(row["id"], {name: _vector(v) for name, v in row["vector"].items()}, row.get("payload"))
        for row in rows
    ]


def _rows(batch: Json) -> list[Json]:
    ids, columns = batch["ids"], batch["vectors"]
    payloads = batch.get("payloads") or [None] * len(ids)
    return [
        {"id": point_id, "payload": payload, "vector": dict(zip(columns, vectors, strict=True))}
        for point_id, payload, *vectors in zip(ids, payloads, *columns.values(), strict=True)
    ]


def _vector(value: list[float] | Json) -> list[float] | edge.SparseVector:
    if isinstance(value, list):
        return value
    indices, values = value["indices"], value["values"]
    if len(set(indices)) != len(indices) or len(indices) != len(values):
        raise ValueError("A sparse vector needs unique indices, and one value for each.")
    return edge.SparseVector(indices, values)


def filter_of(body: Json) -> edge.Filter | None:
    return None if body.get("filter") is None else clauses(body["filter"])


def clauses(body: Json) -> edge.Filter:
    given = only(body, "must", "should", "must_not")
    listed = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
    conditions: Json = {name: [_condition(each) for each in value] for name, value in listed.items()}
    return edge.Filter(**conditions)


def _condition(body: Json) -> edge.FieldCondition | edge.HasIdCondition | edge.Filter:
    if "has_id" in body:
        return edge.HasIdCondition(set(body["has_id"]))
    if "key" not in body:
        return clauses(body)
    body = only(body, "key", "match", "range")
    return edge.FieldCondition(
        body["key"],
        match=_match(body["match"]) if "match" in body else None,
        range=edge.RangeFloat(**body["range"]) if "range" in body else None,
    )


def _match(body: Json) -> edge.MatchValue | edge.MatchAny:
    body = only(body, "value", "any")
    return edge.MatchAny(body["any"]) if "any" in body else edge.MatchValue(body["value"])


def query(body: Json) -> edge.QueryRequest:
    selection = ("filter", "limit", "offset", "with_payload", "with_vector")
    body = only(body, "query", "using", "params", "score_threshold", *selection)
    return edge.QueryRequest(
        query=_nearest(body["query"], body.get("using")) if "query" in body else None,
        filter=filter_of(body),
        limit=_limit(body),
        offset=body.get("offset"),
        score_threshold=body.get("score_threshold"),
        params=_search_params(body.get("params", {})),
        with_payload=body.get("with_payload", False),
        with_vector=body.get("with_vector", False),
    )


def _nearest(target: list[float] | Json, using: str | None) -> edge.Query:
    if isinstance(target, dict) and "indices" not in target:
        target = only(target, "nearest")["nearest"]
    return edge.Query.Nearest(_vector(target), using)


def _search_params(body: Json) -> edge.SearchParams:
    body = only(body, "exact", "hnsw_ef", "indexed_only", "idf")
    scope = body.pop("idf", "global")
    idf = None if scope == "global" else edge.IdfParams(clauses(scope["corpus"]))
    return edge.SearchParams(**body, idf=idf)


def scroll(body: Json) -> edge.ScrollRequest:
    body = only(body, "filter", "limit", "offset", "with_payload", "with_vector")
    return edge.ScrollRequest(
        filter=filter_of(body),
        limit=_limit(body),
        offset=body.get("offset"),
        with_payload=body.get("with_payload", True),
        with_vector=body.get("with_vector", False),
    )


def _limit(body: Json) -> int:
    limit: int = body.get("limit", 10)
    if limit < 1:
        raise ValueError("limit must be 1 or larger.")
    return limit


def id_json(point_id: int | str | UUID | None) -> int | str | None:
    return str(point_id) if isinstance(point_id, UUID) else point_id


def record_json(point: edge.Record | edge.ScoredPoint) -> Json:
    vectors: Any = point.vector
    if isinstance(vectors, dict):
        vectors = {
            name: {"indices": v.indices, "values": v.values} if isinstance(v, edge.SparseVector) else v
            for name, v in vectors.items()
        }
    return {"id": id_json(point.id), "payload": point.payload, "vector": vectors}


def hits_json(hits: list[edge.ScoredPoint]) -> Json:
    return {"points": [record_json(hit) | {"score": hit.score, "version": hit.version} for hit in hits]}
