"""What is particular to Neo4j."""

from contextlib import closing

import pytest
from neo4j import GraphDatabase

from hebbflow.settings import Neo4jSettings
from hebbflow.stores.graph import cypher
from hebbflow.stores.graph.neo4j import Neo4jGraph
from hebbflow_schemas.errors import Misconfigured
from hebbflow_schemas.versions import FORMAT


@pytest.fixture
def session(neo4j):
    with closing(Neo4jGraph(neo4j.url, Neo4jSettings())) as store:
        store.prepare()
    with GraphDatabase.driver(neo4j.url) as driver, driver.session() as session:
        yield session


def statements():
    yield from (cypher.READ_FORMAT, cypher.WATERMARK, cypher.SEAL, cypher.reading((cypher.LINKS,)))
    yield from (cypher.COMMIT, cypher.dropping("Entity"))
    for table, label in cypher.LABELS.items():
        indexes = ("key", *table.indexes)
        scans = [cypher.Shape(label, index, back, back) for index in indexes for back in (False, True)]
        yield cypher.reading((cypher.Shape(label), *scans))
        yield from (cypher.counting(label, index) for index in indexes)
        yield cypher.dropping(label)


def operators(plan):
    yield plan["operatorType"]
    for child in plan.get("children", ()):
        yield from operators(child)


def test_no_plan_scans_a_label_or_sorts(session):
    for statement in statements():
        plan = session.run("EXPLAIN " + statement).consume().plan
        costly = [name for name in operators(plan) if any(word in name for word in ("Scan", "Sort", "Top"))]
        assert not costly, statement


def test_a_traversal_scans_no_label(session):
    plan = session.run("EXPLAIN " + cypher.reading((cypher.Shape("", hops=2),))).consume().plan
    assert not [name for name in operators(plan) if "Scan" in name]


def test_a_graph_from_a_newer_release_is_refused(neo4j, session):
    stamp = "MATCH (f:Format) SET f.version = $version"
    session.run(stamp, version=FORMAT + 1).consume()
    try:
        with (
            closing(Neo4jGraph(neo4j.url, Neo4jSettings())) as store,
            pytest.raises(Misconfigured, match="newer"),
        ):
            store.watermark("space")
    finally:
        session.run(stamp, version=FORMAT).consume()
