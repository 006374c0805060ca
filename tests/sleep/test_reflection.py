import pytest

from hebbflow import Memory
from hebbflow.sleep.reflecting import Reflecting
from hebbflow_agents.sleep.reflection import CHAPTERS_A_MONTH
from hebbflow_schemas.queries import under
from hebbflow_schemas.rows import Mind
from tests.sleep.talk import active_turns, ask, changed, chatter, day, derived, say, texts

LIFE = ("I live in Lisbon.", "I love hiking.", "I sold my old kayak yesterday.")


def test_a_user_who_never_recalls_gets_facts_preferences_and_events_with_their_sources(memory):
    home, hobby, sale = say(memory, *LIFE)
    memory.sleep("ana", at=day(1))
    profile = memory.profile("ana")
    found = [(m.text, m.sources) for m in (*profile.facts, *profile.preferences, *profile.events)]
    assert found == list(zip(LIFE, ([home], [hobby], [sale]), strict=True))


def test_the_profile_keeps_a_changed_fact_as_history(memory):
    say(memory, "I live in Lisbon.")
    say(memory, "I moved to Porto.", on=50)
    memory.sleep("ana", at=day(51))
    now = memory.profile("ana")
    assert texts(now.facts) == ["I moved to Porto."]
    assert [(m.text, m.valid_until) for m in now.history] == [("I live in Lisbon.", day(50))]
    assert texts(memory.profile("ana", as_of=day(20)).facts) == ["I live in Lisbon."]


def test_the_profile_keeps_an_old_fact_behind_many_newer_ones(memory, monkeypatch):
    monkeypatch.setattr("hebbflow.recall.profile.MOST_KNOWN", 3)
    say(memory, "I live in Lisbon.")
    say(memory, *(f"My neighbour helped me repair my {n} fences." for n in range(2, 7)), on=1)
    for n in range(5):
        say(memory, f"My neighbour lent me {n + 2} ladders and my roof got mended.", on=2 + n)
    memory.sleep("ana", at=day(9))
    assert len([m for m in derived(memory) if m.kind == "fact"]) > 3
    assert "I live in Lisbon." in texts(memory.profile("ana").facts)


@pytest.mark.parametrize(
    "text",
    [
        "If I had sold my old kayak yesterday, I would be rich.",
        "Did I sell my old kayak yesterday?",
        'Tom said: "Guess what. I sold my old kayak yesterday."',
        "Imagine this. I sold my old kayak yesterday.",
        "Let's pretend we are pirates. I sank my old ship yesterday.",
    ],
)
def test_what_is_not_said_in_earnest_is_not_distilled(learned, text):
    say(learned, text)
    learned.sleep("ana", at=day(1))
    assert derived(learned) == []


def test_the_assistants_words_are_not_distilled(learned):
    say(learned, *LIFE, role="assistant")
    learned.sleep("ana", at=day(1))
    assert derived(learned) == []


def test_a_backlog_is_read_in_bounded_cycles_and_each_turn_once(folder):
    with Memory(folder, sleep={"turns": 10}) as memory:
        say(memory, *chatter(30), *LIFE)
        assert memory.sleep("ana", at=day(1)).turns_read == 33
        assert memory.sleep("ana", at=day(2)).turns_read == 0


def test_the_story_grows_by_a_few_chapters_a_month_however_often_one_sleeps(memory):
    for n in range(10):
        say(memory, f"I was promoted to grade {n + 2} and I am thrilled.", on=n)
        memory.sleep("ana", at=day(n, 60))
    assert len(memory.autobiography("ana")) == 1 + CHAPTERS_A_MONTH


def test_a_dry_run_says_what_sleep_then_does_and_changes_nothing(memory):
    say(memory, *LIFE, *chatter(10))
    before = memory.digest("ana")
    foreseen = memory.sleep("ana", at=day(30), budget=5, dry_run=True)
    assert memory.digest("ana") == before
    assert changed(foreseen, "derived") and changed(foreseen, "archived")
    assert all(change.why for change in foreseen.changes)
    assert memory.sleep("ana", at=day(30), budget=5).changes == foreseen.changes


def test_a_dry_run_sees_past_the_first_cycle_of_a_backlog(folder):
    with Memory(folder, sleep={"turns": 10}) as memory:
        say(memory, *chatter(35))
        foreseen = memory.sleep("ana", at=day(30), budget=20, dry_run=True)
        assert (foreseen.turns_read, len(changed(foreseen, "archived"))) == (35, 15)


def test_an_unknown_user_sleeps_without_coming_to_exist(memory):
    assert memory.sleep("nobody").changes == []
    assert list(memory.users()) == []


def test_a_user_erased_during_their_cycle_leaves_nothing_behind(memory, runtime, monkeypatch):
    say(memory, *LIFE)
    reflect = Reflecting.insights

    def erase_meanwhile(*arguments):
        memory.erase("ana")
        return reflect(*arguments)

    monkeypatch.setattr(Reflecting, "insights", erase_meanwhile)
    memory.sleep("ana")
    assert memory.digest("ana") == memory.digest("nobody")
    assert runtime.generations.reading(0).graph.scan(under(Mind, "key", "")) == []


def test_retention_is_reported_and_never_runs_ahead_of_the_real_clock(folder):
    with Memory(folder, retention_days=30) as memory:
        memory.add("ana", "This is long past.", timestamp="2020-01-01T00:00:00Z")
        today = memory.add("ana", "This is from today.")
        assert changed(memory.sleep("ana", dry_run=True), "expired")
        memory.sleep("ana", at="2090-01-01T00:00:00Z")
        assert active_turns(memory) == [today]
        assert memory.add("ana", "And this is still let in.")


def test_all_that_sleep_does_comes_out_the_same_in_a_rebuild(folder):
    rules = {"sleep": {"replay": True}, "forgetting": {"refiner_showings": 1, "derived_budget": 2}}
    with Memory(folder, **rules) as memory:
        home, hobby, sale, *rest = say(memory, *LIFE, *chatter(10))
        shown = ask(memory, "Lisbon hiking kayak", on=1, learn=True)
        memory.feedback("ana", [home, hobby], recall_id=shown.recall_id, at=day(1))
        memory.feedback("ana", rest[:3], at=day(1))
        report = memory.sleep("ana", at=day(30), budget=4)
        assert {c.change for c in report.changes} >= {"derived", "strengthened", "demoted", "archived"}
        memory.restore("ana", changed(report, "archived")[0][0])
        memory.forget("ana", sale)
        memory.sleep("ana", at=day(60), budget=3)
        before = memory.digest("ana")
        memory.rebuild()
        assert memory.digest("ana") == before
        assert memory.verify().ok
