from base64 import b64encode, encodebytes
from random import Random

import pytest

from hebbflow_agents.text.speech import speech_in

DATA = Random(0).randbytes(900)


@pytest.mark.parametrize(
    "tag", ["think", "thinking", "reasoning", "tool_call", "tool_response", "tool_result", "function_calls"]
)
def test_an_assistants_workings_are_not_speech(tag):
    assert speech_in(f"<{tag}>One.\nTwo.</{tag}>\nHello. <{tag}>Three.</{tag}>Bye.", "assistant") == (
        "Hello. Bye."
    )


def test_workings_that_were_cut_off_run_to_the_end():
    assert speech_in("Hello. <think>The user seems", "assistant") == "Hello."


def test_a_user_may_write_about_such_tags():
    text = "Why does my model print <think>hm</think>?"
    assert speech_in(text, "user") == text


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize(
    ("data", "name"),
    [
        pytest.param(f"data:image/png;base64,{b64encode(DATA).decode()}", "[image]", id="data URL"),
        pytest.param("data:audio/ogg;codecs=opus;base64,T2dnUw==", "[audio]", id="with a parameter"),
        pytest.param(b64encode(DATA).decode(), "[data]", id="bare"),
        pytest.param(encodebytes(DATA).decode().strip(), "[data]", id="in lines"),
    ],
)
def test_inline_data_is_replaced_by_its_name(data, name, role):
    assert speech_in(f"Look: {data} Nice?", role) == f"Look: {name} Nice?"


@pytest.mark.parametrize(
    "text",
    [" 1 < 2, and <b>bold</b> ", "A" * 500, "GATTACA" * 80, "A long story. " * 60, "猫" * 500],
    ids=["markup", "scream", "gene", "prose", "no spaces"],
)
def test_speech_is_left_as_it_is(text):
    assert speech_in(text, "assistant") == text
