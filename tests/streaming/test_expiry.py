"""Input that the broker deleted before a worker read it is counted once, and logged."""

import secrets
from contextlib import closing

import pytest

from hebbflow.journal.broker import Outbound
from hebbflow.journal.broker.kafka import KafkaBroker
from hebbflow.settings import Settings
from hebbflow.telemetry import metrics
from tests.proof.story import turn_ids
from tests.streaming.admin import delete_records


def turns(*numbers):
    return [{"user_id": "ana", "turn_id": f"t{n}", "text": f"Note {n}."} for n in numbers]


def counted(topic):
    return metrics.REGISTRY.get_sample_value("hebbflow_expired_inputs_total", {"topic": topic}) or 0


def warnings(caplog):
    return [(each.first_offset, each.count) for each in caplog.records if "expired unread" in each.message]


@pytest.mark.parametrize("topic", ["turns", "backfill"])
@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("oldest", [3, 5])
def test_offsets_that_expired_unread_are_counted_once(twin, caplog, topic, restarted, oldest):
    world = twin()
    worker, name = world.worker(), getattr(world.topics, topic).name
    before = counted(name)
    world.produce(topic, *turns(0))
    world.drain(worker)
    world.produce(topic, *turns(1, 2, 3, 4))
    world.broker.expire((name, 0), oldest)
    world.drain(world.worker() if restarted else worker)
    world.drain(world.worker())
    assert (counted(name) - before, warnings(caplog)) == (oldest - 1, [(1, oldest - 1)])
    assert turn_ids(world.replica()) == [f"t{n}" for n in (0, *range(oldest, 5))]


def test_what_expired_before_the_first_worker_or_after_it_was_read_is_no_loss(twin, caplog):
    world = twin()
    place = (world.topics.turns.name, 0)
    world.produce("turns", *turns(0, 1, 2))
    for oldest in (1, 3):
        world.broker.expire(place, oldest)
        world.drain(world.worker())
    assert warnings(caplog) == []


@pytest.mark.servers
def test_kafka_names_the_offsets_that_expired_for_a_group(kafka):
    settings = Settings(
        prefix="test" + secrets.token_hex(4), kafka={"servers": kafka.address, "partitions": 1}
    )
    with closing(KafkaBroker(settings)) as broker:
        place, group = (broker.topics.turns.name, 0), broker.topics.live_group
        broker.send([Outbound(*place, None, b"{}")] * 5)
        broker.commit(group, {place: 1})
        assert broker.expired(group, [place]) == {}
        delete_records(kafka.address, place, 3)
        assert broker.expired(group, [place]) == {place: range(1, 3)}
        assert broker.expired(broker.topics.spare_group, [place]) == {}
