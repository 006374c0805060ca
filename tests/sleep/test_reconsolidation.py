"""What is said within ten minutes of a fact's recall is reported as a new version of that fact."""

import pytest

from hebbflow import Memory
from tests.sleep.talk import day, say, texts

OLD = "I live in Lisbon, near the old river docks."
CORRECTION = "I live in Porto, near the old river docks."


def restated(memory, text, minutes=1, old=OLD, question="Where do I live?", reply=None):
    """The facts that hold once something is said after a recall."""
    say(memory, old)
    memory.recall("ana", question, at=day(2))
    if reply:
        memory.add("ana", reply, role="assistant", timestamp=day(2, 0.5))
    memory.add("ana", text, timestamp=day(2, minutes))
    return memory.profile("ana").facts


def modes(facts):
    return [fact.mode for fact in facts]


@pytest.mark.parametrize(
    ("said", "mode", "history"), [(OLD, "confirmed", []), (CORRECTION, "selective edit", [OLD])]
)
def test_a_recalled_fact_is_confirmed_or_edited_and_no_turn_changes(memory, said, mode, history):
    (fact,) = restated(memory, said)
    assert (fact.mode, fact.text) == (mode, said)
    assert texts(memory.profile("ana").history) == history
    assert texts(memory.memories("ana", layer="episodic")) == [OLD, said]
    assert texts(memory.profile("ana", as_of=day(1)).facts) == [OLD]


@pytest.mark.parametrize(("minutes", "mode"), [(10, "confirmed"), (11, None)])
def test_the_window_closes_after_ten_minutes(memory, minutes, mode):
    assert modes(restated(memory, OLD, minutes)) == [mode]


def test_the_assistants_reply_does_not_close_the_window(memory):
    assert modes(restated(memory, OLD, reply="By the docks?")) == ["confirmed"]


def test_a_fact_that_was_not_recalled_is_not_reconsolidated(memory):
    say(memory, OLD, CORRECTION)
    assert modes(memory.profile("ana").facts) == [None]


def test_a_second_fact_on_a_subject_replaces_nothing(memory):
    old, new = "I work at Contoso, on weekday nights.", "I also work at Fabrikam, on weekday nights."
    facts = restated(memory, new, old=old, question="Where do I work?")
    assert (texts(facts), modes(facts)) == ([old, new], [None, None])


def test_sleep_and_a_rebuild_leave_it_as_it_is(memory):
    before = restated(memory, CORRECTION)
    memory.sleep("ana", at=day(3))
    memory.rebuild()
    assert memory.profile("ana").facts == before


def test_it_can_be_switched_off_and_the_correction_still_holds(folder):
    with Memory(folder, sleep={"reconsolidation": False}) as memory:
        facts = restated(memory, CORRECTION)
        assert (texts(facts), modes(facts)) == ([CORRECTION], [None])
