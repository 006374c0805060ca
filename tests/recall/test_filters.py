"""A filter holds on every path, and what it allows is found however much it hides."""

import pytest

from hebbflow import Memory
from hebbflow_schemas.errors import InvalidInput
from tests.recall.chats import ask, day, ids, turn

QUESTION = "When is the invoice due?"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One faint match, with a neighbour and a learned link, among many strong ones."""
    crowd = [
        turn(f"crowd{n}", f"The invoice {n} is due.", on=20 + n / 100, metadata={"n": 1}) for n in range(150)
    ]
    faint = "Someone at the front desk mentioned an invoice while we were talking about lunch."
    tagged = {"channel": "sms", "n": 2, "labels": ["a"]}
    with Memory(tmp_path_factory.mktemp("filters"), embedder="static") as memory:
        memory.add_turns([*crowd, turn("wanted", faint, on=10, role="assistant", metadata=tagged)])
        memory.add_turns([turn("next", "Pay it.", on=30, conversation_id="about-wanted")])
        memory.add_turns([turn("work", "The invoice is due.", on=10, agent_id="work")])
        for _ in range(3):
            memory.feedback("ana", used=["wanted", "crowd0"], at=day(99))
        yield memory


@pytest.mark.parametrize(
    "only",
    [
        {"role": "assistant"},
        {"metadata": {"channel": "sms"}},
        {"metadata": {"n": 2.0, "labels": ["a"]}},
        {"metadata": {"channel": ["mail", "sms"]}},
        {"metadata": {"labels": "a"}},
        {"metadata": {"n": {"gt": 1}}},
        {"metadata": {"n": {"$gte": 2, "$lt": 3}}},
        {"metadata": {"n": {"ne": 1}}},
        {"metadata": {"n": {"in": [2, 7]}}},
        {"until": day(10)},
        {"since": day(10), "until": day(19)},
        {"as_of": day(15)},
        {"as_of": day(15), "until": day(50)},
    ],
    ids=str,
)
def test_a_filter_finds_a_faint_match_and_no_edge_leads_out_of_it(shared, only):
    assert ids(ask(shared, QUESTION, **only)) == ["wanted"]


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [({"channel": {"contains": "s"}}, "contains"), ({"OR": [{"n": 1}]}, "OR"), ({"n": {"gt": None}}, "gt")],
)
def test_a_filter_that_is_not_understood_is_refused_by_name(shared, metadata, cause):
    with pytest.raises(InvalidInput, match=cause):
        ask(shared, QUESTION, metadata=metadata)


def test_a_conversation_filter_keeps_its_neighbours(shared):
    assert sorted(ids(ask(shared, QUESTION, conversation_id="about-wanted"))) == ["next", "wanted"]


@pytest.mark.parametrize(
    "only",
    [
        {"metadata": {"channel": "sms", "n": 1}},
        {"metadata": {"n": "2"}},
        {"since": day(99)},
        {"as_of": day(9)},
    ],
    ids=str,
)
def test_a_filter_that_nothing_meets_gives_nothing(shared, only):
    assert ask(shared, QUESTION, **only).hits == []


def test_an_agent_recalls_only_its_own_memory(shared):
    assert ids(ask(shared, QUESTION, agent_id="work")) == ["work"]


def test_as_of_is_the_clock_unless_another_is_given(memory):
    memory.add_turns([turn("soup", "I cooked soup.", on=10), turn("rice", "I cooked rice.", on=0)])
    assert ids(memory.recall("ana", "What did I cook eleven days ago?", as_of=day(11)))[0] == "rice"


def test_only_the_shared_layers_of_another_agent_cross(folder):
    shares = [{"source": "home", "target": "work", "layers": ["core"]}] * 2
    with Memory(folder, recall={"share": shares}) as memory:
        memory.pin("ana", "Allergic to peanuts.", agent_id="home")
        memory.add_turns([turn("private", "The peanuts are behind the flour.", agent_id="home")])
        crossed = ask(memory, "peanuts", agent_id="work").hits
        assert [(hit.text, hit.layer) for hit in crossed] == [("Allergic to peanuts.", "cross-context")]
        assert ask(memory, "peanuts", agent_id="game").hits == []
