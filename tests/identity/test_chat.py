from contextlib import ExitStack

import pytest

from hebbflow import InvalidInput, Memory
from hebbflow_agents.text.quoting import framed
from hebbflow_schemas.errors import Misconfigured, Unavailable
from tests.identity.companion import day, text_of
from tests.stand_ins.openai import CUT_OFF, OpenAIStandIn


def ending(reason, content):
    return {"choices": [{"finish_reason": reason, "message": {"content": content}}]}


@pytest.fixture
def answering(folder):
    """Gives a memory whose model has these answers and no more."""
    with ExitStack() as stack:

        def start(*answers, attempts=1):
            script = iter(answers)
            model = stack.enter_context(OpenAIStandIn(lambda body: next(script, 400)))
            settings = {"url": model.url, "model": "scripted", "attempts": attempts}
            return stack.enter_context(Memory(folder, model=settings)), model

        yield start


def turns(memory):
    stored = sorted((m for m in memory.memories("ana") if m.turn_id), key=lambda m: m.timestamp)
    return [(turn.role, turn.text) for turn in stored]


@pytest.mark.usefixtures("multilingual")
def test_chat_sends_the_prompt_and_records_both_turns_in_order_even_on_one_clock(answering):
    memory, model = answering("I will remind you about the vet tomorrow.", "Sleep well.")
    first = memory.chat("ana", "Biscuit is ill.", at=day(0))
    second = memory.chat("ana", "Good night.", at=day(0))
    assert [text for _, text in turns(memory)] == ["Biscuit is ill.", first.text, "Good night.", second.text]
    assert model.requests[1]["messages"] == second.prompt.messages
    assert text_of(second.prompt).count("Good night.") == 1
    assert memory.commitments("ana")[0].sources == [first.reply_id] and first.verdict is None


def test_a_provider_that_fails_loses_no_user_turn_and_leaves_no_half_answer(answering):
    half = "I promise to"
    failures = [CUT_OFF, 500, 401, 302, {}, {"choices": []}, " ", framed(["an echo"]), ending("stop", None)]
    failures += [ending(reason, half) for reason in ("error", "content_filter", "length")]
    memory, _ = answering(*failures, "Poor Biscuit.")
    for _ in failures:
        with pytest.raises(Unavailable):
            memory.chat("ana", "Biscuit is ill.", turn_id="t1")
        assert turns(memory) == [("user", "Biscuit is ill.")]
    reply = memory.chat("ana", "Biscuit is ill.", turn_id="t1")
    assert turns(memory) == [("user", "Biscuit is ill."), ("assistant", "Poor Biscuit.")]
    assert text_of(reply.prompt).count("Biscuit is ill.") == 1


def test_a_reply_that_reaches_the_token_limit_ends_with_a_whole_sentence(answering):
    memory, _ = answering(
        ending("length", "It costs 3.50 a day. I promise to pay 2.") | {"usage": "none"},
        ending("length", "Poor Biscuit! Tomorrow I will remind you not"),
    )
    assert memory.chat("ana", "How much?").text == "It costs 3.50 a day."
    assert memory.chat("ana", "Biscuit is ill.").text == turns(memory)[-1][1] == "Poor Biscuit!"


def test_a_passing_fault_is_retried_and_a_lasting_one_says_what_to_check(answering):
    memory, model = answering(429, "Hello.", 404, attempts=2)
    assert memory.chat("ana", "Hi").text == "Hello."
    with pytest.raises(Unavailable, match="404: check the model's name"):
        memory.chat("ana", "Hi")
    assert len(model.requests) == 3


def test_a_retry_after_success_gives_the_same_reply_without_asking_again(answering):
    memory, model = answering("Hello.", "Something else.")
    first, again = (memory.chat("ana", "Hi", turn_id="t1") for _ in range(2))
    assert (again.text, again.reply_id) == (first.text, first.reply_id)
    assert len(model.requests) == 1 and len(turns(memory)) == 2
    for message, agent_id in (("Another message", None), ("Hi", "coach")):
        with pytest.raises(InvalidInput, match="already names another message"):
            memory.chat("ana", message, turn_id="t1", agent_id=agent_id)


def test_a_refused_message_is_not_stored(answering):
    memory, model = answering("Hello.")
    for message, cause in ((" ", "empty"), ("word " * 100, "max_tokens")):
        with pytest.raises(InvalidInput, match=cause):
            memory.chat("ana", message, max_tokens=50)
    assert turns(memory) == model.requests == []


def test_what_the_reply_drew_on_is_recorded_as_used(answering):
    memory, _ = answering("Your beagle Biscuit hates thunder.")
    texts = ["My beagle Biscuit hates thunder.", *(f"Remark number {n}." for n in range(14))]
    ids = memory.add_turns({"user_id": "ana", "text": text} for text in texts).turn_ids
    memory.chat("ana", "What scares my beagle?")
    memory.sleep("ana")
    assert [node.id for node in memory.neighbourhood("ana", ids).nodes if node.used] == ids[:1]


@pytest.mark.usefixtures("multilingual")
def test_a_reply_that_claims_a_shared_past_carries_the_gates_verdict(answering):
    memory, _ = answering("You told me that you adopted a beagle.", *["I remember we went to Paris."] * 2)
    memory.add("ana", "I adopted a beagle.")
    assert memory.chat("ana", "Hi").verdict.status == "PASS"
    for _ in range(2):  # having said it once does not make it so
        assert memory.chat("ana", "Remember when we went to Paris?").verdict.status == "FAIL"


def test_a_missing_or_malformed_model_setting_is_named(memory, tmp_path):
    with pytest.raises(Misconfigured, match="HEBBFLOW_MODEL__URL"):
        memory.chat("ana", "Hi")
    with pytest.raises(Misconfigured, match="should look like"):
        Memory(tmp_path / "other", model={"url": "no-scheme/v1"})
    Memory(tmp_path / "other").close()
