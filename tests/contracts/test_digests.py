"""A digest depends on the journal's records, and not on the store, on batch cuts or on redeliveries."""

import secrets
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from hebbflow.journal import Journal
from hebbflow.journal.sqlite import SqliteLog
from hebbflow.recall.listing import rows_of
from hebbflow.settings import Neo4jSettings
from hebbflow.stores.graph import Graph, space_of
from hebbflow.stores.graph.neo4j import Neo4jGraph
from hebbflow.stores.graph.sqlite import SqliteGraph
from hebbflow.stores.vectors import Unindexed
from hebbflow_agents.fold.digest import digest
from tests.proof.simulation import simulated


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A projector, all that its journal was ever sent (purged records too), and its digest."""
    sent, append = [], SqliteLog.append
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SqliteLog, "append", lambda log, records: sent.extend(records) or append(log, records))
        with simulated(3, tmp_path_factory.mktemp("history") / "data", fault_rate=0) as world:
            world.play(70)
            world.memory.digest("ana")
            live = world.memory._backend.runtime.generations.reading(0)
            reached = digest(rows_of(live.graph, ""))
    assert reached != digest([])
    return live, [record for record in sent if record.partition == 0], reached


def digest_of(records, live, store, cuts):
    """Each stretch is folded before the next is appended, but a tombstone in it is compacted at once."""
    with closing(SqliteLog(None)) as log:
        graph = Graph(store, space_of(secrets.token_hex(4), 1, 0))
        projector = replace(
            live, journal=Journal(log, live.journal.keyring), graph=graph, vectors=Unindexed()
        )
        projector.batch, cuts = 500, sorted({0, *cuts, len(records)})
        for start, end in pairwise(cuts):
            log.append(records[start:end])
            projector.catch_up(log.end(0))
        return digest(rows_of(graph, ""))


@seed(1)
@settings(max_examples=20, deadline=None, database=None)
@given(random=st.randoms(use_true_random=True))
def test_duplicates_and_batch_cuts_never_change_a_digest(history, random):
    live, records, reached = history
    delivered = []
    for record in records:
        delivered.append(record)
        if random.random() < 0.3 and (earlier := random.choice(delivered)).value:
            delivered.append(live.journal.sealed(0, live.journal.keyring.open(earlier.key, earlier.value)[0]))
    cuts = random.sample(range(len(delivered)), random.choice((0, 3, 30, len(delivered))))
    with closing(SqliteGraph(None)) as store:
        assert digest_of(delivered, live, store, cuts) == reached


def test_the_same_journal_gives_the_same_digest_on_sqlite_and_on_neo4j(history, neo4j):
    live, records, reached = history
    with closing(Neo4jGraph(neo4j.url, Neo4jSettings())) as store:
        assert digest_of(records, live, store, range(0, len(records), 20)) == reached
