"""A record that crashes the fold holds back its owner, and nobody else."""

import pytest

from hebbflow import HebbflowError
from hebbflow_agents import fold
from hebbflow_schemas.records import Forgot, Said
from tests.proof.oracles import bytes_in
from tests.proof.story import kinds, turn_ids


@pytest.fixture
def mend(faults, memory, monkeypatch):
    """Quarantines "club", and gives the function that mends the fold."""
    rule = fold._RULES[Said]

    def faulty(state, entry, record, said, rules):
        rule(state, entry, record, said, rules)
        if said.id == "poison":
            raise ZeroDivisionError

    monkeypatch.setitem(fold._RULES, Said, faulty)
    sent = (("club", "before"), ("club", "poison"), ("ben", "other"), ("club", "after"))
    report = memory.add_turns(
        {"user_id": user, "turn_id": name, "text": "Some words."} for user, name in sent
    )
    assert [rejection.index for rejection in report.rejected if "quarantined" in rejection.reason] == [1, 3]
    return lambda: monkeypatch.setitem(fold._RULES, Said, rule)


def test_held_records_are_applied_by_a_repair_once_the_fold_is_mended(mend, memory):
    assert (turn_ids(memory, "club"), turn_ids(memory, "ben")) == (["before"], ["other"])
    assert kinds(memory.verify()) == {"quarantine"}
    assert not memory.verify(repair=True).ok
    mend()
    assert memory.verify(repair=True).ok
    assert turn_ids(memory, "club") == ["after", "before", "poison"]


@pytest.mark.parametrize(
    "erase",
    [
        lambda memory: memory.forget("club", "held"),
        lambda memory: memory.forget("club", conversation_id="c"),
        lambda memory: memory.erase("club", agent_id="tutor"),
        lambda memory: memory.erase("club"),
        lambda memory: memory.erase("ana"),
    ],
    ids=["turn", "conversation", "agent", "owner", "author"],
)
def test_every_erasure_reaches_a_held_turn_and_what_was_picked_up_from_it(mend, memory, folder, erase):
    turn = {"user_id": "club", "turn_id": "held", "conversation_id": "c", "agent_id": "tutor"}
    memory.add_turns([turn | {"author_id": "ana", "text": "My name is Zenobia."}])
    assert b"zenobia" in bytes_in(folder)
    erase(memory)
    assert b"zenobia" not in bytes_in(folder)
    mend()
    memory.rebuild()
    assert "held" not in turn_ids(memory, "club")
    assert memory.verify().ok


def test_an_erasure_that_crashes_the_fold_gets_no_receipt(faults, memory, monkeypatch):
    memory.add("ana", "Some words.", turn_id="t")
    with monkeypatch.context() as patch, pytest.raises(HebbflowError, match="could not be applied"):
        patch.setitem(fold._RULES, Forgot, None)
        memory.forget("ana", "t")
    assert memory.verify(repair=True).ok
    assert turn_ids(memory) == []
