"""When a turn that comes again is a duplicate, an edit, a conflict or a new turn."""

import pytest

from hebbflow import Memory
from hebbflow.runtime import Runtime
from hebbflow_agents.ingest import resending
from hebbflow_agents.ingest.records import Arrival, format_1_id
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.events import Turn
from tests.proof.story import seen, turn_ids

WHEN = "2025-03-01T10:00:00+02:00"
TURN = {"user_id": "ana", "turn_id": "t", "conversation_id": "c", "text": "The ferry leaves at nine."}
DETAILS = {
    "role": "assistant",
    "agent_id": "nova",
    "speaker": "Nova",
    "author_id": "bo",
    "timestamp": WHEN,
    "metadata": {"topic": "travel"},
}


def turns(memory):
    return [each for each in memory.memories("ana") if each.turn_id]


def texts(memory):
    return sorted(each.text for each in turns(memory))


def history(count):
    """As a chat client sends it: no ids and no times."""
    return [
        {"user_id": "ana", "role": ("user", "assistant")[n % 2], "text": f"Line {n}."} for n in range(count)
    ]


def test_a_retry_is_a_duplicate_even_with_a_later_time(memory):
    memory.add_turns([TURN | {"timestamp": WHEN}])
    report = memory.add_turns([TURN | {"timestamp": "2025-03-01T10:00:05+02:00"}])
    assert (report.accepted, report.duplicates, report.rejected) == (0, 1, [])


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "other", [{"text": "The bus is late."}, {"conversation_id": "d"}, {"role": "tool"}, {"agent_id": "nova"}]
)
def test_an_id_that_names_another_turn_is_rejected_and_the_first_turn_stands(faults, memory, other, together):
    if not together:
        memory.add_turns([TURN])
    report = memory.add_turns([TURN] * together + [TURN | other])
    (rejection,) = report.rejected
    assert (report.duplicates, rejection.turn_id) == (0, "t") and "revision" in rejection.reason
    memory.rebuild()
    assert [(each.text, each.conversation_id) for each in turns(memory)] == [(TURN["text"], "c")]
    assert memory.verify().findings == []


@pytest.mark.parametrize("together", [False, True])
def test_an_edit_changes_only_the_fields_that_it_gives(faults, memory, together):
    sent = [TURN | DETAILS, {"user_id": "ana", "turn_id": "t", "revision": 1, "text": "It leaves at ten."}]
    for call in [sent] if together else [[turn] for turn in sent]:
        memory.add_turns(call)
    (turn,) = turns(memory)
    assert (turn.text, turn.conversation_id, turn.timestamp.isoformat()) == ("It leaves at ten.", "c", WHEN)
    assert (turn.role, turn.agent_id, turn.speaker) == ("assistant", "nova", "Nova")
    assert turn.metadata == {"topic": "travel"}
    memory.add("ana", "It leaves at noon.", turn_id="t", revision=2, metadata={})
    assert [(each.role, each.metadata) for each in turns(memory)] == [("assistant", {})]
    memory.erase("bo")
    assert turns(memory) == []


def test_a_partial_edit_is_not_guessed_at_while_the_stores_are_behind(faults, memory, monkeypatch):
    memory.add_turns([TURN | DETAILS])
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="behind"):
        patch.setattr(Runtime, "settle", lambda *_: False)
        memory.add("ana", "It leaves at ten.", turn_id="t", revision=1)
    assert texts(memory) == [TURN["text"]]


def test_words_with_no_id_and_no_time_are_a_new_turn_when_they_are_said_again(faults, memory):
    ids = [memory.add("ana", text) for text in ("Green.", "Blue.", "Green.")]
    assert len(set(ids)) == 3 and texts(memory) == ["Blue.", "Green.", "Green."]


def test_the_last_turn_again_is_a_retry_at_once_and_a_new_turn_later(faults, memory, monkeypatch):
    first = memory.add("ana", "Yes.")
    assert memory.add("ana", "Yes.") == first
    monkeypatch.setattr(resending, "RETRY", -1)
    assert memory.add("ana", "Yes.") != first
    assert texts(memory) == ["Yes.", "Yes."]


@pytest.mark.parametrize("window", [100, 4], ids=["whole", "the last few"])
def test_a_history_that_is_sent_with_every_call_is_stored_once(faults, memory, monkeypatch, window):
    monkeypatch.setattr(resending, "RETRY", -1)
    ids = []
    for count in (2, 4, 6, 8):
        report = memory.add_turns(history(count)[-window:])
        assert report.accepted == 2 and report.turn_ids[:-2] == ids[2 - window :]
        ids += report.turn_ids[-2:]
    assert texts(memory) == [turn["text"] for turn in history(8)]


def test_a_history_that_is_sent_again_does_not_bring_back_a_forgotten_turn(faults, memory):
    memory.forget("ana", memory.add_turns(history(6)).turn_ids[2])
    report = memory.add_turns(history(8))
    assert (report.accepted, report.duplicates, [each.index for each in report.rejected]) == (2, 5, [2])
    assert "Line 2." not in texts(memory)


def test_the_id_of_a_dated_turn_cannot_be_worked_out_without_the_key(faults, memory, tmp_path):
    def say(memory):
        return memory.add("ana", "The code is 4821.", timestamp=WHEN)

    with Memory(tmp_path / "other") as other:
        assert say(memory) == say(memory) != say(other)
    assert len(turns(memory)) == 1


def test_the_id_of_a_dated_turn_survives_a_new_signing_key(faults, folder):
    ids, old, new = [], "an old key of some length", "a new key of some length"
    for keys in ([old], [new, old]):
        with Memory(folder, signing_keys=",".join(keys)) as memory:
            ids.append(memory.add("ana", "The code is 4821.", timestamp=WHEN))
    assert ids[0] == ids[1]


def test_a_turn_that_format_1_named_is_still_a_duplicate_and_stays_forgotten(faults, memory):
    turn = {"user_id": "ana", "text": "The code is 4821.", "timestamp": WHEN}
    old_id = format_1_id(Turn(**turn), Arrival("api", received_at=0))
    memory.add_turns([turn | {"turn_id": old_id}])
    assert memory.add_turns([turn]).duplicates == 1
    memory.forget("ana", old_id)
    assert memory.add_turns([turn]).rejected and turns(memory) == []


def test_a_duplicate_of_a_turn_that_format_1_named_is_given_the_stored_id(faults, memory):
    turn = {"user_id": "ana", "text": "The code is 4821.", "timestamp": WHEN}
    old_id = memory.add(**turn, turn_id=format_1_id(Turn(**turn), Arrival("api", received_at=0)))
    assert memory.add(**turn) == old_id


def test_forgotten_words_can_be_said_again_so_no_refusal_confirms_a_guess(faults, memory):
    memory.forget("ana", memory.add("ana", "The code is 4821."))
    memory.add("ana", "The code is 4821.")
    assert texts(memory) == ["The code is 4821."]


@pytest.mark.parametrize("rebuilt", [False, True])
def test_an_erased_turn_with_no_time_stays_erased_unless_it_is_imported_again(faults, memory, rebuilt):
    memory.add_turns([TURN])
    memory.erase("ana")
    if rebuilt:
        memory.rebuild()
    assert "erased" in memory.add_turns([TURN]).rejected[0].reason
    assert memory.add_turns([TURN | {"turn_id": "new"}]).accepted == 1
    assert memory.add_turns([TURN], reimport=True).accepted == 1
    before = seen(memory)
    memory.rebuild()
    assert turn_ids(memory) == ["new", "t"] and seen(memory) == before
    assert memory.verify().findings == []


def test_a_receipt_says_whether_there_was_anything_to_forget(faults, memory):
    memory.add_turns([TURN, TURN | {"turn_id": "u"}])
    assert [memory.forget("ana", name).found for name in ("typo", "t", "t")] == [False, True, False]
    assert [memory.forget("ana", conversation_id=name).found for name in ("typo", "c")] == [False, True]
    assert memory.forget("ana", "u", wait=False).found is None


def test_an_open_promise_is_not_made_twice(faults, memory):
    def promise(due="2025-04-01T00:00:00Z"):
        return memory.promise("ana", "I will find a ferry.", due=due, at=WHEN).id

    first = promise()
    assert promise() == first != promise(due="2025-05-01T00:00:00Z")
    memory.resolve("ana", first, "kept", at=WHEN)
    assert promise() != first


@pytest.mark.parametrize("again", [{"revision": 2}, {"revision": 1, "text": "An older wording."}])
def test_a_turn_that_will_not_count_is_neither_read_nor_journalled(memory, runtime, again):
    memory.add_turns([TURN | {"revision": 2}])
    end = runtime.journal.log.end(0)
    assert memory.add_turns([TURN | again]).duplicates == 1
    assert runtime.journal.log.end(0) == end
