"""Recall inside a conversation, where most messages are not whole questions."""

import pytest

from hebbflow import Memory
from tests.recall.chats import ask, chores, ids, turn

HISTORY = [
    *chores(),
    turn("race", "The marathon was in Rotterdam."),
    turn("home", "I live in Porto."),
    turn("pasta", "The pasta recipe needs anchovies and capers."),
    turn("lol", "lol ok thanks"),
]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("chat"), embedder="static") as memory:
        memory.add_turns(HISTORY)
        yield memory


def turns_in(result):
    return [hit.id for hit in result.hits if hit.turn_id]


@pytest.mark.parametrize("question", ["and where was that?", "where?", "which city was it in?"])
def test_a_follow_up_borrows_the_turns_before_it(shared, question):
    assert ids(ask(shared, question, recent=["I keep thinking of that marathon."]))[0] == "race"


@pytest.mark.parametrize(
    ("question", "answer"),
    [("Where do I live?", "home"), ("Why Rotterdam?", "race"), ("lamp and rug", "chore")],
)
def test_a_whole_question_borrows_nothing(shared, question, answer):
    result = ask(shared, question, recent=["The pasta recipe needs anchovies and capers, right?"])
    assert ids(result)[0].startswith(answer)
    assert result.context == ask(shared, question).context


@pytest.mark.parametrize(
    "message",
    ["lol", "ok thanks!", "👍", "Good morning!", "", "  ", "fair enough", "Have a nice weekend!", "brb"],
)
def test_small_talk_recalls_no_history_whatever_came_before(shared, message):
    assert turns_in(ask(shared, message)) == []
    assert turns_in(ask(shared, message, recent=["I keep thinking of that marathon."])) == []


def test_small_talk_still_carries_standing_instructions(memory):
    memory.add_turns([turn("rule", "From now on, always answer in French."), *chores(5)])
    assert [hit.kind for hit in ask(memory, "hi").hits] == ["instruction"]


@pytest.mark.parametrize("question", ["Explain quantum entanglement.", "Who won the 1998 election in Peru?"])
def test_a_new_subject_brings_back_little(shared, question):
    assert len(turns_in(ask(shared, question))) <= 3


def test_a_known_subject_fills_the_context(shared):
    assert len(ask(shared, "What happened in the hallway?").hits) > 20


def test_what_is_already_in_the_prompt_is_left_out_and_crowds_out_nothing(shared):
    in_prompt = [f"chore{n}" for n in range(75)]
    found = set(ids(ask(shared, "hallway", exclude=in_prompt)))
    assert found.isdisjoint(in_prompt)
    assert found >= {f"chore{n}" for n in range(75, 80)}


def test_excluding_a_turn_excludes_what_was_derived_from_it(memory):
    memory.add_turns([turn("name", "My name is Ana.")])
    assert ask(memory, "What is my name?", exclude=["name"]).hits == []


def test_past_its_deadline_a_recall_gives_the_direct_hits_and_says_so(shared):
    hurried = ask(shared, "Who painted the lamp?", deadline_ms=0)
    assert hurried.degraded == ["deadline"]
    assert hurried.hits[0].text == "Painted the lamp in the hallway."
    assert not any("sequence" in hit.via for hit in hurried.hits)
    assert ask(shared, "Who painted the lamp?", deadline_ms=600_000).degraded == []


def test_the_current_conversation_wins_a_tie(memory):
    memory.add_turns(
        [turn("a", "The parcel is red.", speaker="A"), turn("b", "The parcel is red.", speaker="B")]
    )
    for here in "ab":
        assert ids(ask(memory, "parcel", in_conversation=f"about-{here}"))[0] == here


def test_a_question_that_lists_exact_codes_brings_back_each_of_them(memory):
    memory.add_turns(
        {"user_id": "ana", "turn_id": f"k{n}", "text": f"Locker k{n} is full."} for n in range(200)
    )
    codes = [f"k{n}" for n in range(0, 200, 20)]
    assert {hit.id for hit in memory.recall("ana", " ".join(codes)).hits} >= set(codes)
