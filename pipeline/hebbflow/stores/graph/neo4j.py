"""The streaming graph, in Neo4j. Every call is one statement, in a transaction of its own.

With a `neo4j://` URL, a cluster's followers answer the reads. Bookmarks make a follower wait until it has
every commit that this process has made, or has seen through a watermark.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import neo4j
from neo4j.api import BookmarkManager
from neo4j.exceptions import DriverError, Neo4jError
from tenacity import Retrying, retry_if_exception, stop_after_attempt, stop_after_delay, wait_random

from hebbflow.settings import Neo4jSettings
from hebbflow.stores.graph import DECODERS, Fenced, cypher, places
from hebbflow.stores.graph.neo4j_errors import is_retryable, meaning_of
from hebbflow.stores.graph.properties import memory_of, properties_of
from hebbflow_schemas.errors import HebbflowError, Unavailable
from hebbflow_schemas.names import OWNER_WIDTH
from hebbflow_schemas.queries import Around, Get, Links, Query, Scan, Watermark, Write
from hebbflow_schemas.rows import Edge, MemoryRow, Next, Row, Trace, thread_of
from hebbflow_schemas.versions import FORMAT, refuse_newer

ATTEMPTS = 3
INDEXING_SECONDS = 300
_LEADER, _FOLLOWER = neo4j.WRITE_ACCESS, neo4j.READ_ACCESS

_RACING = Retrying(
    retry=retry_if_exception(
        lambda error: type(error) is HebbflowError or isinstance(error.__cause__, Neo4jError)
    ),
    stop=stop_after_attempt(10),
    wait=wait_random(0.05, 0.5),
    reraise=True,
)
"""Processes that start together create the same indexes, and Neo4j lets only one of them win."""


class Neo4jGraph:
    def __init__(self, url: str, settings: Neo4jSettings) -> None:
        password = settings.password.get_secret_value() if settings.password else None
        self._url, self._settings = url, settings
        self._driver = neo4j.GraphDatabase.driver(
            url,
            auth=(settings.user, password) if password else None,
            connection_timeout=settings.timeout_seconds,
            connection_acquisition_timeout=settings.timeout_seconds * 4,
            fetch_size=-1,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        self._retrying = Retrying(
            retry=retry_if_exception(lambda error: is_retryable(error.__cause__)),
            stop=stop_after_attempt(ATTEMPTS) | stop_after_delay(settings.timeout_seconds),
            wait=wait_random(0.01, 0.05),
            reraise=True,
        )
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._prepared = False

    def prepare(self) -> None:
        """Create what is missing, unless the graph is from a newer release.

        The leader's bookmark replaces the old ones, which a server restored from a backup might never reach.
        """
        old, fresh = list(self._bookmarks.get_bookmarks()), neo4j.GraphDatabase.bookmark_manager()

        def send(statement: str, **parameters: Any) -> list[Any]:
            return self._send(statement, parameters, _LEADER, INDEXING_SECONDS, fresh)

        refuse_newer("the graph in Neo4j", send(cypher.READ_FORMAT)[0][0] or FORMAT)
        for statement in cypher.SCHEMA:
            _RACING.copy()(send, statement)
        # The transaction's own limit comes first, so that a slow index counts as an outage and not a fault.
        send(f"CALL db.awaitIndexes({2 * INDEXING_SECONDS})")
        send(cypher.WRITE_FORMAT, version=FORMAT)
        self._bookmarks.update_bookmarks(old, fresh.get_bookmarks())
        self._prepared = True

    def versions(self) -> tuple[str, int]:
        """The server's version and the stored format. Unlike the other reads, it creates nothing."""
        kernel = "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"
        version, stored_format = (
            self._send(statement, {}, _FOLLOWER, self._settings.read_seconds, None)[0][0]
            for statement in (kernel, cypher.READ_FORMAT)
        )
        return version, stored_format or FORMAT

    def read(self, space: str, queries: Sequence[Query]) -> list[list[Row]]:
        groups: dict[tuple[cypher.Shape, int], list[list[Any]]] = defaultdict(list)
        for position, query in enumerate(queries):
            if isinstance(query, Get):
                groups[cypher.Shape(cypher.LABELS[query.table]), 0].append([position, space + query.key])
            elif isinstance(query, Around):
                seeds = [space + query.owner + ref for ref in query.seeds]
                groups[cypher.Shape("", hops=query.hops), 0].append(
                    [position, seeds, space + query.owner, query.least, query.width]
                )
            elif isinstance(query, Links):
                groups[cypher.LINKS, 0].append([position, space + query.owner + query.ref])
            else:
                shape = cypher.Shape(
                    cypher.LABELS[query.table], query.index, query.backwards, bool(query.limit)
                )
                groups[shape, query.limit or 0].append([position, space + query.low, space + query.high])
        order = sorted(groups)
        parameters: dict[str, Any] = {f"limit{n}": limit for n, (_, limit) in enumerate(order)}
        parameters["rows"] = {f"q{n}": groups[group] for n, group in enumerate(order)}
        answers: list[list[Row]] = [[] for _ in queries]
        for (rows,) in self._read(cypher.reading(tuple(shape for shape, _ in order)), parameters):
            for position, found in rows:
                answers[position] += _rows(queries[position], found)
        return answers

    def count(self, space: str, scan: Scan[Any]) -> int:
        counting = cypher.counting(cypher.LABELS[scan.table], scan.index)
        return int(self._read(counting, {"low": space + scan.low, "high": space + scan.high})[0][0])

    def watermark(self, space: str) -> Watermark:
        """Asked of the leader, so that the reads after it also see what other processes have committed."""
        rows = self._run(cypher.WATERMARK, {"space": space}, _LEADER, self._settings.read_seconds)
        return Watermark(*rows[0]) if rows else Watermark()

    def commit(self, space: str, writes: Sequence[Write], expected: int, offset: int) -> None:
        groups: dict[tuple[type[Row], bool], list[Any]] = defaultdict(list)
        for write in writes:
            groups[type(write.row), write.delete].append(_parameter(space, write))
        rows = {f"w{n}": groups[step] for n, step in enumerate(cypher.STEPS)}
        memories = [(write.row, write.delete) for write in writes if isinstance(write.row, MemoryRow)]
        rows["memories"] = [space + memory.key for memory, gone in memories if not gone]
        rows["turns"] = [
            [space + m.key, None if gone else space + m.thread] for m, gone in memories if m.thread
        ]
        widths = {"thread_width": len(space + thread_of("0" * OWNER_WIDTH, "", ""))}
        if not self._write(
            cypher.COMMIT, {"space": space, "expected": expected, "offset": offset, "rows": rows, **widths}
        ):
            raise Fenced(space)

    def seal(self, space: str) -> None:
        self._write(cypher.SEAL, {"space": space})

    def drop(self, space: str) -> None:
        self.seal(space)
        for label in (*cypher.LABELS.values(), "Entity"):
            while self._write(cypher.dropping(label), {"space": space})[0][0]:
                pass

    def scrub(self) -> bool:
        return False

    def close(self) -> None:
        self._driver.close()

    def _read(self, statement: str, parameters: dict[str, Any]) -> list[Any]:
        return self._run(statement, parameters, _FOLLOWER, self._settings.read_seconds)

    def _write(self, statement: str, parameters: dict[str, Any]) -> list[Any]:
        return self._run(statement, parameters, _LEADER, self._settings.write_seconds)

    def _run(self, statement: str, parameters: dict[str, Any], routing: str, seconds: float) -> list[Any]:
        def attempt() -> list[Any]:
            if not self._prepared:
                self.prepare()
            return self._send(statement, parameters, routing, seconds, self._bookmarks)

        return self._retrying.copy()(attempt)

    def _send(
        self,
        statement: str,
        parameters: dict[str, Any],
        routing: str,
        seconds: float,
        bookmarks: BookmarkManager | None,
    ) -> list[Any]:
        """All but a commit take one round trip. That takes two, to tell whether it may have had effect."""
        try:
            with self._driver.session(
                database=self._settings.database, default_access_mode=routing, bookmark_manager=bookmarks
            ) as session:
                if statement is not cypher.COMMIT:
                    return list(session.run(neo4j.Query(statement, timeout=seconds), parameters))
                with session.begin_transaction(timeout=seconds) as transaction:
                    return list(transaction.run(statement, parameters))
        except (DriverError, Neo4jError, OSError) as error:
            self._prepared = False  # it may come back empty, or from a backup
            meaning = meaning_of(error, self._url)
            # A refusal's own message could quote a row, so it is kept out of the stack too.
            raise meaning from (error if isinstance(meaning, Unavailable) else None)


def _parameter(space: str, write: Write) -> Any:
    row = write.row
    if isinstance(row, Edge):
        return [space + row.owner + row.a, space + row.owner + row.b, msgspec.structs.asdict(row)]
    if write.delete:
        return space + row.key
    if isinstance(row, MemoryRow):
        return properties_of(space, row)
    return [*places(space, row), msgspec.json.encode(row).decode()]


def _rows(query: Query, found: Any) -> list[Row]:
    if isinstance(query, Links):
        return [_edge(found)]
    if isinstance(query, Around):
        memories, traces, steps, edges = found
        return [
            *map(memory_of, memories),
            *map(DECODERS[Trace].decode, traces),
            *(Next(owner=query.owner, a=a, b=b) for a, b in steps),
            *map(_edge, edges),
        ]
    return [memory_of(found) if query.table is MemoryRow else DECODERS[query.table].decode(found)]


def _edge(values: Sequence[Any]) -> Edge:
    return Edge(**dict(zip(cypher.EDGE_FIELDS, values, strict=True)))
