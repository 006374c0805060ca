"""Finding a turn through its edges, and saying how."""

import pytest

from hebbflow import Memory
from tests.recall.chats import ask, chores, day, hit, ids, turn

TOMATOES = turn("tomatoes", "The greenhouse tomatoes need watering at dawn.", on=7, conversation_id="week1")
KEY = turn("key", "Uncle Bert keeps his spare key under a gnome.", on=49, conversation_id="week7")
WATERING = "When do the tomatoes need watering?"


def use_together(memory, *turn_ids, times=3):
    for _ in range(times):
        memory.feedback("ana", used=turn_ids, at=day(99))


def steps(found):
    return [(step.edge, step.source) for step in found.path]


def test_the_reply_to_a_matching_question_comes_back(memory):
    asked = turn("asked", "Which instrument did you learn as a child?", speaker="Ben", conversation_id="c")
    reply = turn("reply", "Oboe, for six years.", on=0.001, speaker="Ana", conversation_id="c")
    memory.add_turns([*chores(speaker="Ana"), asked, reply])
    result = ask(memory, "Which instrument did Ana learn as a child?", limit=2, explain=True)
    assert "sequence" in hit(result, "reply").via
    assert ("reply", "asked") in steps(hit(result, "reply"))


def test_a_rare_name_leads_to_the_other_turn_that_has_it(memory):
    cousin = turn("cousin", "The cello belongs to cousin Ottoline.")
    memory.add_turns([*chores(), cousin, turn("moved", "Last spring Ottoline emigrated to Chile.", on=30)])
    found = hit(ask(memory, "Where is the owner of the cello?", explain=True), "moved")
    assert "entity" in found.via
    assert ("entity", "cousin") in steps(found)


def test_turns_used_together_three_times_come_back_together(memory):
    memory.add_turns([*chores(), TOMATOES, KEY])
    assert "key" not in ids(ask(memory, WATERING))[:5]
    use_together(memory, "tomatoes", "key")
    result = ask(memory, WATERING, limit=5, explain=True)
    assert ids(result)[0] == "tomatoes"
    assert "association" in hit(result, "key").via
    assert ("association", "tomatoes") in steps(hit(result, "key"))
    assert "tomatoes" in ids(ask(memory, "Where is the spare key?"))[:5]


def test_a_link_that_is_unused_for_years_fades(memory):
    memory.add_turns([*chores(), TOMATOES, KEY])
    use_together(memory, "tomatoes", "key")
    assert "key" in ids(ask(memory, WATERING, at=day(130)))[:5]
    later = ask(memory, WATERING, at=day(100 + 3 * 365))
    assert "key" not in ids(later)[:5]
    assert not any("association" in each.via for each in later.hits)


@pytest.mark.parametrize("hops", [1, 2])
def test_activation_spreads_no_further_than_its_hops(folder, hops):
    chain = [TOMATOES, KEY, turn("tax", "File taxes by April."), turn("visa", "Renew that visa.")]
    with Memory(folder, recall={"hops": hops, "seeds": 1}) as memory:
        memory.add_turns([*chores(), *chain])
        for pair in (("tomatoes", "key"), ("key", "tax"), ("tax", "visa")):
            use_together(memory, *pair, times=6)
        result = ask(memory, WATERING, explain=True)
    assert [each.id for each in result.hits if "association" in each.via] == ["key", "tax"][:hops]
    if hops == 2:
        assert steps(hit(result, "tax")) == [("association", "key"), ("association", "tomatoes")]


def test_two_hops_reach_the_context_with_the_default_settings(memory):
    memory.add_turns([*chores(), TOMATOES, KEY, turn("tax", "File taxes by April.")])
    use_together(memory, "tomatoes", "key")
    use_together(memory, "key", "tax")
    assert "association" in hit(ask(memory, WATERING), "tax").via


def test_a_weight_of_zero_switches_a_path_off(folder):
    with Memory(folder, recall={"weights": {"association": 0, "sequence": 0, "reply": 0}}) as memory:
        memory.add_turns([*chores(), TOMATOES, KEY])
        use_together(memory, "tomatoes", "key")
        assert {path for each in ask(memory, WATERING).hits for path in each.via} <= {"meaning", "keyword"}


def test_every_hit_has_a_path_and_parts_that_add_up_to_its_score(memory):
    jobs = [turn("old", "I work at Northwind."), turn("new", "I work at Contoso now.", on=50)]
    memory.add_turns([*chores(speaker="Ben"), TOMATOES, KEY, *jobs, turn("name", "My name is Ana.")])
    memory.sleep("ana", at=day(90))
    questions = [WATERING, "Where do I work?", "What did Ben paint in January?", "Is Northwind big?", "lol"]
    for question in questions * 2:
        result = ask(memory, question, explain=True, learn=True, max_tokens=5000)
        for each in result.hits:
            assert each.via
            assert sum(each.parts.values()) == pytest.approx(each.score, abs=0.002)
        memory.feedback("ana", used=ids(result)[:3:2], recall_id=result.recall_id, at=day(100))
    assert not ask(memory, WATERING).hits[0].parts
