"""Records that other producers really send."""

import asyncio
import json
from functools import partial
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaProducer

from hebbflow.ingest.decoding import Decoder, resent
from hebbflow.ingest.origins import HEADER, Origin, origin_header
from hebbflow.ingest.resending import TurnBatch
from hebbflow.journal.broker import Inbound
from hebbflow.journal.broker.topics import Topics
from hebbflow.journal.signing import Keyring
from hebbflow.settings import Settings
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import DeadLetter
from tests.serving import eventually
from tests.streaming.test_pipeline import kcat

NOW = 1_750_000_000_000
KEYRING = Keyring(["a key of some length"])


def decoder_of(settings, topics):
    """The runtime is a stand-in."""
    runtime = SimpleNamespace(
        settings=settings, journal=SimpleNamespace(keyring=KEYRING), catalog=SimpleNamespace(keyed=str)
    )
    decoder = Decoder(runtime, topics)
    decoder.records = partial(decoder.records, turns=TurnBatch(runtime))
    return decoder


def turn(turn_id):
    return json.dumps({"user_id": "ana", "turn_id": turn_id, "text": "Hello there."}).encode()


async def abort_one_and_commit_another(address, topic):
    producer = AIOKafkaProducer(bootstrap_servers=address, transactional_id=topic)
    await producer.start()
    for turn_id, end in (("aborted", producer.abort_transaction), ("committed", producer.commit_transaction)):
        await producer.begin_transaction()
        await producer.send_and_wait(topic, turn(turn_id), partition=0)
        await end()
    await producer.stop()


def test_an_aborted_transaction_is_not_remembered_and_a_broken_header_stalls_nothing(deployment, kafka):
    deployment.start()
    topic = f"{deployment.prefix}.turns"
    asyncio.run(abort_one_and_commit_another(kafka.address, topic))
    eventually(lambda: "committed" in deployment.turn_ids("ana"))
    kcat(kafka, topic, turn("latin-1") + b"\n" + turn("after"), "-p", "0", "-H", b"caf\xe9=1")
    eventually(lambda: "after" in deployment.turn_ids("ana"))
    assert deployment.turn_ids("ana") == {"committed", "latin-1", "after"}


def test_a_letter_sent_twice_is_one_event_and_never_goes_to_a_platforms_topic():
    topics = Topics(settings := Settings())
    decoder, impact = (
        decoder_of(settings, topics),
        b'{"command": "impact", "user_id": "ana", "trust": 1}',
    )
    first = Inbound(topics.commands.name, 2, 7, NOW, None, impact, ())
    letter = DeadLetter.model_validate_json(decoder.dead_letter(first, "a cause since mended").value)
    again = resent(letter, topics, KEYRING)
    copies = [
        Inbound(again.topic, 0, offset, NOW + 5000, None, again.value, again.headers) for offset in (1, 2)
    ]
    assert again.topic == topics.turns.name
    assert len({decoder.records(each)[0].event_id for each in (first, *copies)}) == 1


def test_a_producer_of_turns_cannot_pass_a_record_off_as_a_command():
    topics = Topics(settings := Settings())
    decoder, erase = decoder_of(settings, topics), b'{"command": "erase", "user_id": "ana"}'
    origin = Origin(topics.commands.name, 0, 0, NOW)
    for header in (
        (HEADER, json.dumps(origin).encode()),
        (HEADER, None),
        origin_header(origin, None, erase, Keyring(["another key altogether"])),
        origin_header(origin, None, b"another value", KEYRING),
        origin_header(origin, b"another key", erase, KEYRING),
    ):
        with pytest.raises(InvalidInput):
            decoder.records(Inbound(topics.turns.name, 0, 0, NOW, None, erase, [header]))


def test_turns_that_reach_the_broker_in_one_millisecond_keep_their_order():
    topics = Topics(settings := Settings())
    decoder = decoder_of(settings, topics)
    times = [
        decoder.records(Inbound(topics.turns.name, 0, n, NOW, None, turn("t"), ()))[0].at for n in range(1500)
    ]
    assert times == sorted(set(times))
