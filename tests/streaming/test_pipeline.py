"""From a topic to an answer, on real Kafka and Neo4j. Qdrant is the stand-in unless one is named."""

import json
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest

from hebbflow import Memory
from hebbflow_schemas.names import owner_of
from tests.servers import needs
from tests.serving import eventually
from tests.streaming.admin import cypher

LOCOMO = Path(__file__).parents[3] / "shared/sets/locomo-dev/turns.jsonl"
TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def turn(user, number, text):
    said = f"2025-03-{number + 1:02d}T10:00:00Z"
    return {"user_id": user, "turn_id": f"t{number}", "text": text, "timestamp": said}


def kcat(kafka, topic, data, *options):
    needs(None if shutil.which("kcat") else "kcat is not installed")
    subprocess.run(
        ["kcat", "-P", "-b", kafka.address, "-t", topic, *options], input=data, check=True, timeout=120
    )


def edge_weights(neo4j, prefix, user):
    query = (
        "MATCH (m:Memory)-[e:ASSOCIATED {owner: $owner}]->() WHERE m.key STARTS WITH $prefix RETURN e.weight"
    )
    return cypher(neo4j.url, query, owner=owner_of("default", user), prefix=prefix)


def test_events_from_any_producer_become_answers_edges_and_dead_letters(deployment, kafka, neo4j, memory):
    deployment.start(HEBBFLOW_LOG_LEVEL="debug")
    turns = [
        turn("ana", 0, "My cat is Miso."),
        turn("ana", 1, "The vet is on Rua Nova."),
        turn("bo", 0, "I row."),
    ]
    bad = [b"not json", b'{"text": "nobody"}', json.dumps(turns[0] | {"timestamp": "2025-02-30"}).encode()]
    lines = [json.dumps(each).encode() for each in turns]
    kcat(kafka, f"{deployment.prefix}.turns", b"\n".join([lines[0], *bad, *lines]))

    eventually(lambda: deployment.turn_ids("ana") == {"t0", "t1"} and deployment.turn_ids("bo") == {"t0"})
    assert deployment.memory.recall("ana", "What is my cat called?", learn=False).hits[0].turn_id == "t0"

    eventually(lambda: len(list(deployment.memory.dead_letters())) == 3)
    reasons = {b64decode(letter.value_base64): letter.reason for letter in deployment.memory.dead_letters()}
    assert [
        "not JSON" in reasons[bad[0]],
        '"user_id"' in reasons[bad[1]],
        '"timestamp"' in reasons[bad[2]],
    ] == [True] * 3

    used = {"user_id": "ana", "recall_id": "r1", "used": ["t0", "t1"], "timestamp": "2025-04-01T00:00:00Z"}
    deployment.produce("recalls", used, used, headers=[("traceparent", TRACE.encode())])
    eventually(lambda: deployment.workers[0].log_file.read_text().count(TRACE) == 2)
    assert edge_weights(neo4j, deployment.prefix, "ana") == [0.35]

    memory.add_turns(turns)
    memory.feedback("ana", ["t0", "t1"], recall_id="r1", at=used["timestamp"])
    assert deployment.memory.digest("ana") == memory.digest("ana")

    deployment.produce("commands", {"command": "forget", "user_id": "ana", "turn_id": "t0"})
    eventually(lambda: deployment.turn_ids("ana") == {"t1"})
    assert edge_weights(neo4j, deployment.prefix, "ana") == []
    assert deployment.memory.verify().ok
    logged = deployment.workers[0].log_file.read_text()
    assert "Miso" not in logged
    assert "Crashed" not in logged, "intake reads what Faust fails to deliver, which would hide a crash"


@pytest.mark.skipif(not LOCOMO.exists(), reason="the LoCoMo conversations are not beside this checkout")
def test_locomo_goes_from_kcat_to_an_answer(deployment, kafka):
    deployment.start()
    kcat(kafka, f"{deployment.prefix}.turns", LOCOMO.read_bytes())
    sent = [json.loads(line) for line in LOCOMO.read_text().splitlines()]
    for user in {each["user_id"] for each in sent}:
        expected = {each["turn_id"] for each in sent if each["user_id"] == user}
        eventually(lambda user=user, expected=expected: deployment.turn_ids(user) == expected, pause=1)
    with Memory(deployment.api.url) as memory:
        hits = memory.recall("conv-26", "When did Caroline go to the LGBTQ support group?").hits
    assert "D1:3" in [hit.turn_id for hit in hits[:5]]
