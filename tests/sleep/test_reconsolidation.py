import pytest

from hebbflow import Memory
from hebbflow_agents.sleep.reconsolidation import mode_of
from tests.sleep.talk import day, say, texts

OLD = "I live in Lisbon, near the old river docks."


def restated(memory, text, minutes=1, old=OLD, question="Where do I live?", reply=None):
    """The facts that hold once something is said after a recall."""
    say(memory, old)
    memory.sleep("ana", at=day(1))
    memory.recall("ana", question, at=day(2))
    if reply:
        memory.add("ana", reply, role="assistant", timestamp=day(2, 0.5))
    memory.add("ana", text, timestamp=day(2, minutes))
    memory.sleep("ana", at=day(3))
    return memory.profile("ana").facts


def test_the_modes_change_at_their_published_errors():
    modes = [mode_of(error) for error in (0.09, 0.1, 0.29, 0.3, 0.69, 0.7)]
    assert modes == ["confirmed", *["selective edit"] * 2, *["integration"] * 2, "new episode"]


@pytest.mark.parametrize(
    ("said", "mode", "text", "sources"),
    [
        ("I live in Lisbon.", "confirmed", OLD, 2),
        ("I live in Lisbon, near the new river docks.", "selective edit", "{said}", 2),
        ("I live in Lisbon, above a bakery.", "integration", OLD + " {said}", 2),
        ("I live in Lisbon, sharing a noisy attic flat with four art students.", "new episode", "{said}", 1),
    ],
)
def test_the_prediction_error_decides_what_becomes_of_a_recalled_fact(memory, said, mode, text, sources):
    (fact,) = restated(memory, said)
    assert (fact.mode, fact.text, len(fact.sources)) == (mode, text.format(said=said), sources)
    assert texts(memory.memories("ana", layer="episodic")) == [OLD, said]
    assert texts(memory.profile("ana", as_of=day(1)).facts) == [OLD]


@pytest.mark.parametrize(("minutes", "mode"), [(10, "confirmed"), (11, None)])
def test_the_window_closes_after_ten_minutes(memory, minutes, mode):
    assert [fact.mode for fact in restated(memory, "I live in Lisbon.", minutes)] == [mode]


def test_the_assistants_reply_does_not_close_the_window(memory):
    assert [fact.mode for fact in restated(memory, "I live in Lisbon.", reply="By the docks?")] == [
        "confirmed"
    ]


def test_a_correction_keeps_none_of_the_old_wording(memory):
    correction = "I live in Porto, near the old river docks."
    assert texts(restated(memory, correction)) == [correction]
    assert texts(memory.profile("ana").history) == [OLD]


def test_a_second_value_in_a_slot_that_holds_several_replaces_nothing(memory):
    old, new = "I work at Contoso, on weekday nights.", "I also work at Fabrikam, on weekday nights."
    assert texts(restated(memory, new, old=old, question="Where do I work?")) == [old, new]


def test_it_can_be_switched_off(folder):
    with Memory(folder, sleep={"reconsolidation": False}) as memory:
        assert texts(restated(memory, "I live in Lisbon.")) == ["I live in Lisbon."]
