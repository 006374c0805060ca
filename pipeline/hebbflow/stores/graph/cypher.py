"""The Cypher that loads and saves rows. Values are always parameters, and every match starts at an index.

A memory is a `(:Memory)` node and a learned edge is an `[:ASSOCIATED]` relationship. A node with no `doc`
is a placeholder: an edge names it, but its turn has not arrived.
"""

from functools import lru_cache
from typing import NamedTuple

from hebbflow_schemas.rows import TABLES, Edge, MemoryRow, Row

LABELS: dict[type[Row], str] = {table: table.__name__.removesuffix("Row") for table in TABLES}
EDGE_FIELDS = Edge.__struct_fields__

SCHEMA = [
    *(
        f"CREATE CONSTRAINT hebbflow_{label} IF NOT EXISTS FOR (n:{label}) REQUIRE n.key IS UNIQUE"
        for label in (*LABELS.values(), "Watermark", "Format")
    ),
    *(
        f"CREATE INDEX hebbflow_{label}_{index} IF NOT EXISTS FOR (n:{label}) ON (n.{index})"
        for table, label in LABELS.items()
        for index in table.indexes
    ),
]
READ_FORMAT = "OPTIONAL MATCH (f:Format {key: 'hebbflow'}) RETURN f.version"
WRITE_FORMAT = "MERGE (f:Format {key: 'hebbflow'}) ON CREATE SET f.version = $version"
WATERMARK = "MATCH (w:Watermark {key: $space}) RETURN w.offset, w.sealed"

# Reads take no locks, so the node is written before it is compared.
_LOCK = "MERGE (w:Watermark {key: $space}) ON CREATE SET w.offset = 0, w.sealed = false SET w.locked = true "
SEAL = _LOCK + "SET w.sealed = true"

# Planning costs far more than running. Neo4j plans again for each text, for each magnitude of each list
# parameter, and as the graph grows. So texts are few, lists travel inside one map, and plans are kept.
_PLANNED_ONCE = "CYPHER replan=skip "

_UNLINKED = "WITH DISTINCT n WHERE n.doc IS NULL AND NOT EXISTS { (n)--() } DELETE n"


class Shape(NamedTuple):
    """Queries of one shape are answered by one UNWIND."""

    label: str
    ordered_by: str = ""
    backwards: bool = False
    limited: bool = False


LINKS = Shape("")


@lru_cache(maxsize=512)
def reading(shapes: tuple[Shape, ...]) -> str:
    """Each shape takes `$rows.q<n>`, lists of `[position, *keys]`, and gives `[position, found]` lists."""
    return _PLANNED_ONCE + " UNION ALL ".join(
        f"UNWIND $rows.q{n} AS q {_match(shape, n)} RETURN collect([q[0], found]) AS rows"
        for n, shape in enumerate(shapes)
    )


def _match(shape: Shape, n: int) -> str:
    label, index = shape.label, shape.ordered_by
    if shape == LINKS:
        values = ", ".join(f"e.{field}" for field in EDGE_FIELDS)
        return (
            "MATCH (m:Memory {key: q[1]})-[e:ASSOCIATED]-() USING INDEX SEEK m:Memory(key) "
            f"WITH q, [{values}] AS found"
        )
    if not index:
        return f"MATCH (m:{label} {{key: q[1]}}) WHERE m.doc IS NOT NULL WITH q, m.doc AS found"
    return (
        f"CALL (q) {{ MATCH (m:{label}) USING INDEX SEEK m:{label}({index}) "
        f"WHERE m.{index} >= q[1] AND m.{index} < q[2] AND m.doc IS NOT NULL "
        f"WITH m ORDER BY m.{index} {'DESC' if shape.backwards else 'ASC'} "
        f"{f'LIMIT $limit{n} ' if shape.limited else ''}RETURN m.doc AS found }}"
    )


def _steps() -> dict[tuple[type[Row], bool], str]:
    """By table and by whether the step deletes, in the order that they run."""
    steps: dict[tuple[type[Row], bool], str] = {
        (Edge, True): "MATCH (a:Memory {key: r[0]})-[e:ASSOCIATED]->(b:Memory {key: r[1]}) DELETE e "
        f"WITH collect(a) + collect(b) AS ends UNWIND ends AS n {_UNLINKED}"
    }
    for table, label in LABELS.items():
        removal = f"SET n = {{key: r}} {_UNLINKED}" if table is MemoryRow else "DELETE n"
        steps[table, True] = f"MATCH (n:{label} {{key: r}}) {removal}"
        values = ", ".join(f"n.{name} = r[{at}]" for at, name in enumerate((*table.indexes, "doc"), 1))
        steps[table, False] = f"MERGE (n:{label} {{key: r[0]}}) SET {values}"
    steps[Edge, False] = (
        "MERGE (a:Memory {key: r[0]}) MERGE (b:Memory {key: r[1]}) MERGE (a)-[e:ASSOCIATED]->(b) SET e = r[2]"
    )
    return steps


STEPS = _steps()
COMMIT = (
    f"{_PLANNED_ONCE}{_LOCK}WITH w WHERE w.offset = $expected AND NOT w.sealed SET w.offset = $offset WITH w "
    + " ".join(f"CALL () {{ UNWIND $rows.w{n} AS r {step} }}" for n, step in enumerate(STEPS.values()))
    + " RETURN 1"
)
"""One statement, so one transaction. If the watermark has moved, it writes and returns nothing."""


def counting(label: str, index: str) -> str:
    counted = "n.doc" if index == "key" else "n"  # a placeholder is in no index but that of keys
    return f"MATCH (n:{label}) WHERE n.{index} >= $low AND n.{index} < $high RETURN count({counted})"


def dropping(label: str) -> str:
    return (
        f"MATCH (n:{label}) WHERE n.key STARTS WITH $space WITH n LIMIT 5000 DETACH DELETE n RETURN count(*)"
    )
