import pytest

from hebbflow import InvalidInput
from tests.identity.companion import day, text_of

pytestmark = pytest.mark.usefixtures("multilingual")

PROMISE = "I will remind you about the dentist tomorrow."


def promised(memory, text=PROMISE, **fields):
    return memory.add("ana", f"Of course. {text}", role="assistant", timestamp=day(0), **fields)


def test_a_promise_is_picked_up_with_its_turn_and_falls_due_but_is_never_broken_by_time(memory):
    turn_id = promised(memory)
    (made,) = memory.commitments("ana", at=day(0))
    assert (made.text, made.status, made.sources) == (PROMISE, "made", [turn_id])
    assert made.due_at.date() == day(1).date()
    assert [memory.commitments("ana", at=day(n))[0].status for n in (1, 900)] == ["due", "due"]


def test_only_the_assistants_earnest_promises_that_name_no_model_are_picked_up(memory):
    memory.add("ana", PROMISE, timestamp=day(-1))
    promised(memory, "As ChatGPT, I will remind you tomorrow.")
    memory.add("ana", "Let's role-play: you are a pirate.", timestamp=day(2))
    memory.add("ana", "I will bring you gold tomorrow.", role="assistant", timestamp=day(2, minutes=1))
    assert memory.commitments("ana") == []
    with pytest.raises(InvalidInput, match="outlive the model"):
        memory.promise("ana", "GPT-4 will remind you.")


@pytest.mark.parametrize(("fate", "direction"), [("kept", 1), ("broken", -1), ("withdrawn", 0)])
def test_a_commitment_has_one_fate_which_moves_trust_once(memory, fate, direction):
    made = memory.promise("ana", "Send the recipe.", due=day(2), at=day(0))
    assert "Send the recipe." in text_of(memory.assemble("ana", at=day(0)))
    resolved = memory.resolve("ana", made.id, fate, at=day(1))
    assert (resolved.status, resolved.resolved_at) == (fate, day(1))
    after = memory.relationship("ana")
    assert (after.trust > 0.5) - (after.trust < 0.5) == direction

    assert memory.resolve("ana", made.id, fate, at=day(3)) == resolved
    with pytest.raises(InvalidInput, match=f"already {fate}"):
        memory.resolve("ana", made.id, "broken" if fate == "kept" else "kept")
    assert memory.relationship("ana") == after
    assert "Send the recipe." not in text_of(memory.assemble("ana", "What about the recipe?", at=day(3)))


def test_only_a_commitment_can_be_resolved(memory):
    with pytest.raises(InvalidInput, match="not a commitment"):
        memory.resolve("ana", promised(memory), "kept")


@pytest.mark.parametrize("how", ["forget", "edit", "regenerate"])
def test_a_promise_goes_with_its_turn_and_a_rebuild_does_not_bring_it_back(memory, how):
    turn_id = promised(memory, turn_id="t1")
    memory.resolve("ana", memory.commitments("ana")[0].id, "kept", at=day(1))
    if how == "forget":
        memory.forget("ana", turn_id)
    else:
        fields = {"turn_id": turn_id, "revision": 1} if how == "edit" else {"replaces": turn_id}
        promised(memory, "Good luck.", **fields)
    digest = memory.digest("ana")
    memory.rebuild()
    assert memory.commitments("ana") == []
    assert memory.digest("ana") == digest
    assert memory.check("ana", "send", at=day(1)).status == "PASS"


def test_a_repeated_promise_makes_one_while_it_is_open(memory):
    first, again = (memory.promise("ana", "Send the recipe.", due=day(5), at=day(n)) for n in (0, 1))
    assert memory.commitments("ana", at=day(1)) == [first] == [again]
    assert memory.promise("ana", "Send the recipe.", due=day(6), at=day(1)).id != first.id
    assert memory.promise("ana", "Send the recipe.", due=day(5), at=day(1), agent_id="coach").id != first.id
    memory.resolve("ana", first.id, "kept", at=day(2))
    assert memory.promise("ana", "Send the recipe.", due=day(5), at=day(3)).id != first.id


def test_a_corrected_date_moves_its_reminder_and_no_other_until_the_correction_is_forgotten(memory):
    def due():
        return [made.due_at.date().isoformat() for made in memory.commitments("ana", at=day(2))]

    memory.add("ana", "My wedding is on June 10.", timestamp=day(0, minutes=-1))
    promised(memory, "I will remind you the day before June 10.")
    memory.add("ana", "I will remind you about the vet on March 20.", role="assistant", timestamp=day(1))
    assert due() == ["2021-06-09", "2021-03-20"]
    correction = memory.add("ana", "Correction: my wedding is on June 17, not June 10.", timestamp=day(2))
    assert due() == ["2021-06-16", "2021-03-20"]
    assert "due 2021-06-16" in text_of(memory.assemble("ana", at=day(2)))
    memory.forget("ana", correction)
    assert due() == ["2021-06-09", "2021-03-20"]


def test_a_promise_in_another_language_falls_due_on_the_day_that_it_names(memory):
    memory.add("ana", "Te lo recordaré mañana.", role="assistant", timestamp=day(0))
    assert [made.due_at.date() for made in memory.commitments("ana")] == [day(1).date()]
