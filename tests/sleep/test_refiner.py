import pytest

from hebbflow import Memory
from tests.sleep.talk import EVERY_HIT, active_turns, ask, changed, day, say

RULES = {"refiner_showings": 2, "importance": 3}
QUESTION = "When does the ferry leave?"


@pytest.fixture
def memory(folder):
    with Memory(folder, recall=EVERY_HIT, forgetting=RULES) as memory:
        yield memory


def ferry(memory, noise="Ferry, ferry, when does the ferry leave, la la."):
    return say(memory, "The ferry leaves at nine.", noise)


def a_day(memory, n, used):
    """Two recalls, then sleep."""
    for _ in range(2):
        result = ask(memory, QUESTION, on=n, learn=True)
        if used:
            memory.feedback("ana", used, recall_id=result.recall_id, at=day(n))
    return memory.sleep("ana", at=day(n, 60))


def test_what_is_shown_and_never_used_sinks_step_by_step_and_is_then_archived(memory):
    answer, noise = ferry(memory)
    reports = [a_day(memory, n, [answer]) for n in (1, 2, 3)]
    assert [changed(report, "demoted") for report in reports] == [[[noise]], [[noise]], []]
    assert changed(reports[-1], "archived") == [[noise]]
    assert active_turns(memory) == [answer]


def test_a_demotion_lowers_the_score(memory):
    answer, noise = ferry(memory)
    memory.feedback("ana", unhelpful=[noise], at=day(1))
    memory.feedback("ana", unhelpful=[noise], at=day(1))

    def score():
        return next(hit.score for hit in ask(memory, "ferry la la").hits if hit.id == noise)

    before = score()
    memory.sleep("ana", at=day(2))
    assert score() < before and answer in active_turns(memory)


def test_nothing_is_judged_where_use_is_not_reported_or_no_longer_is(memory):
    answer, _ = ferry(memory)
    assert not changed(a_day(memory, 1, None), "demoted")
    assert changed(a_day(memory, 2, [answer]), "demoted")
    assert [a_day(memory, n, None).changes for n in range(3, 7)] == [[]] * 4


def test_sleeping_again_without_a_recall_sinks_nothing_further(memory):
    answer, _ = ferry(memory)
    a_day(memory, 1, [answer])
    assert [memory.sleep("ana", at=day(n)).changes for n in range(2, 6)] == [[]] * 4


def test_the_tail_of_a_context_is_not_held_against_a_memory(folder):
    with Memory(folder, recall=EVERY_HIT, forgetting={"refiner_showings": 1}) as memory:
        say(memory, *(f"The ferry leaves pier {n} at nine." for n in range(12)))
        result = ask(memory, QUESTION, on=1, learn=True)
        shown = [hit.id for hit in result.hits]
        memory.feedback("ana", shown[:1], recall_id=result.recall_id, at=day(1))
        demoted = {memory_id for (memory_id,) in changed(memory.sleep("ana", at=day(2)), "demoted")}
        assert (len(shown), demoted) == (12, set(shown[1:5]))


def test_a_use_redeems_a_memory(memory):
    answer, noise = ferry(memory)
    for n, used in enumerate([[answer], [answer], [answer, noise], [answer]], 1):
        a_day(memory, n, used)
    assert noise in active_turns(memory)


@pytest.mark.parametrize("how", ["restored", "pinned", "stating a fact"])
def test_some_memories_sink_but_are_never_archived(memory, how):
    answer, noise = ferry(memory, *["I work at Ferry Leave."] * (how == "stating a fact"))
    if how == "pinned":
        memory.pin("ana", memory_id=noise, at=day(0))
    for n in range(1, 7):
        a_day(memory, n, [answer])
        if how == "restored" and n == 3:
            memory.restore("ana", noise)
    assert noise in active_turns(memory)


def test_it_can_be_switched_off(folder):
    with Memory(folder, recall=EVERY_HIT, forgetting=RULES | {"refiner": False}) as memory:
        answer, _ = ferry(memory)
        assert not changed(a_day(memory, 1, [answer]), "demoted")
