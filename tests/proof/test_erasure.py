"""Forgotten means gone."""

import pytest

from hebbflow import InvalidInput, Memory
from hebbflow_schemas.errors import Unavailable
from tests.proof.faults import Crash
from tests.proof.oracles import bytes_in
from tests.proof.story import LATER, seen, sql, tell, turn_ids, turns


def test_no_byte_of_a_turn_its_revisions_its_duplicates_or_its_quotations_stays(memory, folder):
    memory.add("ana", "I live in Timbuktu.", turn_id="home")
    for _ in range(2):
        memory.add("ana", "I live in Samarkand. " * 400, turn_id="home", revision=1, wait=False)
    memory.add("ana", "I love Quetzalcoatl.", turn_id="love", metadata={"pet": "Axolotl"})
    tell(memory)
    memory.pin("ana", memory_id="love")
    memory.recall("ana", "Did I mention Xylophones?")
    assert all(word in bytes_in(folder) for word in (b"samarkand", b"quetzalcoatl", b"axolotl"))

    assert memory.forget("ana", "home").bytes_gone and memory.forget("ana", "love").bytes_gone
    left = bytes_in(folder)
    assert not [
        word for word in (b"timbuktu", b"samarkand", b"quetzal", b"axolotl", b"xylophon") if word in left
    ]
    before = seen(memory)
    memory.rebuild()
    assert seen(memory) == before
    assert memory.verify().ok


def test_no_byte_of_an_erased_user_stays_not_their_id_nor_their_turns_in_a_group(memory, folder):
    tell(memory, "anastasia")
    memory.add("club", "I collect Zeppelins.", turn_id="hers", author_id="anastasia")
    memory.add("club", "I collect stamps.", turn_id="his", author_id="ben")
    memory.erase("anastasia")
    left = bytes_in(folder)
    assert not [word for word in (b"anastasia", b"zeppelin", b"ouagadougou", b"marzipan") if word in left]
    assert turn_ids(memory, "club") == ["his"]
    assert memory.digest("anastasia") == memory.digest("nobody")


def test_the_other_turns_stay_linked_across_the_gap(faults, memory):
    memory.add_turns(turns())
    memory.forget("ana", "t2")
    assert turn_ids(memory) == ["t0", "t1", "t3", "t4", "t5"]
    hits = memory.recall("ana", "Northwind cartographer", learn=False).hits
    assert "sequence" in next(hit.via for hit in hits if hit.id == "t3")


def test_a_turn_that_reflection_quoted_takes_the_quotation_its_vector_and_its_edges_along(faults, memory):
    tell(memory)
    assert [each for each in memory.memories("ana") if each.layer == "semantic" and "t1" in each.sources]
    assert "t1" in memory.neighbourhood("ana", ["t2"], at=LATER).model_dump_json()
    memory.forget("ana", "t1")
    assert not [each for each in memory.memories("ana") if "t1" in each.sources]
    assert "Northwind" not in memory.recall("ana", "Where do I work?").context
    assert '"t1"' not in memory.neighbourhood("ana", ["t2"], at=LATER).model_dump_json()
    assert memory.verify().findings == []  # which counts the points that belong to no memory


def test_what_was_erased_is_refused_with_a_reason_and_what_comes_after_is_kept(faults, memory):
    memory.forget("ana", "t0")
    assert "forgotten" in memory.add_turns(turns()).rejected[0].reason
    memory.erase("ana")
    assert len(memory.add_turns(turns()).rejected) == 6
    memory.add("ana", "Hello again.", turn_id="new")
    assert turn_ids(memory) == ["new"]


@pytest.mark.parametrize("steps", [1, 5])
def test_an_erasure_reaches_an_unfinished_rebuild(faults, folder, steps):
    memory = Memory(folder, batch=2)
    tell(memory)
    faults.arm(steps, at="commit")
    with pytest.raises(Crash):
        memory.rebuild()
    faults.bury(memory)
    with Memory(folder) as memory:
        memory.forget("ana", "t0")
        assert b"ouagadougou" not in bytes_in(folder)
        before = seen(memory)
        assert memory.rebuild().generation == 2
        assert seen(memory) == before


def test_an_erasure_reaches_a_revision_that_only_an_unfinished_rebuild_still_holds(faults, folder):
    memory = Memory(folder)
    memory.add("ana", "I live in Timbuktu.", turn_id="t", conversation_id="old")
    faults.arm(1, at="commit")
    with pytest.raises(Crash):
        memory.rebuild()
    faults.bury(memory)
    with Memory(folder) as memory:
        memory.add("ana", "I moved.", turn_id="t", conversation_id="new", revision=1)
        memory.forget("ana", conversation_id="old")
        assert b"timbuktu" not in bytes_in(folder)


def test_an_erasure_reaches_an_old_generation_that_a_backup_brought_back(faults, folder):
    with Memory(folder) as memory:
        tell(memory)
    backup = (folder / "graph.db").read_bytes()
    with Memory(folder) as memory:
        memory.rebuild()
    (folder / "graph.db").write_bytes(backup)
    with Memory(folder) as memory:
        memory.forget("ana", "t0")
        assert b"ouagadougou" not in bytes_in(folder)


@pytest.mark.parametrize("steps", [1, 3, 9, 17])
def test_a_large_erasure_is_finished_after_a_crash_between_chunks(faults, folder, monkeypatch, steps):
    monkeypatch.setattr("hebbflow.projection.projector.ERASURE_CHUNK", 4)
    with Memory(folder) as memory:
        tell(memory)
        memory.add("ben", "I keep bees.")
        ben = memory.digest("ben")
    memory = Memory(folder)
    faults.arm(steps, at="commit")
    with pytest.raises(Crash):
        memory.erase("ana")
    faults.bury(memory)
    with Memory(folder) as memory:
        assert (memory.digest("ana"), memory.digest("ben")) == (memory.digest("nobody"), ben)
        assert memory.verify().findings == []
    assert not sql(folder / "journal.db", "SELECT 1 FROM journal WHERE instr(value, CAST('kayak' AS BLOB))")


def test_an_erasure_that_cannot_finish_raises_rather_than_give_a_receipt(faults, memory, folder):
    memory.add_turns(turns())
    faults.arm(0, Unavailable, at="scrub")
    with pytest.raises(Unavailable):
        memory.forget("ana", "t0")
    assert memory.forget("ana", "t0").bytes_gone
    assert b"ouagadougou" not in bytes_in(folder)


def test_sleep_erases_what_is_past_retention_for_good(faults, folder):
    with Memory(folder, retention_days=28) as memory:
        tell(memory)
        memory.sleep("ana", at=LATER)
        assert turn_ids(memory) == ["t3", "t4", "t5"]
        assert b"bartholomew" not in bytes_in(folder)
        with pytest.raises(InvalidInput, match="retention"):
            memory.add(**turns()[0], reimport=True)
        before = seen(memory)
        memory.rebuild()
        assert seen(memory) == before
