"""The Qdrant stand-in's strict mode. It follows the checks in the server's `operations/verification`."""

from collections.abc import Iterator

from starlette.exceptions import HTTPException

from tests.stand_ins import qdrant_wire as wire
from tests.stand_ins.qdrant_wire import Json

DEFAULT = {"enabled": True, "unindexed_filtering_retrieve": False, "unindexed_filtering_update": False}
"""For a collection that asks for nothing else: as on Qdrant Cloud, every filter needs an index."""
_LIMITS = ("max_query_limit", "upsert_max_batchsize", "search_max_batchsize")


class StrictMode:
    def __init__(self, asked: Json | None, indexes: Json) -> None:
        self.config = DEFAULT | wire.only(asked or {}, *DEFAULT, *_LIMITS)
        self._indexes = indexes

    def check_limit(self, setting: str, value: int, name: str) -> None:
        limit = self.config.get(setting)
        if self.config["enabled"] and limit is not None and value > limit:
            raise HTTPException(400, f'Bad request: Limit exceeded {value} > {limit} for "{name}".')

    def check_read(self, body: Json) -> None:
        """A search or a scroll. The filter that term rarity is counted within needs its indexes too."""
        self.check_limit("max_query_limit", body.get("limit", 10), "limit")
        idf = (body.get("params") or {}).get("idf")
        for clauses in (body.get("filter"), idf.get("corpus") if isinstance(idf, dict) else None):
            self.check_filter("unindexed_filtering_retrieve", clauses)

    def check_filter(self, setting: str, clauses: Json | None) -> None:
        if not self.config["enabled"] or self.config[setting]:
            return
        for condition in _field_conditions(clauses or {}):
            if not _serves(self._indexes.get(key := condition["key"], {}), condition):
                raise HTTPException(400, f'Bad request: Index required but not found for "{key}".')


def _field_conditions(clauses: Json) -> Iterator[Json]:
    if "key" in clauses:
        yield clauses
    for name in ("must", "should", "must_not"):
        inner = clauses.get(name) or []
        for each in inner if isinstance(inner, list) else [inner]:
            yield from _field_conditions(each)


def _serves(index: Json, condition: Json) -> bool:
    """An integer index can be made for matches only, or for ranges only."""
    if not (match := condition.get("match")):
        return index.get("type") == "integer" and index.get("range") is not False
    values = match["any"] if "any" in match else [match["value"]]
    if index.get("type") == "integer":
        return index.get("lookup") is not False and all(isinstance(value, int) for value in values)
    return index.get("type") == "keyword" and all(isinstance(value, str) for value in values)
