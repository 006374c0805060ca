import json

import pytest

from hebbflow_schemas.errors import InvalidInput
from tests.files.reading import reads, sample, texts, turns


def test_chatgpt_gives_what_the_user_saw_on_the_kept_branch():
    found = turns(sample("chatgpt.json"), user="ana")
    assert [(turn["turn_id"], turn["role"], turn["text"]) for turn in found] == [
        ("q", "user", "Where is Évora?"),
        ("kept", "assistant", "In Portugal."),
        ("thanks", "user", "Thanks"),
    ]
    assert {(turn["user_id"], turn["conversation_id"]) for turn in found} == {("ana", "c1")}


def test_times_follow_the_branch_even_where_the_export_disagrees():
    times = [turn["timestamp"] for turn in turns(sample("chatgpt.json"), user="ana")]
    assert sorted(set(times)) == times


def test_claude_follows_the_newest_branch_and_leaves_out_thinking():
    assert texts(sample("claude.json")) == ["Where is Évora?", "In Portugal."]


def test_claude_follows_the_branch_that_the_export_names():
    [conversation] = json.loads(sample("claude.json"))
    assert texts(json.dumps(conversation | {"current_leaf_message_uuid": "dropped"}))[-1] == "In Spain."


def test_claude_without_parents_is_read_in_order():
    assert len(texts(sample("claude.json").replace("parent_message_uuid", "other"))) == 3


def test_a_loop_of_parents_ends():
    assert len(texts(sample("chatgpt.json").replace('"parent": null', '"parent": "thanks"'))) == 3


def test_an_export_needs_an_owner():
    with pytest.raises(InvalidInput, match="Pass --user"):
        reads(sample("claude.json"))
