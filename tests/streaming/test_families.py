"""A worker keeps the facts that it has read, and must never fold from a stale copy of them."""

from itertools import count

import pytest

from hebbflow.stores.graph.sqlite import SqliteGraph
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import Scan
from tests.sleep.scripted import stand_in_for_the_static_reader
from tests.streaming.twin import USERS

USER = USERS[0]


@pytest.fixture
def world(twin, monkeypatch):
    stand_in_for_the_static_reader(monkeypatch)
    return twin()


def tell(world, worker, text, **fields):
    world.produce("turns", {"user_id": USER, "text": text, **fields})
    world.drain(worker)


def holding(world):
    return [fact.text for fact in world.replica().profile(USER).facts]


def test_a_users_facts_are_read_once_however_many_batches_add_to_them(world, monkeypatch):
    worker, read, scans = world.worker(), SqliteGraph.read, []

    def counted(graph, space, queries):
        scans.extend(query for query in queries if isinstance(query, Scan) and query.index == "family")
        return read(graph, space, queries)

    monkeypatch.setattr(SqliteGraph, "read", counted)
    for town in ("Oslo", "Lima", "Pune"):
        tell(world, worker, f"I moved to {town}.")
    assert len(scans) == 1
    assert holding(world) == ["I moved to Pune."]


def test_what_another_worker_has_folded_meanwhile_is_seen(world):
    one, other = world.worker(), world.worker()
    for worker, town in ((one, "Oslo"), (other, "Lima"), (one, "Pune")):
        tell(world, worker, f"I moved to {town}.")
    assert holding(world) == ["I moved to Pune."]


@pytest.mark.parametrize("chunks", range(1, 14, 2))
def test_an_erasure_that_another_worker_left_half_done_brings_no_fact_back(world, monkeypatch, chunks):
    one, other, commit, done = world.worker(), world.worker(), SqliteGraph.commit, count()
    for town in ("Oslo", "Lima", "Pune"):
        tell(world, one, f"I moved to {town}.")

    def until_it_dies(*arguments):
        if next(done) >= chunks:
            raise Unavailable("it died")
        commit(*arguments)

    world.replica().erase(USER)
    with monkeypatch.context() as patch:
        patch.setattr("hebbflow.projection.projector.ERASURE_CHUNK", 2)
        patch.setattr(SqliteGraph, "commit", until_it_dies)
        other.projection.step()
    world.drain(one)
    tell(world, one, "I moved to Rome.")
    assert {memory.text for memory in world.replica().memories(USER)} == {"I moved to Rome."}
