"""What intake sets aside, what it tries again, and what it takes for the same event."""

import json
from base64 import b64decode

import pytest

from hebbflow import Memory, Misconfigured
from hebbflow.ingest.resending import TurnBatch
from hebbflow.runners.workers import stage
from hebbflow.telemetry import metrics
from hebbflow_schemas.errors import Unavailable
from tests.proof.story import turn_ids
from tests.stand_ins.openai import OpenAIStandIn
from tests.streaming.test_stages import committed, turns

BAD = {"user_id": "ana", "turn_id": "bad", "text": "Jabberwock."}


def embeddings(body):
    if any("Jabberwock" in text for text in body["input"]):
        return 400
    return {"data": [{"index": n, "embedding": [1, len(text), 0, 0]} for n, text in enumerate(body["input"])]}


@pytest.fixture
def endpoint():
    with OpenAIStandIn(embeddings) as endpoint:
        endpoint.settings = {"embedder": "openai", "openai": {"url": endpoint.url, "attempts": 1}}
        yield endpoint


def letters(world):
    return list(world.replica().dead_letters())


def halted(world):
    labels = {"stage": "intake", "partition": f"{world.topics.turns.name}/0", "reason": "fault"}
    return metrics.REGISTRY.get_sample_value("hebbflow_halted", labels)


@pytest.mark.parametrize("topic", ["turns", "backfill"])
def test_a_400_from_the_embedder_sets_aside_only_the_record_that_caused_it(twin, endpoint, topic):
    world, good = twin(**endpoint.settings), turns("ana", 4)
    world.produce(topic, *good[:3], BAD, good[3])
    world.drain(world.worker())
    assert turn_ids(world.replica()) == ["t0", "t1", "t2", "t3"]
    (letter,) = letters(world)
    assert letter.offset == 3 and "400" in letter.reason
    refused = [len(body["input"]) for body in endpoint.requests if BAD["text"] in body["input"]]
    assert (refused[0], refused[-1]) == (5, 1)


def test_a_400_from_the_embedder_rejects_only_that_turn_of_a_call(endpoint, folder):
    with Memory(folder, **endpoint.settings) as memory:
        report = memory.add_turns([BAD, *turns("ana", 2)])
        assert [(each.index, each.turn_id) for each in report.rejected] == [(0, "bad")]
        assert turn_ids(memory) == ["t0", "t1"]
        endpoint.script = lambda _: 400
        with pytest.raises(Misconfigured, match=r"openai\.model"):
            memory.add("ana", "Good words.")


@pytest.mark.parametrize("status", [400, 401, 503])
def test_an_embedder_that_refuses_everything_costs_no_record(twin, endpoint, monkeypatch, status):
    monkeypatch.setattr(stage, "REST_SECONDS", 0)
    world = twin(**endpoint.settings)
    worker, delivered = world.worker(), world.produce("turns", *turns("ana", 2))
    endpoint.script = lambda _: status
    if status == 503:
        with pytest.raises(Unavailable):
            worker.inputs["turns"].take(delivered)
    else:
        worker.inputs["turns"].take(delivered)
        assert halted(world) == 1
    assert committed(world, "turns") == 0
    endpoint.script = embeddings
    world.drain(worker)
    assert (turn_ids(world.replica()), letters(world), halted(world)) == (["t0", "t1"], [], None)


def test_a_bug_halts_only_its_partition_and_is_logged_without_the_text(twin, monkeypatch, caplog):
    world, records = twin(), TurnBatch.records
    worker = world.worker()

    def faulty(batch, turn, arrival):
        if turn.turn_id == "bad":
            raise KeyError(turn.text)
        return records(batch, turn, arrival)

    monkeypatch.setattr(stage, "REST_SECONDS", 0)
    delivered = world.produce("turns", BAD) + world.produce("turns", *turns("ben", 1), partition=1)
    with monkeypatch.context() as bug:
        bug.setattr(TurnBatch, "records", faulty)
        worker.inputs["turns"].take(delivered)
    logs = str([vars(line) for line in caplog.records])
    assert "in faulty" in logs and BAD["text"] not in logs
    while worker.projection.step():
        pass
    assert (turn_ids(world.replica(), "ben"), committed(world, "turns"), halted(world)) == (["t0"], 0, 1)
    world.drain(worker)
    assert (turn_ids(world.replica()), letters(world), halted(world)) == (["bad"], [], None)


def test_a_turn_whose_id_is_taken_becomes_a_dead_letter_and_a_redelivery_does_not(twin):
    world, (first,) = twin(), turns("ana", 1)
    world.produce("turns", first, first, first | {"text": "Other words.", "conversation_id": "c"})
    world.drain(world.worker())
    (record,) = world.broker.read((world.topics.dead_letters.name, 0), 0, 9, 9)
    letter = json.loads(record.value)
    turn = json.loads(b64decode(letter["value_base64"]))
    assert "turn_id" in letter["reason"] and len(letters(world)) == 1
    assert (turn["text"], turn["conversation_id"]) == ("Other words.", "c")
    world.produce("turns", turn | {"turn_id": "its own"})
    world.drain(world.worker())
    assert turn_ids(world.replica()) == ["its own", "t0"]


def test_a_record_with_no_id_and_no_time_is_the_same_turn_only_when_it_is_redelivered(twin):
    world, turn = twin(), {"user_id": "ana", "text": "Yes."}
    worker, delivered = world.worker(), world.produce("turns", turn, turn)
    worker.inputs["turns"]._intake.journal(delivered)  # as by a worker that died before its commit
    world.drain(worker)
    assert len(turn_ids(world.replica())) == 2


def test_two_mappings_make_two_turns_of_one_record_with_no_id(twin):
    fields = [{"user_id": "who", "text": name} for name in ("question", "answer")]
    world = twin(mappings=[{"topic": "hebbflow.turns", "fields": each} for each in fields])
    world.produce("turns", {"who": "ana", "question": "Ready?", "answer": "Yes."})
    world.drain(world.worker())
    assert (len(turn_ids(world.replica())), letters(world)) == (2, [])


def test_an_edit_on_a_topic_keeps_the_fields_of_a_turn_that_is_not_folded_yet(twin):
    world, (turn,) = twin(), turns("ana", 1)
    live = (worker := world.worker()).inputs["turns"]
    live.take(world.produce("turns", turn | {"conversation_id": "c"}))
    with pytest.raises(Unavailable):
        live.take(world.produce("turns", turn | {"revision": 1, "text": "Edited."}))
    while worker.projection.step():
        pass
    world.drain(worker)
    (stored,) = (each for each in world.replica().memories("ana") if each.turn_id)
    assert (stored.text, stored.conversation_id) == ("Edited.", "c")


def test_a_cloud_events_id_is_unique_only_within_its_source(twin):
    world, data = twin(), {"user_id": "ana", "used": ["t0", "t1"]}
    event = {"specversion": "1.0", "type": "recall", "id": "1", "data": data}
    worker, memory, digests = world.worker(), world.replica(), []
    world.produce("turns", *turns("ana", 2))
    for source in ("web", "web", "phone"):
        world.produce("recalls", event | {"source": source})
        world.drain(worker)
        digests.append(memory.digest("ana"))
    assert digests[0] == digests[1] != digests[2]
