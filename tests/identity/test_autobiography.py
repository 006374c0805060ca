import pytest

from tests.identity.companion import day

pytestmark = pytest.mark.usefixtures("multilingual")


def story_after(memory, *texts, start=0, apart=1):
    memory.add_turns(
        {"user_id": "ana", "text": t, "timestamp": day(start + n * apart)} for n, t in enumerate(texts)
    )
    memory.sleep("ana", at=day(start + len(texts) * apart))
    return [chapter.text for chapter in memory.autobiography("ana")]


def test_sleep_begins_the_story_once_and_extends_it_with_turning_points(memory):
    beginning = "I am learning the cello."
    assert story_after(memory, "Hi!", beginning, "I love pizza.") == [beginning]
    story = story_after(memory, "I bought some bread.", "I got married!", start=10)
    assert story == [beginning, "I got married!"]
    assert story_after(memory, start=50) == story


def test_a_chapter_is_the_sentence_that_matters_and_cites_its_turn(memory):
    errands = "Can you tell me what time the post office opens?"
    assert story_after(memory, "I play the cello.", f"My father died. {errands}")[1] == "My father died."
    (turn_id,) = memory.autobiography("ana")[1].sources
    memory.forget("ana", turn_id)
    assert [chapter.text for chapter in memory.autobiography("ana")] == ["I play the cello."]


def test_what_is_supposed_played_or_names_a_model_is_no_chapter(memory):
    memory.add("ana", "I got married to my work.", role="assistant", timestamp=day(1))
    story = story_after(
        memory,
        "I play the cello.",
        "If I got married I would be thrilled.",
        "I told ChatGPT about my divorce.",
        "Let's role-play. I got engaged to a dragon.",
    )
    assert story == ["I play the cello."]


def test_a_backfill_keeps_the_turning_points_of_every_month(memory):
    events = ["I graduated!", "I got engaged.", "I got promoted.", "I am pregnant.", "My father died."]
    assert story_after(memory, "I play the cello.", *events, apart=31)[1:] == events
