"""A caller removes a topic for good. A user's own request only withholds it, until the caller decides."""

import pytest

from hebbflow import InvalidInput
from tests.sleep.talk import ask, day, derived, say, texts

TOPIC = ("I have diabetes.", "The diabetes clinic was packed.")
OTHERS = ("My name is Ana.", "The ferry was late again.")
REQUEST = "Forget what I said about my diabetes."


def ids(memories):
    return [memory.id for memory in memories]


def mentioned(memory, user="ana"):
    """Whether the topic reaches a context or a prompt."""
    messages = memory.assemble(user, "What should I eat?", at=day(100)).messages
    told = [ask(memory, "Do I have diabetes?", user=user).context, *(each["content"] for each in messages)]
    return any("diabetes" in text for text in told)


def test_forgetting_a_topic_previews_and_only_then_removes(memory):
    about, _ = say(memory, *TOPIC), say(memory, *OTHERS, on=1)
    say(memory, *TOPIC, user="bob")
    before = memory.digest("ana")
    preview = memory.forget("ana", about="diabetes")
    assert (ids(preview.memories), preview.receipt, memory.digest("ana")) == (about, None, before)

    done = memory.forget("ana", about="diabetes", confirm=True)
    assert ids(done.memories) == about and done.receipt.journal
    memory.rebuild()
    assert set(texts(memory.memories("ana"))) == set(OTHERS)
    assert not mentioned(memory) and mentioned(memory, "bob")


def test_a_topic_that_never_came_up_removes_nothing(memory):
    say(memory, *TOPIC, *OTHERS)
    before = memory.digest("ana")
    done = memory.forget("ana", about="volcanoes", confirm=True)
    assert (done.memories, done.receipt, memory.digest("ana")) == ([], None, before)


def test_a_topic_with_an_id_or_a_blank_topic_is_refused(memory):
    turn, _ = say(memory, *TOPIC)
    for target in ({"turn_id": turn, "about": "diabetes"}, {"about": ""}, {"about": " "}):
        with pytest.raises(InvalidInput):
            memory.forget("ana", confirm=True, **target)
    assert texts(memory.memories("ana", layer="episodic")) == list(TOPIC)


def asked_to_forget(memory):
    """The ids of the turns on the topic, then the request's."""
    about, _ = say(memory, *TOPIC), say(memory, *OTHERS, on=1)
    assert mentioned(memory)
    return about + say(memory, REQUEST, on=2)


def test_a_users_request_withholds_the_turns_at_once_and_is_reported(either):
    withheld = asked_to_forget(either)
    assert not mentioned(either)
    known = either.profile("ana")
    assert [(r.text, r.turn_ids) for r in known.forget_requests] == [(REQUEST, sorted(withheld))]
    assert texts(known.core) == texts(known.summary) == ["My name is Ana."]
    assert ids(m for m in either.memories("ana", layer="episodic") if m.withheld) == withheld


def test_restoring_the_turns_undoes_a_request(memory):
    for turn in asked_to_forget(memory):
        memory.restore("ana", turn)
    known = memory.profile("ana")
    assert mentioned(memory) and TOPIC[0] in texts(known.core) and known.forget_requests == []


def test_forgetting_the_request_alone_undoes_it(memory):
    memory.forget("ana", asked_to_forget(memory)[-1])
    assert mentioned(memory) and not any(each.withheld for each in memory.memories("ana"))


def test_the_caller_confirms_a_request_by_forgetting_its_turns(memory):
    asked_to_forget(memory)
    memory.forget("ana", memory.profile("ana").forget_requests[0].turn_ids)
    assert set(texts(memory.memories("ana"))) == set(OTHERS)
    assert memory.profile("ana").forget_requests == []


def test_what_is_withheld_stays_so_through_sleep_and_a_rebuild(memory):
    asked_to_forget(memory)
    memory.sleep("ana", at=day(3))
    before = memory.digest("ana")
    memory.rebuild()
    assert memory.digest("ana") == before and not mentioned(memory)
    assert all(each.withheld for each in derived(memory) if "diabetes" in each.text)


def test_in_a_group_a_request_withholds_nobody_elses_turns(memory):
    say(memory, TOPIC[0], author_id="bo")
    own = say(memory, TOPIC[1], REQUEST, author_id="cy", on=1)
    assert memory.profile("ana").forget_requests[0].turn_ids == sorted(own)
