"""Vector stores: one collection for each generation. They are an index, and can always be filled again."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from hebbflow_schemas.queries import Match, Point, Search

DENSE, SPARSE = "dense", "sparse"


class VectorStore(Protocol):
    def apply(self, partition: int, added: Sequence[Point], removed: Sequence[str], watermark: int) -> None:
        """Remove and add points, and note that the partition is indexed up to `watermark`."""

    def watermark(self, partition: int) -> int:
        """After a crash or a restore this can be behind the graph's, and the projector fills the gap."""

    def search(self, searches: Sequence[Search]) -> list[list[Match]]:
        """The best matches of each search, in one round trip."""

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]:
        """The inverse document frequency of each term within a scope, or 0 where it never occurs."""

    def dense(self, points: Sequence[str]) -> dict[str, Sequence[float]]:
        """The dense vectors of those of these points that have one."""

    def ids(self, partition: int, before: int) -> Iterator[list[tuple[str, str]]]:
        """Pages of the id and scope of each point that was written from an offset under `before`."""

    def flush(self) -> None: ...

    def drop(self) -> None: ...

    def close(self) -> None: ...


class Unindexed(VectorStore):
    """Keeps nothing, for a fold of which only the graph is wanted."""

    def apply(self, partition: int, added: Sequence[Point], removed: Sequence[str], watermark: int) -> None:
        pass

    def watermark(self, partition: int) -> int:
        return sys.maxsize

    def search(self, searches: Sequence[Search]) -> list[list[Match]]:
        return [[] for _ in searches]

    def rarities(self, scope: str, terms: Sequence[int]) -> list[float]:
        return [0.0] * len(terms)

    def dense(self, points: Sequence[str]) -> dict[str, Sequence[float]]:
        return {}

    def ids(self, partition: int, before: int) -> Iterator[list[tuple[str, str]]]:
        return iter(())

    def flush(self) -> None:
        pass

    drop = close = flush


def payload_of(point: Point, partition: int) -> dict[str, Any]:
    return {
        "scope": point.scope,
        "at": point.at,
        "tags": point.tags,
        "partition": partition,
        "offset": point.offset,
    }


def terms_of(search: Search) -> tuple[list[int], list[float]]:
    """A search's sparse vector. Two terms can hash alike, and Qdrant refuses an index that repeats."""
    terms = sorted(set(search.terms))
    return terms, [1.0] * len(terms)


def rarity_of(term: int, best: Sequence[Any]) -> float:
    """Qdrant has no call for it. The score of a point for one term is that rarity times its weight there."""
    if not best:
        return 0.0
    sparse = best[0].vector[SPARSE]
    return float(best[0].score / sparse.values[sparse.indices.index(term)])


def floats_of(dense: bytes) -> list[float]:
    floats: list[float] = np.frombuffer(dense, "<f2").astype(np.float32).tolist()
    return floats
