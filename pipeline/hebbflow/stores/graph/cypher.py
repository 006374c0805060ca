"""The Cypher that loads and saves rows. Values are always parameters, and every match starts at an index.

A memory is a `(:Memory)` node with named properties. One with no `text` is a placeholder: a learned edge
names it, but its turn has not arrived. Bookkeeping rows are keyed nodes that hold their fields as JSON.
"""

from functools import lru_cache
from typing import NamedTuple

from hebbflow.stores.graph.properties import STORED, TIMES
from hebbflow_schemas.queries import NEIGHBOURS
from hebbflow_schemas.rows import TABLES, Edge, MemoryRow, Row

LABELS: dict[type[Row], str] = {table: table.__name__.removesuffix("Row") for table in TABLES}
EDGE_FIELDS = Edge.__struct_fields__

SCHEMA = [
    *(
        f"CREATE CONSTRAINT hebbflow_{label} IF NOT EXISTS FOR (n:{label}) REQUIRE n.key IS UNIQUE"
        for label in (*LABELS.values(), "Entity", "Watermark", "Format")
    ),
    *(
        f"CREATE INDEX hebbflow_{label}_{index} IF NOT EXISTS FOR (n:{label}) ON (n.{index})"
        for table, label in LABELS.items()
        for index in table.indexes
    ),
    "CREATE INDEX hebbflow_Memory_user_id IF NOT EXISTS FOR (n:Memory) ON (n.user_id)",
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

_UNLINKED = "WITH DISTINCT n WHERE n.text IS NULL AND NOT EXISTS { (n)--() } DELETE n"
_MEMORY = f"[{', '.join(f'm.`{name}`' for name in STORED)}]"
_TIMES = ", ".join(f"{name}: datetime(r.{name})" for name in TIMES)
_EDGE = f"[{', '.join(f'e.{field}' for field in EDGE_FIELDS)}]"


class Shape(NamedTuple):
    """Queries of one shape are answered by one UNWIND."""

    label: str
    ordered_by: str = ""
    backwards: bool = False
    limited: bool = False
    hops: int = -1
    """Of a traversal."""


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
    if shape.hops >= 0:
        return _traversal(shape.hops)
    if shape == LINKS:
        return (
            "MATCH (m:Memory {key: q[1]})-[e:ASSOCIATED]-() USING INDEX SEEK m:Memory(key) "
            f"WITH q, {_EDGE} AS found"
        )
    found, filled = _MEMORY if label == "Memory" else "m.doc", f"m.{_filled(label)} IS NOT NULL"
    if not index:
        return f"MATCH (m:{label} {{key: q[1]}}) WHERE {filled} WITH q, {found} AS found"
    return (
        f"CALL (q) {{ MATCH (m:{label}) USING INDEX SEEK m:{label}({index}) "
        f"WHERE m.{index} >= q[1] AND m.{index} < q[2] AND {filled} "
        f"WITH m ORDER BY m.{index} {'DESC' if shape.backwards else 'ASC'} "
        f"{f'LIMIT $limit{n} ' if shape.limited else ''}RETURN {found} AS found }}"
    )


@lru_cache
def _traversal(hops: int) -> str:
    """`q` is `[position, seeds' keys, the owner's key, least, width]`."""
    hop = """
        CALL (q, reached, edges) {
            UNWIND reached AS from MATCH (from)-[e:ASSOCIATED]-() WHERE e.weight > q[3] AND NOT e IN edges
            WITH DISTINCT q, e ORDER BY e.weight DESC, e.a, e.b
            RETURN collect(e) AS heaviest
        }
        WITH q, seeds, edges, heaviest[..q[4]] AS taken
        WITH q, seeds, edges + taken AS edges,
            [e IN taken | startNode(e)] + [e IN taken | endNode(e)] AS reached
    """
    return f"""
        CALL (q) {{
            UNWIND q[1] AS key MATCH (s:Memory {{key: key}}) USING INDEX SEEK s:Memory(key)
            WHERE s.text IS NOT NULL RETURN collect(s) AS seeds
        }}
        WITH q, seeds, [] AS edges, seeds AS reached {hop * hops}
        CALL (seeds) {{
            UNWIND seeds AS s MATCH (s)-[steps:NEXT*1..{NEIGHBOURS}]-() UNWIND steps AS step
            RETURN collect(DISTINCT step) AS steps
        }}
        CALL (q, seeds) {{
            UNWIND seeds AS s UNWIND coalesce(s.outdated_now, []) + coalesce(s.reads, []) AS ref
            MATCH (m:Memory {{key: q[2] + ref}}) USING INDEX SEEK m:Memory(key) RETURN collect(m) AS current
        }}
        CALL (seeds, current, steps, edges) {{
            UNWIND seeds + current
                + [r IN steps + edges | startNode(r)] + [r IN steps + edges | endNode(r)] AS m
            WITH DISTINCT m WHERE m.text IS NOT NULL
            OPTIONAL MATCH (t:Trace {{key: m.key}}) USING INDEX SEEK t:Trace(key)
            RETURN collect({_MEMORY}) AS memories, collect(t.doc) AS traces
        }}
        WITH q, [
            memories, traces, [r IN steps | [startNode(r).ref, endNode(r).ref]], [e IN edges | {_EDGE}]
        ] AS found
    """


def _steps() -> dict[tuple[type[Row], bool], str]:
    """By table and by whether the step deletes, in the order that they run."""
    steps: dict[tuple[type[Row], bool], str] = {
        (Edge, True): f"""
            MATCH (a:Memory {{key: r[0]}})-[e:ASSOCIATED]->(b:Memory {{key: r[1]}}) DELETE e
            WITH collect(a) + collect(b) AS ends UNWIND ends AS n {_UNLINKED}""",
        (MemoryRow, True): f"""
            MATCH (n:Memory {{key: r}}) SET n = {{key: r, owner: n.owner}} REMOVE n:Fact
            WITH n CALL (n) {{ {_DROP_MENTIONS} }}
            CALL (n) {{ MATCH (n)-[link:NEXT|DERIVED_FROM|SUPERSEDES]-() DELETE link }}
            {_UNLINKED}""",
        (MemoryRow, False): f"""
            MERGE (n:Memory {{key: r.key}}) SET n = r {{.*, {_TIMES}}}
            WITH n WHERE n.valid_from IS NOT NULL SET n:Fact""",
    }
    for table, label in LABELS.items():
        if table is not MemoryRow:
            values = ", ".join(f"n.{name} = r[{at}]" for at, name in enumerate((*table.indexes, "doc"), 1))
            steps[table, True] = f"MATCH (n:{label} {{key: r}}) DELETE n"
            steps[table, False] = f"MERGE (n:{label} {{key: r[0]}}) SET {values}"
    steps[Edge, False] = """
        MERGE (a:Memory {key: r[0]}) ON CREATE SET a.owner = r[2].owner
        MERGE (b:Memory {key: r[1]}) ON CREATE SET b.owner = r[2].owner
        MERGE (a)-[e:ASSOCIATED]->(b) SET e = r[2]"""
    return steps


_DROP_MENTIONS = """
    MATCH (n)-[mention:MENTIONS]->(e) WHERE NOT e.name IN coalesce(n.names, []) DELETE mention
    WITH e WHERE NOT EXISTS { (e)--() } DELETE e"""

# The relationships below mirror the rows' own fields and order, so they hold whatever the order of arrival.
_PLACES_THAT_CHANGE = """
    UNWIND $rows.turns AS turn OPTIONAL MATCH (n:Memory {key: turn[0]})
    WITH turn[1] AS now, n.thread AS was WHERE coalesce(now, '') <> coalesce(was, '')
    RETURN collect(now) + collect(was) AS changed"""
_MEND_NEXT = """
    UNWIND changed AS place WITH place, left(place, $thread_width) AS thread
    CALL (place, thread) {
        MATCH (m:Memory) USING INDEX SEEK m:Memory(thread) WHERE m.thread >= thread AND m.thread <= place
        RETURN m ORDER BY m.thread DESC LIMIT 2
    }
    WITH DISTINCT m, thread
    CALL (m) { MATCH (m)-[old:NEXT]->() DELETE old }
    CALL (m, thread) {
        MATCH (s:Memory) USING INDEX SEEK s:Memory(thread)
        WHERE s.thread > m.thread AND s.thread < thread + '~'
        RETURN s ORDER BY s.thread LIMIT 1
    }
    CREATE (m)-[:NEXT]->(s)"""
_MEND_THE_REST = f"""
    UNWIND $rows.memories AS key MATCH (n:Memory {{key: key}}) WITH n, $space + n.owner AS owner
    CALL (n) {{ {_DROP_MENTIONS} }}
    CALL (n, owner) {{
        UNWIND n.names AS name MERGE (e:Entity {{key: owner + name}})
        ON CREATE SET e += n {{name: name, .owner, .user_id, .deployment, .generation}}
        MERGE (n)-[:MENTIONS]->(e)
    }}
    CALL (n, owner) {{
        UNWIND n.source_refs AS ref MATCH (source:Memory {{key: owner + ref}})
        MERGE (n)-[:DERIVED_FROM]->(source)
    }}
    CALL (n) {{
        MATCH (later)-[old:SUPERSEDES]->(n) WHERE later.ref <> coalesce(n.replaced_by, '') DELETE old
    }}
    CALL (n, owner) {{
        MATCH (later:Memory {{key: owner + n.replaced_by}}) MERGE (later)-[:SUPERSEDES]->(n)
    }}"""

STEPS = _steps()
COMMIT = (
    f"{_PLANNED_ONCE}{_LOCK}WITH w WHERE w.offset = $expected AND NOT w.sealed SET w.offset = $offset WITH w "
    f"CALL () {{ {_PLACES_THAT_CHANGE} }} "
    + " ".join(f"CALL () {{ UNWIND $rows.w{n} AS r {step} }}" for n, step in enumerate(STEPS.values()))
    + f" CALL (changed) {{ {_MEND_NEXT} }} CALL () {{ {_MEND_THE_REST} }} RETURN 1"
)
"""One statement, so one transaction. If the watermark has moved, it writes and returns nothing."""


def counting(label: str, index: str) -> str:
    counted = (
        f"n.{_filled(label)}" if index == "key" else "n"
    )  # a placeholder is in no index but that of keys
    return f"MATCH (n:{label}) WHERE n.{index} >= $low AND n.{index} < $high RETURN count({counted})"


def _filled(label: str) -> str:
    return "text" if label == "Memory" else "doc"


def dropping(label: str) -> str:
    return (
        f"MATCH (n:{label}) WHERE n.key STARTS WITH $space WITH n LIMIT 5000 DETACH DELETE n RETURN count(*)"
    )
