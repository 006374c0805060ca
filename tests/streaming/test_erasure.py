"""Erasure and rebuild on a topic that Kafka has really compacted."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.serving import eventually
from tests.streaming.admin import cypher

AT = "2025-06-01T00:00:00Z"
USERS = ("ana", "bo", "club")


def turn(user, number, text, **fields):
    return {
        "user_id": user,
        "turn_id": f"t{number}",
        "text": text,
        "timestamp": f"2025-03-01T10:{number:02d}:00Z",
    } | fields


def state(memory):
    answers = [memory.recall(user, "Where is the garden key?", at=AT, learn=False) for user in USERS]
    return [memory.digest(user) for user in USERS], [answer.context for answer in answers]


@pytest.mark.slow
def test_erased_text_leaves_the_topic_and_no_rebuild_brings_it_back(deployment, neo4j, qdrant_url):
    deployment.start(HEBBFLOW_KAFKA__COMPACTION_LAG_HOURS=str(2 / 3600), HEBBFLOW_WAIT_SECONDS="120")
    memory = deployment.memory
    memory.add_turns([turn("ana", n, f"The garden key is under pot {n}.") for n in range(5)])
    memory.add_turns([turn("ana", 9, "I live in Zzyzx."), turn("bo", 0, "Quuxley is my hamster.")])
    memory.add_turns(
        [turn("club", 0, "Quuxley has the key.", author_id="bo"), turn("club", 1, "The garden opens.")]
    )
    memory.feedback("ana", ["t1", "t3", "t9"], at=AT)
    memory.sleep("ana", at=AT)

    receipts = [memory.forget("ana", "t9"), memory.erase("bo")]
    assert all(receipt.graph and receipt.vectors and receipt.journal for receipt in receipts)
    assert (deployment.turn_ids("bo"), deployment.turn_ids("club")) == (set(), {"t1"})

    eventually(
        lambda: not any(word in deployment.journal_bytes() for word in (b"Zzyzx", b"Quuxley")), pause=1
    )
    assert b"garden key" in deployment.journal_bytes()
    before = state(memory)
    assert memory.verify().ok

    # With both stores wiped, a rebuild has the compacted journal and nothing else.
    cypher(neo4j.url, "MATCH (n) WHERE n.key STARTS WITH $prefix DETACH DELETE n", prefix=deployment.prefix)
    httpx.delete(f"{qdrant_url}/collections/{deployment.prefix}-1").raise_for_status()
    assert memory.rebuild().generation == 2
    assert state(memory) == before
    assert memory.add_turns([turn("bo", 0, "Quuxley is my hamster.")]).rejected


def test_no_turn_is_missing_at_the_switch_of_a_rebuild(deployment):
    deployment.start(HEBBFLOW_WAIT_SECONDS="120")
    memory, rebuilt, missed, written = deployment.memory, threading.Event(), [], []

    def write_and_read():
        while not rebuilt.is_set() or len(written) < 5:
            user, word = USERS[len(written) % 3], f"word{len(written)}x"
            written.append(memory.add(user, f"The password is {word}."))
            if written[-1] not in [hit.id for hit in memory.recall(user, word).hits]:
                missed.append(word)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write_and_read)
        try:
            eventually(lambda: written or writing.done())
            assert memory.rebuild().done
        finally:
            rebuilt.set()
        writing.result()
    assert missed == []
    assert set().union(*map(deployment.turn_ids, USERS)) == set(written)
    assert memory.verify().ok
