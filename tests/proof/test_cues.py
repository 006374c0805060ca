"""A cue is the vector of a question, so it goes when the turn that asked the question does."""

import pytest

from hebbflow_agents.fold import erasure

QUESTION = "Where is the clinic for my blood test?"


@pytest.fixture
def asked(faults, memory):
    memory.add("ana", "The clinic is on Elm Street.", turn_id="answer")
    memory.add("ana", QUESTION, turn_id="question", conversation_id="private")
    return memory.recall("ana", QUESTION).recall_id


@pytest.fixture
def cues(memory, tmp_path):
    def count():
        memory.export(tmp_path / "export.jsonl", "ana")
        return (tmp_path / "export.jsonl").read_text().count('"cued"')

    return count


@pytest.mark.parametrize("what", [{"turn_id": "question"}, {"conversation_id": "private"}])
def test_a_cue_goes_with_its_question_and_late_feedback_does_not_bring_it_back(asked, memory, cues, what):
    memory.feedback("ana", ["answer"], recall_id=asked)
    assert cues() == 1
    memory.forget("ana", **what)
    assert cues() == 0
    memory.feedback("ana", ["answer"], recall_id=asked)
    memory.rebuild()
    assert cues() == 0 and memory.verify().findings == []


def test_a_cue_stays_when_a_turn_from_another_time_is_forgotten(asked, memory, cues, monkeypatch):
    monkeypatch.setattr(erasure, "LABILE", 1)
    memory.feedback("ana", ["answer"], recall_id=asked)
    memory.forget("ana", memory.add("ana", "It rained."))
    assert cues() == 1
    memory.rebuild()
    assert cues() == 1 and memory.verify().findings == []
