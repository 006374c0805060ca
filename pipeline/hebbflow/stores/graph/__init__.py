"""Graph stores load and save rows. Each generation and partition has a range of keys to itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import msgspec

from hebbflow_schemas.queries import Get, Links, Query, R, Scan, Watermark, Write, under
from hebbflow_schemas.rows import TABLES, Edge, Row

_ROWS: tuple[type[Row], ...] = (*TABLES, Edge)
DECODERS = {table: msgspec.json.Decoder(table) for table in _ROWS}


class Fenced(Exception):
    """The watermark is not the one that was read: another worker has the partition, or a newer generation."""


class GraphStore(Protocol):
    def read(self, space: str, queries: Sequence[Query]) -> list[list[Row]]:
        """The rows of each query, in one round trip."""

    def count(self, space: str, scan: Scan[Any]) -> int: ...

    def watermark(self, space: str) -> Watermark: ...

    def commit(self, space: str, writes: Sequence[Write], expected: int, offset: int) -> None:
        """All of the writes and the move of the watermark, or `Fenced` and none of them."""

    def seal(self, space: str) -> None:
        """Refuse every later commit."""

    def drop(self, space: str) -> None:
        """Remove all rows. The space stays sealed, so that a zombie cannot fill it again."""

    def scrub(self) -> bool:
        """Remove the bytes of deleted rows now, if the store can."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Graph:
    """One partition of one generation."""

    store: GraphStore
    space: str

    def read(self, queries: Sequence[Query]) -> list[list[Any]]:
        return self.store.read(self.space, queries) if queries else []

    def get(self, table: type[R], key: str) -> R | None:
        return next(iter(self.get_many(table, [key])), None)

    def get_many(self, table: type[R], keys: Sequence[str]) -> list[R]:
        return [rows[0] for rows in self.read([Get(table, key) for key in keys]) if rows]

    def scan(self, scan: Scan[R]) -> list[R]:
        return cast(list[R], self.read([scan])[0])

    def count(self, scan: Scan[Any]) -> int:
        return self.store.count(self.space, scan)

    def links(self, owner: str, refs: Sequence[str]) -> list[Edge]:
        found = self.read([Links(owner, ref) for ref in refs])
        return list({edge.key: edge for edges in found for edge in edges}.values())

    def pages(self, table: type[R], index: str, prefix: str, size: int = 1000) -> Iterator[list[R]]:
        scan = under(table, index, prefix, size)
        while page := self.scan(scan):
            yield page
            if len(page) < size:
                return
            scan = msgspec.structs.replace(scan, low=getattr(page[-1], index) + " ")

    def watermark(self) -> Watermark:
        return self.store.watermark(self.space)

    def commit(self, writes: Sequence[Write], expected: int, offset: int) -> None:
        self.store.commit(self.space, writes, expected, offset)


def space_of(deployment: str, generation: int, partition: int) -> str:
    return f"{deployment}:{generation}:{partition}:"


def places(space: str, row: Row) -> list[str | None]:
    """A row's key, then its place in each of its table's indexes."""
    found = [getattr(row, index) for index in ("key", *row.indexes)]
    return [None if place is None else space + place for place in found]
