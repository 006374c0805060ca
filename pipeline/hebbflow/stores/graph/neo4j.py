"""The streaming graph, in Neo4j. Every call is one statement, and so one round trip."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_random

from hebbflow.settings import Neo4jSettings
from hebbflow.stores.graph import DECODERS, Fenced, cypher, places
from hebbflow.stores.graph.properties import memory_of, properties_of
from hebbflow_schemas.errors import Misconfigured, Unavailable
from hebbflow_schemas.names import OWNER_WIDTH
from hebbflow_schemas.queries import Around, Get, Links, Query, Scan, Watermark, Write
from hebbflow_schemas.rows import Edge, MemoryRow, Next, Row, Trace, thread_of
from hebbflow_schemas.versions import FORMAT, refuse_newer

_RACING = Retrying(
    retry=retry_if_exception(lambda error: isinstance(error.__cause__, Neo4jError)),
    stop=stop_after_attempt(10),
    wait=wait_random(0.05, 0.5),
    reraise=True,
)
"""Processes that start together create the same indexes, and Neo4j lets only one of them win."""


class Neo4jGraph:
    def __init__(self, url: str, settings: Neo4jSettings) -> None:
        password = settings.password.get_secret_value() if settings.password else None
        self._url, self._database = url, settings.database
        self._driver = neo4j.GraphDatabase.driver(
            url,
            auth=(settings.user, password) if password else None,
            connection_timeout=settings.timeout_seconds,
            connection_acquisition_timeout=settings.timeout_seconds * 4,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        self._prepared = False

    def prepare(self) -> None:
        """Create what is missing, unless the graph is from a newer release."""
        refuse_newer("the graph in Neo4j", self._send(cypher.READ_FORMAT, {})[0][0] or FORMAT)
        for statement in cypher.SCHEMA:
            _RACING.copy()(self._send, statement, {})
        self._send("CALL db.awaitIndexes(300)", {})
        self._send(cypher.WRITE_FORMAT, {"version": FORMAT})
        self._prepared = True

    def versions(self) -> tuple[str, int]:
        """The server's version and the stored format. Unlike the other reads, it creates nothing."""
        kernel = "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"
        return self._send(kernel, {})[0][0], self._send(cypher.READ_FORMAT, {})[0][0] or FORMAT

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
        for (rows,) in self._run(cypher.reading(tuple(shape for shape, _ in order)), parameters):
            for position, found in rows:
                answers[position] += _rows(queries[position], found)
        return answers

    def count(self, space: str, scan: Scan[Any]) -> int:
        counting = cypher.counting(cypher.LABELS[scan.table], scan.index)
        return int(self._run(counting, {"low": space + scan.low, "high": space + scan.high})[0][0])

    def watermark(self, space: str) -> Watermark:
        rows = self._run(cypher.WATERMARK, {"space": space})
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
        if not self._run(
            cypher.COMMIT, {"space": space, "expected": expected, "offset": offset, "rows": rows, **widths}
        ):
            raise Fenced(space)

    def seal(self, space: str) -> None:
        self._run(cypher.SEAL, {"space": space})

    def drop(self, space: str) -> None:
        self.seal(space)
        for label in (*cypher.LABELS.values(), "Entity"):
            while self._run(cypher.dropping(label), {"space": space})[0][0]:
                pass

    def scrub(self) -> bool:
        return False

    def close(self) -> None:
        self._driver.close()

    def _run(self, statement: str, parameters: dict[str, Any]) -> list[Any]:
        if not self._prepared:
            self.prepare()
        return self._send(statement, parameters)

    def _send(self, statement: str, parameters: dict[str, Any]) -> list[Any]:
        try:
            with self._driver.session(database=self._database) as session:
                return list(session.run(statement, parameters))
        except AuthError as error:
            raise Misconfigured(f"Neo4j at {self._url} refused neo4j.user and neo4j.password") from error
        except (DriverError, Neo4jError, OSError) as error:
            self._prepared = False  # it may come back empty, or from a backup
            cause = getattr(error, "code", None) or type(error).__name__  # a message could quote a row
            raise Unavailable(f"Neo4j at {self._url} is unavailable ({cause})") from error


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
