"""One collection of the Qdrant stand-in: an Edge shard, and a file with what the client asked for."""

import json
import shutil
from pathlib import Path
from typing import Self

import qdrant_edge as edge

from tests.stand_ins import qdrant_wire as wire
from tests.stand_ins.qdrant_strict import StrictMode
from tests.stand_ins.qdrant_wire import Json

DESCRIPTION = "collection.json"
"""Written last and removed first, so a folder without it is the remains of a crash."""

_COMPLETED = {"operation_id": 0, "status": "completed"}
_HNSW_DEFAULTS = {"m": 16, "ef_construct": 100, "full_scan_threshold": 10_000}


class Collection:
    """Each request's method takes its body and returns its result."""

    def __init__(self, folder: Path, shard: edge.EdgeShard, description: Json) -> None:
        self._folder = folder
        self._shard = shard
        self._description = description
        self._strict = StrictMode(description.get("strict_mode_config"), description["indexes"])

    @classmethod
    def create(cls, folder: Path, body: Json) -> Self:
        config = wire.config(body)
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "shard").mkdir(parents=True)
        shard = edge.EdgeShard.create(str(folder / "shard"), config)
        shard.flush()
        collection = cls(folder, shard, body | {"indexes": {}})
        collection._save_description()
        return collection

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = json.loads((folder / DESCRIPTION).read_text())
        return cls(folder, edge.EdgeShard.load(str(folder / "shard")), description)

    def close(self) -> None:
        self._shard.close()

    def drop(self) -> None:
        (self._folder / DESCRIPTION).unlink()
        self.close()
        shutil.rmtree(self._folder)

    def describe(self) -> Json:
        asked, info = self._description, self._shard.info()
        indexed = {field: index.points for field, index in info.payload_schema.items()}
        return {
            "status": "green",
            "optimizer_status": "ok",
            "segments_count": info.segments_count,
            "points_count": info.points_count,
            "config": {
                "params": {
                    "vectors": asked.get("vectors"),
                    "sparse_vectors": asked.get("sparse_vectors"),
                    "shard_number": asked.get("shard_number", 1),
                },
                "strict_mode_config": self._strict.config,
                "hnsw_config": _HNSW_DEFAULTS | asked.get("hnsw_config", {}),
                "optimizer_config": {"default_segment_number": 0, "flush_interval_sec": 0},
                "metadata": asked.get("metadata"),
            },
            "payload_schema": {
                field: {"data_type": schema["type"], "params": schema, "points": indexed.get(field, 0)}
                for field, schema in asked["indexes"].items()
            },
        }

    def create_index(self, body: Json) -> Json:
        field, schema = body["field_name"], body["field_schema"]
        schema = {"type": schema} if isinstance(schema, str) else schema
        result = self._write(edge.UpdateOperation.create_field_index(field, wire.index(schema)))
        self._description["indexes"][field] = schema
        self._save_description()
        return result

    def upsert(self, body: Json) -> Json:
        points = wire.points(body)
        if not points:
            raise ValueError("Empty update request")
        self._strict.check_limit("upsert_max_batchsize", len(points), "upsert limit")
        return self._write(edge.UpdateOperation.upsert_points(points))

    def delete(self, body: Json) -> Json:
        body = wire.only(body, "points", "filter")
        if "points" in body:
            return self._write(edge.UpdateOperation.delete_points(body["points"]))
        self._strict.check_filter("unindexed_filtering_update", body["filter"])
        return self._write(edge.UpdateOperation.delete_points_by_filter(wire.clauses(body["filter"])))

    def retrieve(self, body: Json) -> list[Json]:
        body = wire.only(body, "ids", "with_payload", "with_vector")
        found = self._shard.retrieve(
            body["ids"], body.get("with_payload", True), body.get("with_vector", False)
        )
        return [wire.record_json(record) for record in found]

    def scroll(self, body: Json) -> Json:
        self._strict.check_read(body)
        page, next_id = self._shard.scroll(wire.scroll(body))
        return {
            "points": [wire.record_json(each) for each in page],
            "next_page_offset": wire.id_json(next_id),
        }

    def count(self, body: Json) -> Json:
        body = wire.only(body, "filter", "exact")
        self._strict.check_filter("unindexed_filtering_retrieve", body.get("filter"))
        return {"count": self._shard.count(edge.CountRequest(filter=wire.filter_of(body)))}

    def query(self, body: Json) -> Json:
        self._strict.check_read(body)
        return wire.hits_json(self._shard.query(wire.query(body)))

    def query_batch(self, body: Json) -> list[Json]:
        self._strict.check_limit("search_max_batchsize", len(body["searches"]), "search batch size")
        return [self.query(search) for search in body["searches"]]

    def _write(self, operation: edge.UpdateOperation) -> Json:
        """Flush before answering, so that an acknowledged write survives SIGKILL."""
        self._shard.update(operation)
        self._shard.flush()
        return _COMPLETED

    def _save_description(self) -> None:
        draft = self._folder / f"{DESCRIPTION}.draft"
        draft.write_text(json.dumps(self._description))
        draft.replace(self._folder / DESCRIPTION)
