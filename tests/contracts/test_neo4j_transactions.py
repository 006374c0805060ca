"""How statements reach Neo4j, and what its errors mean."""

import secrets
import traceback
from contextlib import closing, nullcontext
from types import SimpleNamespace

import pytest
from neo4j import READ_ACCESS, WRITE_ACCESS, GraphDatabase
from neo4j.exceptions import IncompleteCommit, ServiceUnavailable

from hebbflow.settings import Neo4jSettings
from hebbflow.stores.graph import cypher
from hebbflow.stores.graph.neo4j import ATTEMPTS, Neo4jGraph
from hebbflow_schemas.errors import HebbflowError, Misconfigured, Unavailable
from hebbflow_schemas.queries import Get
from hebbflow_schemas.rows import Mind


class ClusterStandIn:
    """A stand-in for the driver of a cluster. Each answer of the leader has the bookmark `latest`."""

    def __init__(self):
        self.latest, self.faults, self.calls = "first", {}, []

    def session(self, *, default_access_mode, bookmark_manager, **_):
        def run(query, _parameters):
            statement, awaited = str(query), set(bookmark_manager.get_bookmarks())
            self.calls.append((statement, default_access_mode, awaited))
            if faults := self.faults.get(statement):
                raise faults.pop()
            if default_access_mode == WRITE_ACCESS:
                bookmark_manager.update_bookmarks(awaited, [self.latest])
            return {cypher.READ_FORMAT: [[None]], cypher.COMMIT: [[1]]}.get(statement, [])

        session = SimpleNamespace(run=run, begin_transaction=lambda **_: nullcontext(session))
        return nullcontext(session)


@pytest.fixture
def cluster(monkeypatch):
    stand_in = ClusterStandIn()
    monkeypatch.setattr(GraphDatabase, "driver", lambda *_, **__: stand_in)
    return stand_in


@pytest.fixture
def store(cluster):
    return Neo4jGraph("neo4j://stand-in", Neo4jSettings(timeout_seconds=600))


def test_a_read_goes_to_a_follower_that_has_the_last_commit_made_or_seen(cluster, store):
    steps = {"mine": lambda: store.commit("s", [], 0, 1), "another's": lambda: store.watermark("s")}
    for cluster.latest, step in steps.items():
        step()
        store.read("s", [Get(Mind, "k")])
        assert cluster.calls[-1][1:] == (READ_ACCESS, {cluster.latest})


def test_a_server_that_comes_back_from_a_backup_is_not_asked_for_commits_that_it_lost(cluster, store):
    store.commit("s", [], 0, 1)
    cluster.latest, cluster.calls = "restored", []
    cluster.faults[cypher.WATERMARK] = [ServiceUnavailable("restarting")]
    store.watermark("s")
    assert not any("first" in awaited for *_, awaited in cluster.calls[1:])


@pytest.mark.parametrize(("fault", "attempts"), [(ServiceUnavailable, ATTEMPTS), (IncompleteCommit, 1)])
def test_retries_are_bounded_and_a_commit_in_doubt_is_not_repeated(cluster, store, fault, attempts):
    cluster.faults[cypher.COMMIT] = [fault("lost")] * 10
    with pytest.raises(Unavailable):
        store.commit("s", [], 0, 1)
    assert len(cluster.faults[cypher.COMMIT]) == 10 - attempts


def test_a_refused_statement_is_no_outage_and_shows_its_code_but_no_row(neo4j):
    twice, text = "CREATE (:Memory {key: $key}), (:Memory {key: $key})", "My PIN is 4821."
    with closing(Neo4jGraph(neo4j.url, Neo4jSettings())) as store:
        for run, statement, code in [
            (store._write, twice, "ConstraintValidationFailed"),
            (store._read, "NONSENSE", "SyntaxError"),
            (store._read, "CREATE (:Memory {key: $key})", "AccessMode"),
        ]:
            with pytest.raises(HebbflowError, match=code) as caught:
                run(statement, {"key": text})
            assert type(caught.value) is HebbflowError
            assert text not in "".join(traceback.format_exception(caught.value))


def test_a_routing_url_reads_its_own_commits(neo4j):
    space = secrets.token_hex(4)
    with closing(Neo4jGraph(neo4j.url.replace("bolt:", "neo4j:"), Neo4jSettings())) as store:
        store.commit(space, [], 0, 7)
        assert store._read(cypher.WATERMARK, {"space": space})[0][0] == 7


def test_a_database_that_does_not_exist_is_misconfigured(neo4j):
    with (
        closing(Neo4jGraph(neo4j.url, Neo4jSettings(database="absent"))) as store,
        pytest.raises(Misconfigured, match="DatabaseNotFound"),
    ):
        store.watermark("s")


def test_a_commit_that_waits_for_a_lock_ends_as_an_outage(neo4j):
    space = secrets.token_hex(4)
    with (
        closing(Neo4jGraph(neo4j.url, Neo4jSettings(write_seconds=1))) as store,
        GraphDatabase.driver(neo4j.url) as driver,
        driver.session() as session,
    ):
        store.prepare()
        with session.begin_transaction() as holder:
            holder.run(cypher.SEAL, space=space).consume()
            with pytest.raises(Unavailable, match=r"Neo\.ClientError\.Transaction"):
                store.commit(space, [], 0, 1)
        assert store.watermark(space).offset == 0
