"""A worker's stages, stepped by hand on the in-memory broker."""

import pytest

from hebbflow import clock
from hebbflow.runners.workers import spare
from hebbflow.stores.graph.sqlite import SqliteGraph
from hebbflow_schemas.errors import Unavailable
from tests.proof.story import turn_ids
from tests.streaming.twin import USERS


def turns(user, count):
    return [{"user_id": user, "turn_id": f"t{n}", "text": f"Note {n}."} for n in range(count)]


def committed(world, topic):
    place = (getattr(world.topics, topic).name, 0)
    return world.broker.committed(world.topics.live_group, [place])[place]


def test_what_is_delivered_is_journalled_without_being_read_again(twin, monkeypatch):
    world = twin()
    live, delivered = world.worker().inputs["turns"], world.produce("turns", *turns("ana", 3))
    monkeypatch.setattr(world.broker, "read", lambda *_: pytest.fail("it was read again"))
    assert not live.take(delivered)
    assert committed(world, "turns") == 3


@pytest.mark.parametrize("offsets", [[], [2, 3], [0, 1, 3], [0, 0, 1, 2, 3]])
def test_a_delivery_with_holes_or_repeats_loses_and_doubles_nothing(twin, offsets):
    world = twin()
    worker, sent = world.worker(), world.produce("turns", *turns("ana", 4))
    worker.inputs["turns"].take([sent[offset] for offset in offsets])
    assert sum(world.broker.ends(world.broker.places(world.topics.journal.name)).values()) == 4
    world.drain(worker)
    assert turn_ids(world.replica()) == ["t0", "t1", "t2", "t3"]


def test_an_offset_is_committed_only_once_the_journal_has_its_record(twin, monkeypatch):
    def refuse(records):
        raise Unavailable("the journal is away")

    world = twin()
    worker, delivered = world.worker(), world.produce("turns", *turns("ana", 2))
    with monkeypatch.context() as outage, pytest.raises(Unavailable):
        outage.setattr(world.broker, "send", refuse)
        worker.inputs["turns"].take(delivered)
    assert committed(world, "turns") == 0
    world.drain(worker)
    assert (committed(world, "turns"), turn_ids(world.replica())) == (2, ["t0", "t1"])


def test_an_erasure_that_is_taken_again_does_not_reach_a_turn_sent_after_it(twin, monkeypatch):
    def refuse(records):
        raise Unavailable("the journal is away")

    world = twin()
    worker, start = world.worker(), clock.now()
    sent = [("commands", {"user_id": "ana", "command": "erase"}), ("turns", turns("ana", 1)[0])]
    for number, (topic, event) in enumerate([*sent, ("commands", {"user_id": "ben", "command": "erase"})]):
        with monkeypatch.context() as stopped:
            stopped.setattr(clock, "now", lambda at=start + number * 10_000: at)
            world.produce(topic, event)
    with monkeypatch.context() as outage, pytest.raises(Unavailable):
        outage.setattr(world.broker, "send", refuse)
        worker.inputs["commands"].take([])
    world.drain(worker)
    assert turn_ids(world.replica()) == ["t0"]


def test_a_partition_that_comes_back_is_resumed_where_the_other_worker_left_it(twin):
    world = twin()
    first, second = world.worker(), world.worker(())
    for number, (giver, taker) in enumerate([(second, first), (first, second), (second, first)]):
        world.assign(giver, ())
        world.assign(taker, (0, 1))
        world.produce("turns", turns("ana", 3)[number])
        world.drain(first, second)
    assert sum(world.broker.ends(world.broker.places(world.topics.journal.name)).values()) == 3
    assert turn_ids(world.replica()) == ["t0", "t1", "t2"]


def test_a_partition_whose_store_fails_holds_up_no_other(twin, monkeypatch):
    world, commit, tried = twin(batch=2), SqliteGraph.commit, []

    def failing(store, space, *rest):
        if space.endswith(":0:"):
            tried.append(space)
            raise Unavailable("its server is away")
        commit(store, space, *rest)

    monkeypatch.setattr(SqliteGraph, "commit", failing)
    world.produce("turns", *turns(USERS[0], 5), *turns(USERS[1], 5))
    world.drain(world.worker())
    memory = world.replica()
    assert [len(turn_ids(memory, USERS[partition])) for partition in (0, 1)] == [0, 5]
    assert len(tried) == 1


def test_a_backfill_waits_for_the_projector_but_not_for_ever(twin, monkeypatch):
    world = twin(batch=2)
    worker = world.worker()
    worker.projection.step()
    world.produce("backfill", *turns(USERS[0], 8))
    assert [worker.take_spare(), worker.take_spare()] == [True, False]
    worker.projection.step()
    assert [worker.take_spare(), worker.take_spare()] == [True, False]
    monkeypatch.setattr(spare, "LONGEST_WAIT_SECONDS", 0)
    assert worker.take_spare()


def test_the_partitions_of_a_backfill_take_turns(twin, monkeypatch):
    monkeypatch.setattr(spare, "LONGEST_WAIT_SECONDS", 0)
    world = twin(batch=2)
    worker, places = world.worker(), world.broker.places(world.topics.backfill.name)
    for partition, user in USERS.items():
        world.produce("backfill", *turns(user, 6), partition=partition)
    progress = []
    for _ in range(3):
        worker.take_spare()
        progress.append(list(world.broker.committed(world.topics.spare_group, places).values()))
    assert progress == [[2, 0], [2, 2], [4, 2]]


def test_a_flood_that_the_overflow_refuses_is_journalled_at_once(twin, monkeypatch):
    world = twin(kafka={"flood_events": 1})
    worker, send = world.worker(), world.broker.send

    def refusing(records):
        if any(record.topic == world.topics.overflow.name for record in records):
            raise Unavailable("the record is too large")
        return send(records)

    monkeypatch.setattr(world.broker, "send", refusing)
    world.produce("turns", *turns("ana", 3))
    world.drain(worker)
    assert turn_ids(world.replica()) == ["t0", "t1", "t2"]


def test_verify_is_clean_once_a_turn_that_overtook_an_erasure_has_been_forgotten(twin, monkeypatch):
    world = twin()
    worker, memory = world.worker(), world.replica()

    def reach(partition, offset):
        worker.projection.step()
        return True

    monkeypatch.setattr(memory._backend.runtime, "reach", reach)
    memory.add_turns(turns("ana", 1))
    memory.sleep("ana")
    world.produce("commands", {"user_id": "ana", "command": "erase"})
    memory.add_turns(turns("ana", 2)[1:])
    world.drain(worker)
    assert turn_ids(memory) == ["t1"]
    memory.forget("ana", "t1", wait=False)
    world.drain(worker)
    world.broker.compact()
    assert memory.verify().findings == []


def test_an_erasure_is_not_called_a_failure_because_a_rebuild_dropped_its_stores(twin, monkeypatch):
    monkeypatch.setattr("hebbflow.admin.rebuild.GRACE_SECONDS", 0)
    world = twin()
    worker, memory = world.worker(), world.replica()

    def paused_for_a_rebuild(partition, offset):
        world.drain(worker)
        world.replica().rebuild()
        return True

    monkeypatch.setattr(memory._backend.runtime, "reach", paused_for_a_rebuild)
    assert memory.forget("ana", "t0").graph is None
