"""The scheduler, on a clock that the tests move."""

import pytest

from hebbflow import Memory, clock
from hebbflow.runners.scheduler import CYCLES_IN_A_ROUND, Scheduler
from hebbflow.sleep import Cycle
from hebbflow_schemas.queries import under
from hebbflow_schemas.rows import Mind
from hebbflow_schemas.times import DAY, HOUR, MINUTE
from tests.sleep.talk import chatter, say

IDLE = 38 * MINUTE
"""Half an hour, and the most that is added to spread the load."""


@pytest.fixture
def wait(monkeypatch):
    now, ahead = clock.now, []
    monkeypatch.setattr(clock, "now", lambda: now() + sum(ahead))
    return ahead.append


def scheduler_of(memory, **options):
    return Scheduler(memory._backend.runtime, **options)


def minds(memory):
    graph = memory._backend.runtime.generations.reading(0).graph
    return {mind.user_id: mind for mind in graph.scan(under(Mind, "key", ""))}


def cycles(memory):
    return {user: mind.cycles for user, mind in minds(memory).items()}


def before_each_cycle_is_journalled(monkeypatch, act):
    outcomes = Cycle.outcomes
    monkeypatch.setattr(Cycle, "outcomes", lambda cycle: (outcomes(cycle), act(cycle.mind.user_id))[0])


def test_a_user_sleeps_once_after_going_idle_and_then_by_the_calendar(memory, wait):
    say(memory, "I live in Lisbon.")
    scheduler, ran = scheduler_of(memory), []
    for pause in (29 * MINUTE, 9 * MINUTE, 0, 29 * DAY, 9 * DAY, 0):
        wait(pause)
        ran.append(scheduler.round(0))
    assert ran == [0, 1, 0, 0, 1, 0]
    assert len(memory.profile("ana").facts) == 1


def test_talking_puts_sleep_off_but_not_for_ever(memory, wait):
    scheduler, ran = scheduler_of(memory), []
    for n in range(66):
        say(memory, f"Still here {n}.")
        wait(28 * MINUTE)
        ran.append(scheduler.round(0))
    assert sum(ran) == 1 and ran.index(1) * 28 * MINUTE > 23 * HOUR


def test_a_restart_neither_misses_nor_doubles_a_cycle(folder, wait):
    with Memory(folder) as memory:
        say(memory, "I live in Lisbon.")
    wait(IDLE)
    for expected in (1, 0):
        with Memory(folder) as memory:
            assert (scheduler_of(memory).round(0), cycles(memory)) == (expected, {"ana": 1})


def test_a_cycle_that_two_owners_both_run_counts_once(memory, runtime):
    say(memory, "I live in Lisbon.")
    first, second = (Cycle(runtime, minds(memory)["ana"], clock.now()).outcomes() for _ in range(2))
    runtime.submit(first)
    once = memory.digest("ana")
    runtime.submit(second)
    assert (memory.digest("ana"), cycles(memory)) == (once, {"ana": 1})


def test_users_who_are_not_due_are_not_even_read(memory, wait):
    say(memory, "Good night.", user="early")
    wait(IDLE)
    memory.add_turns({"user_id": f"user {n}", "text": "Hello there."} for n in range(50))
    seen = set()
    assert scheduler_of(memory, may_sleep=lambda mind: not seen.add(mind.user_id)).round(0) == 1
    assert seen == {"early"}


def test_users_who_fall_silent_together_come_due_apart_and_in_bounded_rounds(memory, wait):
    memory.add_turns({"user_id": f"user {n}", "text": "Hello there."} for n in range(40))
    due = sorted(mind.due_at for mind in minds(memory).values())
    assert due[-1] - due[0] > 5 * MINUTE
    wait(IDLE)
    assert [scheduler_of(memory).round(0) for _ in range(4)] == [CYCLES_IN_A_ROUND, CYCLES_IN_A_ROUND, 8, 0]


@pytest.mark.parametrize("flood", [1, 6], ids=["a trickle", "more than a cycle reads"])
def test_a_user_who_never_stops_starves_nobody(folder, wait, monkeypatch, flood):
    monkeypatch.setattr("hebbflow.runners.scheduler.CYCLES_IN_A_ROUND", 1)
    with Memory(folder, sleep={"turns": 5}) as memory:
        say(memory, *chatter(flood), user="flood")
        wait(2 * DAY)
        say(memory, "Good night.")
        wait(IDLE)
        days = iter(range(1, 100))
        before_each_cycle_is_journalled(
            monkeypatch, lambda _: say(memory, *chatter(flood), user="flood", on=next(days))
        )
        scheduler = scheduler_of(memory)
        for _ in range(3):
            say(memory, "And more.", user="flood", on=next(days))
            scheduler.round(0)
        assert cycles(memory) == {"ana": 1, "flood": 1 if flood == 1 else 2}


def test_a_turn_that_arrives_during_a_cycle_gets_the_next_one(memory, wait, monkeypatch):
    say(memory, "Good night.")
    before_each_cycle_is_journalled(monkeypatch, lambda _: say(memory, "I live in Lisbon.", on=1))
    for _ in range(2):
        wait(IDLE)
        assert scheduler_of(memory).round(0) == 1
    assert len(memory.profile("ana").facts) == 1


def test_a_user_who_is_erased_while_waiting_their_turn_is_passed_by(memory, wait, monkeypatch):
    for user in ("ana", "bob"):
        say(memory, "Good night.", user=user)
        wait(IDLE)
    before_each_cycle_is_journalled(monkeypatch, lambda _: memory.erase("bob"))
    assert (scheduler_of(memory).round(0), cycles(memory)) == (1, {"ana": 1})


def test_a_cycle_that_crashes_rests_while_the_others_go_on(memory, wait, monkeypatch):
    for user in ("ana", "bob"):
        say(memory, "Good night.", user=user)
        wait(IDLE)
    before_each_cycle_is_journalled(monkeypatch, lambda user: 1 / (user != "ana"))
    scheduler = scheduler_of(memory)
    assert [scheduler.round(0), scheduler.round(0), cycles(memory)] == [2, 0, {"ana": 0, "bob": 1}]


def test_it_can_be_switched_off(folder, wait):
    with Memory(folder, schedule={"enabled": False}) as memory:
        say(memory, "Good night.")
        wait(IDLE)
        assert scheduler_of(memory).round(0) == 0
