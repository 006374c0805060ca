"""What goes in comes back, to its owner alone, through a folder and through a URL."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import MappingProxyType
from uuid import uuid4

import numpy as np
import pytest

from hebbflow import Forbidden, HebbflowError, InvalidInput, Turn


def texts(memory, user="ana", **whose):
    return sorted(each.text for each in memory.memories(user, **whose) if each.turn_id)


def recalled(memory, question, user="ana", **options):
    return [hit.text for hit in memory.recall(user, question, learn=False, **options).hits]


def test_a_turn_can_be_recalled_as_soon_as_add_returns(anywhere):
    anywhere.add("ana", "The boiler is broken.")
    turn_id = anywhere.add("ana", "I moved to Lisbon.", speaker="Ana", metadata={"channel": "web"})
    result = anywhere.recall("ana", "Where did I move to?")
    assert (result.hits[0].turn_id, result.hits[0].metadata) == (turn_id, {"channel": "web"})
    assert all(hit.text in result.context for hit in result.hits)


def test_sixteen_threads_with_the_same_turn_ids_each_see_only_their_own_user(anywhere):
    def converse(thread):
        user = ("ana", "bob")[thread % 2]
        for n in range(4):
            anywhere.add(user, f"Parcel {thread // 2}-{n} is for {user}.", turn_id=f"{thread // 2}-{n}")
            found = [hit.text for hit in anywhere.recall(user, "Who is the parcel for?").hits]
            assert found and all(text.endswith(f"{user}.") for text in found)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(converse, range(16)))
    assert len(texts(anywhere, "ana")) == len(texts(anywhere, "bob")) == 32


def test_tenants_with_the_same_user_and_turn_ids_share_nothing(anywhere):
    other = uuid4().hex
    anywhere.add("ana", "My cat is Miso.", turn_id="1")
    anywhere.add("ana", "My cat is Tofu.", turn_id="1", tenant=other)
    anywhere.erase("ana")
    assert recalled(anywhere, "cat") == []
    assert recalled(anywhere, "cat", tenant=other) == ["My cat is Tofu."]


def test_a_turn_cannot_leave_the_tenant_of_its_request(anywhere):
    with pytest.raises(Forbidden, match="another tenant"):
        anywhere.add_turns([{"user_id": "ana", "text": "Hello there.", "tenant": "elsewhere"}])


def test_each_agent_has_a_memory_of_its_own(anywhere):
    anywhere.add("ana", "The password hint is lighthouse.", agent_id="tutor")
    anywhere.add("ana", "The lighthouse was closed.", agent_id="guide")
    assert recalled(anywhere, "lighthouse", agent_id="guide") == ["The lighthouse was closed."]
    assert recalled(anywhere, "lighthouse") == []
    anywhere.erase("ana", agent_id="guide")
    assert texts(anywhere) == ["The password hint is lighthouse."]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_highest_revision_wins_in_any_order(anywhere, order):
    for revision in order:
        anywhere.add("ana", f"The gate code is {('1111', '2222')[revision]}.", turn_id="1", revision=revision)
    assert recalled(anywhere, "gate code 1111") == ["The gate code is 2222."]


@pytest.mark.parametrize("shape", [dict, Turn])
def test_an_edit_that_gives_only_new_text_keeps_the_turns_other_fields(anywhere, shape):
    kept = {
        "role": "assistant",
        "speaker": "Nova",
        "agent_id": "tutor",
        "conversation_id": "c1",
        "timestamp": datetime(2025, 3, 1, tzinfo=UTC),
        "metadata": {"channel": "web"},
    }
    anywhere.add("ana", "The gate code is 1111.", turn_id="1", **kept)
    edit = shape(user_id="ana", turn_id="1", revision=1, text="The gate code is 2222.")
    assert anywhere.add_turns([edit]).accepted == 1
    (stored,) = (each for each in anywhere.memories("ana") if each.turn_id)
    assert stored.model_dump(include={"text", *kept}) == kept | {"text": "The gate code is 2222."}


def test_an_edit_can_set_a_field_back_to_its_default(anywhere):
    anywhere.add("ana", "Gate 1.", turn_id="1", role="assistant", metadata={"channel": "web"})
    anywhere.add_turns(
        [Turn(user_id="ana", turn_id="1", revision=1, text="Gate 2.", role="user", metadata={})]
    )
    (stored,) = (each for each in anywhere.memories("ana") if each.turn_id)
    assert (stored.text, stored.role, stored.metadata) == ("Gate 2.", "user", {})


def test_other_text_under_a_used_turn_id_is_reported_and_only_the_same_text_is_a_duplicate(anywhere):
    first = {"user_id": "ana", "turn_id": "1", "text": "The kettle is blue."}
    anywhere.add_turns([first])
    report = anywhere.add_turns([first, first | {"text": "The door is green."}])
    assert (report.accepted, report.duplicates, report.turn_ids) == (0, 1, ["1", None])
    assert [(each.index, each.turn_id) for each in report.rejected] == [(1, "1")]
    with pytest.raises(InvalidInput, match="already names another turn"):
        anywhere.add("ana", "The door is green.", turn_id="1")
    assert texts(anywhere) == ["The kettle is blue."]


@pytest.mark.parametrize("order", [1, -1])
def test_a_regenerated_reply_displaces_the_old_one_in_any_order(anywhere, order):
    replies = [
        {"turn_id": "r1", "text": "Take the ferry at nine."},
        {"turn_id": "r2", "text": "Take the ferry at ten.", "replaces": "r1"},
    ]
    for reply in replies[::order]:
        anywhere.add_turns([{"user_id": "ana", "role": "assistant", **reply}])
    assert recalled(anywhere, "ferry at nine") == ["Take the ferry at ten."]


def test_the_text_parts_of_openai_content_are_remembered(anywhere):
    parts = [{"type": "text", "text": "My cat is Miso"}, {"type": "image_url", "image_url": {"url": "x"}}]
    anywhere.add("ana", content=parts)
    anywhere.add("bob", parts)
    assert texts(anywhere, "ana") == texts(anywhere, "bob") == ["My cat is Miso"]


def test_a_bare_tool_call_is_skipped(anywhere):
    message = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function"}]}
    report = anywhere.add_turns([{"user_id": "ana", **message}])
    assert (report.accepted, report.skipped, report.rejected) == (0, 1, [])
    assert anywhere.add("ana", **message, refusal=None) is None
    assert texts(anywhere) == []


def test_broken_characters_are_replaced_and_cost_the_batch_nothing(anywhere):
    sent = ["a <|endoftext|> b", "nul \0 here", "half \ud83d pair", "plain words"]
    assert anywhere.add_turns([{"user_id": "ana", "text": text} for text in sent]).accepted == 4
    assert texts(anywhere) == ["a <|endoftext|> b", "half \ufffd pair", "nul \ufffd here", "plain words"]
    assert recalled(anywhere, "half \ud83d pair \0")[0] == "half \ufffd pair"


def test_the_values_that_python_programs_hold_are_accepted(anywhere):
    user, moment = uuid4(), datetime(2025, 3, 1, tzinfo=UTC)
    turns = [
        Turn(user_id=str(user), text="From a model."),
        MappingProxyType({"user_id": user, "text": "From a mapping.", "turn_id": np.int64(7)}),
        {"user_id": user, "text": "With a time.", "timestamp": moment, "metadata": {"seen": moment}},
    ]
    report = anywhere.add_turns(iter(turns))
    assert (report.accepted, report.turn_ids[1]) == (3, "7")
    assert recalled(anywhere, "time", user, metadata={"seen": moment}) == ["With a time."]


def test_a_write_that_does_not_wait_is_still_applied(anywhere):
    report = anywhere.add_turns([{"user_id": "ana", "text": "I keep bees."}], wait=False)
    assert (report.accepted, report.recallable) == (1, False)
    anywhere.digest("ana")  # waits for all that was written
    assert "I keep bees." in texts(anywhere)


def test_listing_crosses_pages_and_requests(anywhere):
    report = anywhere.add_turns({"user_id": "ana", "text": f"n{n}", "turn_id": n} for n in range(1005))
    assert report.turn_ids == [str(n) for n in range(1005)]
    assert len(set(texts(anywhere))) == 1005


def test_a_misspelt_argument_is_refused_by_name(anywhere):
    with pytest.raises(InvalidInput, match="converstion_id"):
        anywhere.add("ana", "Hello.", converstion_id="1")
    with pytest.raises(InvalidInput, match='"agent" is not known'):
        anywhere.recall("ana", "Hello?", agent="tutor")


def test_a_closed_memory_says_so(anywhere):
    anywhere.close()
    with pytest.raises(HebbflowError, match="closed"):
        anywhere.recall("ana", "Anything?")
