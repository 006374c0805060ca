"""Memory is a function of the journal."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from hebbflow import InvalidInput, Memory
from hebbflow.models.embedders.static import StaticEmbedder
from hebbflow.projection.in_flight import InFlight
from hebbflow.recall.retrieval import Retrieval
from hebbflow_schemas.errors import Unavailable
from tests.proof.faults import Crash
from tests.proof.oracles import bytes_in
from tests.proof.story import seen, tell, turn_ids


def test_a_rebuild_calls_no_embedder_and_leaves_one_generation(memory, folder, monkeypatch):
    tell(memory)
    before = seen(memory)
    with monkeypatch.context() as patch:
        patch.delattr(StaticEmbedder, "embed")
        report = memory.rebuild()
    assert (report.generation, report.done) == (2, True)
    assert seen(memory) == before
    assert [path.name for path in folder.glob("vectors-*")] == ["vectors-2"]


def test_no_turn_is_missing_at_any_moment_of_a_rebuild_under_writes_and_recalls(memory):
    tell(memory)
    done = threading.Event()

    def write():
        for n in count(1):
            memory.add("ben", f"Parcel {n} came.", turn_id=f"p{n}")
            assert len(turn_ids(memory, "ben")) == n
            if done.wait(0.01):
                break
        return n

    def read():
        while not done.wait(0.005):
            found = memory.recall("ana", "Who bought the kayak?")
            assert "Bartholomew" in found.context and not found.degraded

    with ThreadPoolExecutor(2) as pool:
        written, reading = pool.submit(write), pool.submit(read)
        try:
            memory.rebuild()
        finally:
            done.set()
    reading.result()
    assert len(turn_ids(memory, "ben")) == written.result()
    assert memory.verify().findings == []


def test_a_generation_is_not_dropped_from_under_a_recall(faults, memory, monkeypatch):
    tell(memory)
    reading, promoted = threading.Event(), threading.Event()
    run, outlast = Retrieval.run, InFlight.outlast
    monkeypatch.setattr(Retrieval, "run", lambda *given: (reading.set(), promoted.wait(30), run(*given))[2])
    monkeypatch.setattr(InFlight, "outlast", lambda *given: (promoted.set(), outlast(*given)))
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(memory.recall, "ana", "Who bought the kayak?")
        reading.wait(30)
        memory.rebuild()
    assert "Bartholomew" in found.result().context


def test_a_rebuild_that_is_killed_at_any_step_resumes_and_takes_writes_meanwhile(faults, folder):
    memory = Memory(folder)
    tell(memory)
    before = seen(memory)
    for steps in count():
        faults.arm(steps)
        try:
            memory.rebuild()
            break
        except Crash:
            faults.bury(memory)
        memory = Memory(folder)
        memory.add("ben", f"Parcel {steps} came.")
        assert seen(memory) == before
        unfinished = [generation.number for generation in memory._backend.runtime.catalog.generations[1:]]
        assert unfinished in ([], [memory.rebuild().generation])
    faults.disarm()
    with memory:
        assert len(turn_ids(memory, "ben")) == steps > 10
        assert memory.verify().findings == []


def test_stores_that_are_wiped_or_restored_from_copies_of_different_ages_catch_up(folder, tmp_path):
    with Memory(folder) as memory:
        tell(memory)
    shutil.copy(folder / "graph.db", tmp_path)
    with Memory(folder) as memory:
        memory.add("ana", "The harbour froze.", turn_id="t5", revision=1, conversation_id="moved")
        memory.forget("ana", conversation_id="moved")
        memory.add("ana", "I love the harbour in winter.")
    (folder / "vectors-1").rename(tmp_path / "vectors")
    with Memory(folder) as memory:
        memory.forget("ana", "t2")
        memory.add("ana", "Nobody bought the kayak.")
        before = seen(memory)

    def restore_the_graph():
        shutil.copy(tmp_path / "graph.db", folder)

    def restore_the_vectors():
        shutil.rmtree(folder / "vectors-1")
        (tmp_path / "vectors").rename(folder / "vectors-1")

    def wipe_both():
        (folder / "graph.db").unlink()
        shutil.rmtree(folder / "vectors-1" / "shard")

    for mishap in (restore_the_graph, restore_the_vectors, wipe_both):
        mishap()
        with Memory(folder) as memory:
            assert seen(memory) == before, mishap.__name__
            assert memory.verify().findings == []


def test_restored_vectors_that_are_ahead_of_the_graph_lose_what_was_forgotten_since(faults, folder):
    with Memory(folder) as memory:
        tell(memory)
    vectors = dict(faults.disk)
    with Memory(folder) as memory:
        memory.forget("ana", "t2")
    (folder / "graph.db").unlink()
    faults.disk.update(vectors)
    with Memory(folder) as memory:
        assert memory.verify().findings == []


def test_a_damaged_graph_file_says_what_to_do(faults, folder):
    Memory(folder).close()
    (folder / "graph.db").write_bytes(b"rubbish" * 1000)
    with pytest.raises(Unavailable, match=r"graph\.db.*delete it"):
        Memory(folder)


def test_a_migration_to_other_rules_gives_what_those_rules_would_have(faults, memory, tmp_path):
    rules = {"used_rate": 0.9, "cues": 0}
    tell(memory)
    before = memory.digest("ana")
    memory.export(tmp_path / "ana.jsonl")
    with pytest.raises(InvalidInput, match="used_rat"):
        memory.rebuild(hebbian={"used_rat": 0.9})
    memory.rebuild(hebbian=rules)
    with Memory(tmp_path / "other", hebbian=rules) as other:
        other.import_(tmp_path / "ana.jsonl")
        assert memory.digest("ana") == other.digest("ana") != before
    assert memory.verify().findings == []


def test_a_migration_to_another_embedder_keeps_the_digest_and_is_not_repeated(faults, folder, monkeypatch):
    class Shorter(StaticEmbedder):
        dimensions = 64

        def embed(self, texts, questions=False):
            return StaticEmbedder().embed(texts)[:, :64]

    embedders = {"static": StaticEmbedder(), "st:shorter": Shorter()}
    monkeypatch.setattr("hebbflow.runtime.models.open_embedder", lambda name, _: embedders[name])
    with Memory(folder) as memory:
        tell(memory)
        before = memory.digest("ana")
        memory.rebuild(embedder="shorter")
    with Memory(folder, embedder="shorter") as memory:
        assert memory.digest("ana") == before
        assert "meaning" in memory.recall("ana", "Who bought the kayak?").hits[0].via
        assert memory.verify().findings == []
        monkeypatch.setattr(Shorter, "embed", None)
        memory.rebuild()
        memory.forget("ana", conversation_id="default")
    assert b"\xa8embedder\xa6static\xa4data" not in bytes_in(folder)  # cues of the old embedder went too


def test_rederiving_replaces_what_sleep_made_and_nothing_else(faults, folder):
    def derived(memory):
        return {(each.kind, each.text) for each in memory.memories("ana") if each.layer == "semantic"}

    with Memory(folder, sleep={"autobiography": False}) as memory:
        tell(memory)
        with pytest.raises(InvalidInput, match="source"):  # or these turns would go too
            memory.add_turns([{"user_id": "ana", "text": "Slept well."}], source="sleep")
        pinned, before = memory.pin("ana", "Ana is vegan.", at="2025-03-12T00:00:00Z"), derived(memory)
    with Memory(folder) as memory:
        memory.rebuild(rederive=True)
        assert derived(memory) - before
        assert len(turn_ids(memory)) == 6 and pinned in list(memory.memories("ana"))
        after = seen(memory)
        memory.rebuild()
        assert seen(memory) == after
        assert memory.verify().findings == []


def test_a_span_of_a_source_is_counted_then_left_out_for_good(faults, memory, folder):
    tell(memory)
    memory.add_turns([{"user_id": "ana", "turn_id": "early", "text": "Still sound."}], source="crm")
    before, since = seen(memory), memory.forget("ben", "nothing").requested_at
    memory.add_turns([{"user_id": "ana", "turn_id": "bad", "text": "Garbled Jabberwock."}], source="crm")
    assert memory.rebuild(without_source="crm", since=since, dry_run=True).left_out == 1
    assert "bad" in turn_ids(memory)
    assert memory.rebuild(without_source="crm", since=since).left_out == 1
    assert b"jabberwock" not in bytes_in(folder)
    memory.rebuild()
    assert seen(memory) == before
    assert memory.verify().findings == []


def test_an_unfinished_migration_is_abandoned_for_another_span(faults, folder):
    memory = Memory(folder)
    memory.add_turns([{"user_id": "ana", "turn_id": "sound", "text": "Still sound."}], source="crm")
    faults.arm(1, at="commit")
    with pytest.raises(Crash):
        memory.rebuild(without_source="crm")
    faults.bury(memory)
    with Memory(folder) as memory:
        memory.rebuild(without_source="crm", until="2020-01-01T00:00:00Z")
        assert turn_ids(memory) == ["sound"]
