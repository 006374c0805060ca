"""Real messages, with the default models: ones that point back, ones with no answer, and other languages."""

import pytest

from hebbflow import Memory
from tests.recall.chats import ask, chores, day, ids, turn

FILMS = "Three to try:\n1. Stalker, slow and strange.\n2. Heat, a long heist.\n3. Amélie, light and warm."


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    history = [
        *chores(),
        turn("bees", "my beehive swarmed again and i lost half the colony", on=20),
        turn("violin", "Ich spiele seit zehn Jahren Geige in einem Orchester.", on=30),
        turn("nuts", "btw i have a severe walnut allergy", on=40),
        turn("films", "any film ideas for tonight", on=95, conversation_id="latest"),
        turn("list", FILMS, on=95.001, conversation_id="latest", role="assistant"),
    ]
    settings = {"embedder": "multilingual", "reader": {"model": "multilingual"}}
    with Memory(tmp_path_factory.mktemp("messages"), **settings) as memory:
        memory.add_turns(history)
        yield memory


@pytest.mark.parametrize(
    ("question", "answer"),
    [("¿Qué les pasó a mis abejas?", "bees"), ("which instrument do i play", "violin")],
)
def test_a_question_finds_what_was_said_in_another_language(shared, question, answer):
    assert ids(ask(shared, question))[0] == answer


@pytest.mark.parametrize("message", ["suggest a cake to bake", "hey", "Wie wird das Wetter morgen?"])
def test_what_must_be_known_is_in_every_context(shared, message):
    assert "walnut allergy" in ask(shared, message).context


def test_a_question_with_no_answer_says_so_and_costs_little(shared):
    known, unknown = ask(shared, "what happened to my beehive?"), ask(shared, "whats my shoe size")
    assert (known.answered, unknown.answered) == (True, False)
    assert unknown.tokens < 150
    assert known.hits[0].confidence > 2 * max(hit.confidence for hit in unknown.hits)


@pytest.mark.parametrize("question", ["what did we talk about last time", "¿de qué hablamos la última vez?"])
def test_last_time_is_the_latest_conversation(shared, question):
    assert ids(ask(shared, question))[:2] == ["films", "list"]


@pytest.mark.parametrize(("choice", "item"), [("I'll go with the third one", "Amélie"), ("#2 pls", "Heat")])
def test_a_choice_brings_back_its_item_of_the_assistants_list(shared, choice, item):
    first = ask(shared, choice, at=day(95.002)).hits[0]
    assert item in first.text and "Stalker" not in first.text
