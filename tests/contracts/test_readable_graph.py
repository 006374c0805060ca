"""What an operator finds in a real Neo4j: the manual's queries, and relationships that need no mending."""

import re
import secrets
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from neo4j import GraphDatabase

from hebbflow import Memory
from hebbflow.settings import Neo4jSettings
from hebbflow.stores.graph import Graph, space_of
from hebbflow.stores.graph.neo4j import Neo4jGraph
from hebbflow.stores.vectors import Unindexed

QUERIES = re.findall(r"```cypher\n(.*?)```", (Path(__file__).parents[2] / "docs/graph.md").read_text(), re.S)
SAID = (
    "I live in Porto.",
    "What did Bruno say about the film?",
    "I moved to Lisbon.",
    "We owe Bruno a dinner.",
)


class Mirror:
    """A folder's journal, also folded into Neo4j."""

    def __init__(self, memory, store, session):
        self.memory, self.session, self.user, self.deployment = (
            memory,
            session,
            secrets.token_hex(4),
            secrets.token_hex(4),
        )
        live = memory._backend.runtime.generations.reading(0)
        self._projector = replace(
            live, graph=Graph(store, space_of(self.deployment, 1, 0)), vectors=Unindexed()
        )

    def say(self, number, **fields):
        when = f"2025-03-0{number + 1}T10:00:00Z"
        self.memory.add(self.user, SAID[number], **{"turn_id": f"t{number}", "timestamp": when} | fields)
        self.fold()

    def fold(self):
        self._projector.catch_up(self._projector.journal.log.end(0))

    def ask(self, query):
        self.fold()
        return self.session.run(query, user=self.user, deployment=self.deployment).values()

    def structure(self):
        ends = "coalesce(a.text, a.name), type(r), coalesce(b.text, b.name)"
        return sorted(
            self.ask(f"MATCH (a:Memory {{user_id: $user, deployment: $deployment}})-[r]->(b) RETURN {ends}")
        )


@pytest.fixture
def mirror(neo4j, tmp_path):
    with (
        closing(Neo4jGraph(neo4j.url, Neo4jSettings())) as store,
        GraphDatabase.driver(neo4j.url) as driver,
        driver.session() as session,
        Memory(tmp_path, reader={"model": "multilingual"}) as memory,
    ):
        yield lambda: Mirror(memory, store, session)


def test_the_manuals_five_queries_answer(mirror):
    graph = mirror()
    for number in range(4):
        graph.say(number)
    graph.memory.feedback(graph.user, ["t1", "t3"])
    known, changed, conversation, mentioned, linked = map(graph.ask, QUERIES)
    assert [row[:2] for row in known if row[0] == "home"] == [["home", SAID[2]]]
    assert [row[:2] for row in changed] == [[SAID[0], SAID[2]]]
    assert changed[0][2].iso_format().startswith("2025-03-03")
    assert [row[-1] for row in conversation] == list(SAID)
    assert mentioned[0] == ["bruno", 2]
    assert [sorted(row[:2]) for row in linked] == [sorted([SAID[1], SAID[3]])]
    assert (
        graph.ask("MATCH (m:Memory {user_id: $user}) WHERE m.doc IS NOT NULL OR m.owner IS NULL RETURN m")
        == []
    )


def test_relationships_depend_on_the_memories_present_and_not_on_their_history(mirror):
    plain = mirror()
    for number in (0, 1, 3):
        plain.say(number)
    assert {kind for _, kind, _ in plain.structure()} == {"NEXT", "MENTIONS", "DERIVED_FROM"}
    for seed in range(3):
        graph = mirror()
        graph.say(1, conversation_id="elsewhere")
        for number in Random(seed).sample(range(4), 4):
            graph.say(number, revision=1, conversation_id="default")
        assert [SAID[2], "SUPERSEDES", SAID[0]] in graph.structure()
        graph.memory.forget(graph.user, "t2")
        assert graph.structure() == plain.structure()
        assert graph.ask(
            "MATCH (e:Entity {user_id: $user, deployment: $deployment}) RETURN e.name ORDER BY e.name"
        ) == [
            ["bruno"],
            ["porto"],
        ]
    graph.memory.erase(graph.user)
    assert graph.ask("MATCH (n {user_id: $user, deployment: $deployment}) RETURN n") == []
