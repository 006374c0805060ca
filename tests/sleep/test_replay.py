import pytest

from hebbflow import Memory
from hebbflow_agents.sleep.replay import tag_score
from tests.sleep.talk import EVERY_HIT, ask, changed, day, edges, say


def test_the_tag_score_has_its_published_weights():
    units = [(-1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)]
    assert [tag_score(*unit) for unit in units] == [0.34, 0.30, 0.21, 0.15]


@pytest.mark.parametrize(("replay", "gain"), [(True, 0.10), (False, 0)])
def test_a_pair_that_was_used_together_is_potentiated_once(folder, replay, gain):
    with Memory(folder, sleep={"replay": replay}) as memory:
        pair = say(memory, "The boiler is in the attic.", "Call Rui for repairs.")
        memory.feedback("ana", pair, at=day(1))
        before = edges(memory, *pair)[frozenset(pair)]
        for _ in range(3):
            memory.sleep("ana", at=day(1))
        assert edges(memory, *pair)[frozenset(pair)] == pytest.approx(before + gain)


def test_a_pair_that_was_only_shown_together_is_depressed_until_it_is_pruned(folder):
    with Memory(folder, recall=EVERY_HIT, sleep={"replay": True}) as memory:
        pair = say(memory, "The boiler is in the attic.", "Call Rui for repairs.")
        ask(memory, "boiler repairs", on=1, learn=True)
        memory.digest("ana")
        assert edges(memory, *pair)
        assert len(changed(memory.sleep("ana", at=day(1)), "weakened")) == 1
        assert not edges(memory, *pair)


@pytest.mark.parametrize("counterfactuals", [True, False])
def test_memories_that_could_have_been_recalled_together_are_linked(folder, counterfactuals):
    with Memory(folder, sleep={"replay": True, "counterfactuals": counterfactuals}) as memory:
        said = ["The pottery kiln cracked.", "The pottery kiln was mended.", "Rain is forecast."]
        ids = [say(memory, text, conversation_id=text)[0] for text in said]
        memory.sleep("ana", at=day(1))
        assert edges(memory, *ids) == ({frozenset(ids[:2]): 0.1} if counterfactuals else {})


def test_a_cycle_replays_a_bounded_number_of_pairs(folder):
    with Memory(folder, sleep={"replay": True, "replays": 4}) as memory:
        memory.feedback("ana", say(memory, *(f"Step {n}." for n in range(6))), at=day(1))
        report = memory.sleep("ana", at=day(1))
        assert len(changed(report, "strengthened") + changed(report, "weakened")) == 4
