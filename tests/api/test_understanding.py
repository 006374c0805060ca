"""Seeing, correcting and forgetting what was understood, with the default models, in a folder and by URL."""

import secrets
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from hebbflow import InvalidInput, Memory
from infra.servers import Api

SAID = {
    "allergy": "I have a severe peanut allergy.",
    "rule": "From now on, always answer me in Spanish.",
    "cat": "My cat is called Miso.",
    "divorce": "My divorce from Tom was finalised in January.",
    "lawyer": "The divorce lawyer sent her last bill.",
    "boiler": "The boiler is making that noise again.",
}


@pytest.fixture(scope="module", params=["folder", "url"])
def memory(request, tmp_path_factory):
    """Shared, because the models are slow to load. Each test has a user of its own."""
    location = tmp_path_factory.mktemp("understanding")
    with ExitStack() as stack:
        if request.param == "url":
            location = stack.enter_context(Api(location, {})).url
        yield stack.enter_context(Memory(location))


@pytest.fixture
def user(memory):
    user, start = secrets.token_hex(4), datetime.now(UTC) - timedelta(days=1)
    memory.add_turns(
        {
            "user_id": user,
            "turn_id": name,
            "conversation_id": name,
            "text": text,
            "timestamp": start + timedelta(hours=hour),
        }
        for hour, (name, text) in enumerate(SAID.items(), 1)
    )
    return user


def line_from(memory, user, turn_id):
    (line,) = (known for known in memory.profile(user).summary if known.sources == [turn_id])
    return line


def turn_ids(memory, user):
    return {each.turn_id for each in memory.memories(user)} - {None}


def test_the_summary_says_why_each_line_was_kept_and_is_in_every_prompt(memory, user):
    pin = memory.pin(user, "Is vegan.")
    summary, allergy = memory.profile(user).summary, line_from(memory, user, "allergy")
    assert (summary[0].id, summary[0].why) == (pin.id, "It was pinned.")
    assert f"confidence {allergy.confidence:.2f}" in allergy.why
    assert SAID["allergy"][slice(*allergy.span)] == allergy.text
    assert "standing instruction" in line_from(memory, user, "rule").why
    assert {known.id for known in summary} <= set(memory.assemble(user, "Hello!").memories)


def test_a_pin_in_a_lines_slot_corrects_it(memory, user):
    wrong = line_from(memory, user, "allergy")
    right = memory.pin(user, "Is allergic to cashews, not peanuts.", slot=wrong.slot)
    profile = memory.profile(user)
    assert {wrong.id, right.id} & {known.id for known in profile.summary} == {right.id}
    assert [known.replaced_by for known in profile.history if known.id == wrong.id] == [right.id]


def test_an_unpinned_line_stays_out_of_the_summary_and_its_turn_is_kept(memory, user):
    memory.unpin(user, line_from(memory, user, "rule").id)
    memory.sleep(user)
    memory.rebuild()
    assert not any("Spanish" in known.text for known in memory.profile(user).summary)
    assert turn_ids(memory, user) == set(SAID)


def test_forgetting_a_topic_removes_nothing_until_it_is_confirmed(memory, user):
    before, topic = memory.digest(user), {"divorce", "lawyer"}
    preview = memory.forget(user, about="my divorce")
    assert ({each.id for each in preview.memories}, preview.receipt) == (topic, None)
    assert memory.digest(user) == before

    done = memory.forget(user, about="my divorce", confirm=True)
    assert done.memories == preview.memories and done.receipt.found and done.receipt.journal
    assert turn_ids(memory, user) == set(SAID) - topic
    assert not any("divorce" in each.text for each in memory.memories(user))


def test_confirming_a_topic_that_never_came_up_removes_nothing(memory, user):
    done = memory.forget(user, about="quantum computing", confirm=True)
    assert (done.memories, done.receipt, turn_ids(memory, user)) == ([], None, set(SAID))
    with pytest.raises(InvalidInput, match="takes no id"):
        memory.forget(user, "cat", about="my divorce", confirm=True)
    with pytest.raises(InvalidInput, match='"about"'):
        memory.forget(user, about=" ", confirm=True)


def test_what_a_user_asks_to_be_forgotten_leaves_recall_and_can_be_restored(memory, user):
    def recalled():
        return {hit.id for hit in memory.recall(user, "When was my divorce finalised?", learn=False).hits}

    memory.add(user, "Please forget what I said about my divorce.")
    (request,) = memory.profile(user).forget_requests
    assert "divorce" in request.turn_ids and "divorce" not in recalled()
    memory.restore(user, "divorce")
    assert "divorce" in recalled()


def test_a_recall_says_whether_it_is_answered_and_how_sure_each_hit_is(memory, user):
    known = memory.recall(user, "What is my cat called?", learn=False)
    unknown = memory.recall(user, "Which university did I study at?", learn=False)
    assert (known.answered, unknown.answered) == (True, False)
    assert "Miso" in known.hits[0].text
    assert all(0 <= hit.confidence < known.hits[0].confidence <= 1 for hit in unknown.hits)


def test_assemble_puts_recent_turns_before_the_message_and_repeats_none_that_is_stored(memory, user):
    recent = [SAID["boiler"], "Shall I find a plumber?"]
    prompt = memory.assemble(user, "Yes please.", conversation_id="boiler", recent=recent)
    assert [each["role"] for each in prompt.messages[-2:]] == ["assistant", "user"]
    whole = "\n".join(each["content"] for each in prompt.messages)
    assert [whole.count(text) for text in (*recent, "Yes please.")] == [1, 1, 1]
    assert prompt.recall_id and "boiler" in prompt.memories
    assert turn_ids(memory, user) == set(SAID)


def test_migrating_a_current_memory_changes_nothing(memory, user):
    before = memory.digest(user)
    assert memory.migrate().done and memory.digest(user) == before
