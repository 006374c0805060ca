"""A floor under recall, on a small model-labelled set: one language model wrote its turns and questions."""

from pathlib import Path
from statistics import mean

import pytest

from benchmarks import labelled, recall, returning

SET = Path(__file__).parent / "everyday"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return recall.Bench(labelled.load(SET), tmp_path_factory.mktemp("floor") / "data")


def at_5(outcomes):
    return mean(outcome.at_5 for outcome in outcomes)


def test_recall_stays_above_its_floor_and_above_either_channel_alone(bench):
    outcomes = bench.run()
    assert at_5(outcomes) >= 0.85
    assert mean(outcome.in_context for outcome in outcomes) >= 0.95
    for baseline in recall.BASELINES.values():
        assert at_5(outcomes) > at_5(bench.first_ten(recall=baseline))


@pytest.mark.parametrize("learn", ["shown", "used"])
def test_learning_keeps_recall_above_its_floor(bench, learn):
    assert at_5(bench.run(learn)) >= 0.85


def test_what_was_used_ranks_higher_when_the_questions_come_back(bench):
    def first_hits(memory):
        asked = (
            (q, memory.recall(q.user_id, q.text, at=q.at, learn=False)) for q in bench.labelled.questions
        )
        return sum(result.hits[0].turn_id in q.evidence for q, result in asked)

    with bench.memory() as memory:
        before = first_hits(memory)
        labelled.score(memory, bench.labelled, "used")
        assert first_hits(memory) > before


def test_noisy_feedback_helps_a_user_who_comes_back_to_subjects_in_other_words(tmp_path, monkeypatch):
    monkeypatch.delenv("HEBBFLOW_EMBEDDER")
    monkeypatch.delenv("HEBBFLOW_READER__MODEL")
    before, after = returning.compared(returning.load(), tmp_path / "data", seed=0)
    assert labelled.gain(after, before, "at_10").mean >= 0.03


def test_the_aim_finds_more_of_what_a_message_bears_on_than_its_own_vector(tmp_path, monkeypatch):
    monkeypatch.delenv("HEBBFLOW_EMBEDDER")
    monkeypatch.delenv("HEBBFLOW_READER__MODEL")
    bench = recall.Bench(returning.load(), tmp_path / "data")
    assert labelled.gain(bench.first_ten(), bench.first_ten(recall={"aim": False}), "at_10").low > 0


def test_an_interval_holds_the_mean_and_narrows_with_more_questions():
    few, many = labelled.interval([0, 1] * 10), labelled.interval([0, 1] * 200)
    assert few.low < many.low < many.mean == 0.5 < many.high < few.high
