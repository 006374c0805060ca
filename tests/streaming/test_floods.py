"""One user who sends far more than anyone could say."""

import json
from itertools import count

import pytest

from hebbflow.ingest.floods import Floods
from hebbflow.journal.broker import Inbound, Outbound
from hebbflow.journal.broker.topics import Topics
from hebbflow.settings import Settings
from hebbflow_schemas.names import owner_of
from hebbflow_schemas.records import Said
from tests.serving import eventually
from tests.streaming.test_awkward_input import NOW, decoder_of

TOPICS = Topics(Settings())
TURN = {"user_id": "ana", "text": "I am allergic to nuts."}


def inbound(topic, fields, offset=0, millis=NOW):
    return Inbound(topic.name, 0, offset, millis, None, json.dumps(fields).encode(), ())


@pytest.fixture
def decoder():
    return decoder_of(Settings(), TOPICS)


def test_only_one_users_excess_within_a_second_is_a_flood_and_an_erasure_never_is(decoder):
    floods, names = Floods(2), count()

    def is_excess(*event, name=None, **when):
        return floods.is_excess(
            next(names) if name is None else name, decoder.records(inbound(*event, **when))
        )

    assert [is_excess(TOPICS.turns, TURN) for _ in range(3)] == [False, False, True]
    assert is_excess(TOPICS.recalls, {"user_id": "ana", "shown": ["a"]})
    assert not is_excess(TOPICS.turns, TURN | {"user_id": "ben"})
    assert not is_excess(TOPICS.commands, {"command": "erase", "user_id": "ana"})
    assert not is_excess(TOPICS.turns, TURN | {"replaces": "earlier"})
    assert not is_excess(TOPICS.turns, TURN, name=1)  # tried again
    assert not is_excess(TOPICS.turns, TURN, millis=NOW + 1000)


@pytest.mark.parametrize(
    ("topic", "fields"), [(TOPICS.turns, TURN), (TOPICS.recalls, {"user_id": "ana", "shown": ["a"]})]
)
def test_an_event_that_was_set_aside_decodes_as_it_would_have(decoder, topic, fields):
    events = [inbound(topic, fields, offset) for offset in range(3)]
    records = [decoder.records(event) for event in events]
    aside = decoder.set_aside(events[1], records[1][0].received_at, (TOPICS.overflow.name, 3))
    later = Inbound(aside.topic, 3, 40, NOW + 60_000, aside.key, aside.value, aside.headers)
    assert decoder.records(later) == records[1]


def test_a_flood_goes_behind_the_other_users_of_its_partition_and_none_of_it_is_lost(deployment):
    deployment.start(
        workers=0,
        HEBBFLOW_KAFKA__PARTITIONS="1",
        HEBBFLOW_KAFKA__FLOOD_EVENTS="5",
        HEBBFLOW_SCHEDULE__IDLE_SECONDS="1",
    )
    flood = [{"user_id": "flood", "turn_id": f"n{n}", "text": f"Note {n}."} for n in range(400)]
    turns = [*flood, {"user_id": "ana", "turn_id": "t", "text": "I live in Porto."}]
    topic = deployment.broker.topics.turns.name
    deployment.broker.send([Outbound(topic, 0, None, json.dumps(turn).encode()) for turn in turns])
    deployment.add_worker()

    eventually(lambda: len(deployment.turn_ids("flood")) == len(flood))
    eventually(lambda: deployment.memory.profile("ana").facts)
    assert deployment.memory.recall("ana", "Where do I live?").hits[0].turn_id == "t"
    said = [e.record for e in deployment.journal() if e.record and isinstance(e.record.body, Said)]
    assert len(said) == len(turns)
    assert [record.owner for record in said].index(owner_of("default", "ana")) <= 10  # two seconds' worth
    in_time = sorted(said, key=lambda record: record.at)
    assert [record.body.id for record in in_time] == [turn["turn_id"] for turn in turns]
