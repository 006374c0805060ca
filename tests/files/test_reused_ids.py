from contextlib import closing

from hebbflow.ingest.files import ReusedIds
from tests.files.reading import reads

HEADER = "chat_id,id,text,time,revision,replaces\n"


def ids(*rows: str) -> list[str | None]:
    """None for a rejected row."""
    with closing(ReusedIds(lambda tenant, user: ())) as reused:
        found = reused.told_apart(reads(HEADER + "\n".join(rows), user="ana"))
        return [read.turn and read.turn.get("replaces", read.turn["turn_id"]) for read in found]


def test_the_first_use_keeps_an_id_and_another_conversation_qualifies_it():
    assert ids("a,1,x", "b,1,y", "b,2,z", "b,1,y") == ["1", "b:1", "2", "b:1"]


def test_the_same_words_at_another_time_are_another_message():
    assert ids("a,1,hi,2025-03-14", "b,1,hi,2025-03-15", "c,1,hi,2025-03-14") == ["1", "b:1", "1"]


def test_an_id_used_twice_in_one_conversation_is_rejected():
    assert ids("a,1,x", "a,1,y") == ["1", None]


def test_an_edit_in_either_order_is_no_clash():
    assert ids("a,1,x", "a,1,y,,1") == ids("a,1,y,,1", "a,1,x") == ["1", "1"]


def test_an_edit_and_a_replacement_reach_the_turn_of_their_own_conversation():
    assert ids("a,1,x", "b,1,y", "b,1,z,,1", "b,2,w,,,1")[2:] == ["b:1", "b:1"]


def test_numbers_that_cannot_be_checked_against_the_store_are_flagged():
    with closing(ReusedIds(lambda tenant, user: None)) as reused:
        list(reused.told_apart(reads("id,text\n1,x\n", user="ana")))
        assert reused.unchecked
