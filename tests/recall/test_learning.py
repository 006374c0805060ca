"""What being shown, being used and being unhelpful each teach."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebbflow import Memory
from hebbflow_agents.fold import association
from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas.times import DAY
from tests.recall.chats import ask, chores, day, hit, ids, turn

RULES = HebbianRules()
GARDEN = [
    turn("tomatoes", "The greenhouse tomatoes need watering at dawn."),
    turn("key", "Uncle Bert keeps the greenhouse key under a gnome."),
    turn("glass", "The greenhouse lost two panes in the storm."),
]


def links(memory, turn_id, on=100):
    """The weights of a turn's learned edges, by the other end."""
    graph = memory.neighbourhood("ana", [turn_id], at=day(on))
    learned = [link for link in graph.links if link.kind == "association"]
    ends = [(link.source, link.target, link.weight) for link in learned]
    return {b if a == turn_id else a: weight for a, b, weight in ends if turn_id in (a, b)}


def used(times):
    edge = association.unformed("owner", "a", "b", 0)
    for _ in range(times):
        edge = association.used_together(edge, 0, RULES)
    return edge


def test_a_mature_edge_fades_and_gives_way_more_slowly():
    young, mature = used(1), used(20)
    assert (
        association.weight_at(mature, 365 * DAY, RULES)
        > 2 * association.weight_at(young, 365 * DAY, RULES) / young.weight
    )
    kept = [association.misled(edge, 0, RULES).weight / edge.weight for edge in (young, mature)]
    assert kept[0] < kept[1] < 1


@given(st.lists(st.tuples(st.sampled_from(["used_together", "led_to", "misled"]), st.integers(0, 4000))))
def test_a_weight_stays_between_zero_and_one_and_its_clock_never_runs_back(events):
    edge = used(0)
    for rule, on in events:
        before, edge = edge, getattr(association, rule)(edge, on * DAY, RULES)
        assert 0 <= edge.weight <= 1 and 0 < edge.variance <= before.variance
        assert edge.updated_at >= before.updated_at


def test_being_shown_links_weakly_and_changes_no_answer(memory):
    memory.add_turns([*chores(20), *GARDEN])
    before = ask(memory, "greenhouse").hits
    for _ in range(30):
        ask(memory, "greenhouse", learn=True)
    memory.digest("ana")
    assert 0 < links(memory, "tomatoes")["key"] <= RULES.shown_ceiling
    assert ask(memory, "greenhouse").hits == before


def test_a_recall_that_does_not_learn_leaves_no_trace(memory):
    memory.add_turns(GARDEN)
    before = memory.digest("ana")
    ask(memory, "greenhouse")
    assert memory.digest("ana") == before


def test_what_was_used_for_a_question_rises_for_one_like_it(memory):
    memory.add_turns([*chores(), *GARDEN])
    result = ask(memory, "Any news of the greenhouse?", learn=True)
    third = ids(result)[2]
    memory.feedback("ana", used=[third], recall_id=result.recall_id, at=day(100))
    again = ask(memory, "What is the news on the greenhouse?")
    assert ids(again)[0] == third
    assert "cue" in again.hits[0].via


def test_what_was_used_does_not_rise_for_another_question(memory):
    memory.add_turns([*chores(), *GARDEN])
    for _ in range(10):
        result = ask(memory, "Where is the greenhouse key?", learn=True)
        memory.feedback("ana", used=["key"], recall_id=result.recall_id, at=day(100))
    assert ids(ask(memory, "When do the greenhouse tomatoes need watering?"))[0] == "tomatoes"
    assert "key" not in ids(ask(memory, "Who painted the lamp?"))[:5]


def test_an_unhelpful_hit_sinks(memory):
    memory.add_turns([*chores(20), *GARDEN])
    first = ids(ask(memory, "greenhouse"))[0]
    memory.feedback("ana", unhelpful=[first], at=day(100))
    assert ids(ask(memory, "greenhouse"))[0] != first


def test_bad_feedback_unlearns_a_link(memory):
    memory.add_turns([*chores(), GARDEN[0], turn("tax", "File taxes by April.")])
    for _ in range(3):
        memory.feedback("ana", used=["tomatoes", "tax"], at=day(100))
    assert "tax" in ids(ask(memory, "tomatoes"))[:5]
    strong = links(memory, "tax")["tomatoes"]
    for _ in range(3):
        memory.feedback("ana", used=["tomatoes"], unhelpful=["tax"], at=day(100))
    assert links(memory, "tax")["tomatoes"] < strong / 3
    assert "tax" not in ids(ask(memory, "tomatoes"))[:5]


def test_a_passed_over_hit_leads_to_the_used_one_and_not_back(memory):
    memory.add_turns([*chores(), GARDEN[0], turn("tax", "File taxes by April.")])
    for _ in range(5):
        result = ask(memory, "tomatoes", learn=True)
        memory.feedback("ana", used=["tax"], recall_id=result.recall_id, at=day(100))
    assert "association" in hit(ask(memory, "watering at dawn"), "tax").via
    assert not any("association" in each.via for each in ask(memory, "taxes").hits if each.id == "tomatoes")


@pytest.mark.parametrize(
    ("reply", "linked"),
    [
        ("Water the tomatoes at dawn. The key is under Uncle Bert's gnome.", True),
        ("The greenhouse sounds lovely, tell me more about the greenhouse.", False),
    ],
)
def test_use_is_inferred_from_what_the_reply_repeats(memory, reply, linked):
    memory.add_turns(GARDEN)
    ask(memory, "What about the greenhouse?", learn=True)
    memory.add("ana", reply, role="assistant", timestamp=day(100.001))
    memory.digest("ana")
    strong = {other for other, weight in links(memory, "tomatoes").items() if weight > 0.3}
    assert strong == ({"key"} if linked else set())


def test_a_memory_keeps_only_its_strongest_links(folder):
    with Memory(folder, hebbian={"degree_cap": 4}) as memory:
        memory.add_turns([*chores(12), *GARDEN])
        for other in ["key", "key", *(f"chore{n}" for n in range(12))]:
            memory.feedback("ana", used=["tomatoes", other], at=day(100))
        kept = links(memory, "tomatoes")
    assert len(kept) == 4 and "key" in kept


def test_a_faded_link_is_pruned_when_its_memory_is_next_used(memory):
    memory.add_turns(GARDEN)
    memory.feedback("ana", used=["tomatoes", "key"], at=day(-3000))
    assert set(links(memory, "tomatoes", on=-3000)) == {"key"}
    memory.feedback("ana", used=["tomatoes", "glass"], at=day(100))
    assert set(links(memory, "tomatoes", on=-3000)) == {"glass"}


def test_a_general_line_does_not_become_a_hub(memory):
    items = [turn(f"item{n}", f"Ledger item {n} costs {n} euros", conversation_id="c") for n in range(200)]
    memory.add_turns([*items, turn("general", "The ledger lists many items", conversation_id="c")])
    dice = random.Random(0)

    def times_general_is_shown():
        results = (ask(memory, f"What does ledger item {n} cost?", limit=5) for n in range(0, 200, 20))
        return sum("general" in ids(result) for result in results)

    before = times_general_is_shown()
    for round_number in range(500):
        n = dice.randrange(200)
        result = ask(memory, f"What does ledger item {n} cost?", learn=True, limit=5)
        assert ids(result)[0] == f"item{n}"
        if round_number % 5 == 0:
            memory.feedback("ana", used=[f"item{n}"], recall_id=result.recall_id, at=day(100))
    assert sum(links(memory, "general").values()) < 0.5
    assert times_general_is_shown() <= before
