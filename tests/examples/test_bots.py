import io
import runpy
from pathlib import Path

import pytest

from hebbflow import Memory
from tests.stand_ins.openai import OpenAIStandIn

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("bot", ["openai_bot.py", "langgraph_bot.py"])
def test_a_bot_shows_the_model_what_its_user_said_in_an_earlier_run(bot, folder, monkeypatch, capsys):
    def run(user, message):
        monkeypatch.setattr("sys.argv", [bot, user])
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{message}\n\n"))
        runpy.run_path(str(EXAMPLES / bot), run_name="__main__")
        assert capsys.readouterr().out == "Noted.\n"
        return model.requests[-1]["messages"][0]["content"]

    with OpenAIStandIn(lambda _: "Noted.") as model:
        monkeypatch.setenv("HEBBFLOW_DATA", str(folder))
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for tracing in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
            monkeypatch.setenv(tracing, "false")
        assert "Miso" not in run("ana", "My cat is Miso.")
        assert "My cat is Miso." in run("ana", "What is my cat called?")
        assert "Miso" not in run("bob", "What is my cat called?")
    with Memory(folder) as memory:
        assert {each.role for each in memory.memories("ana") if each.turn_id} == {"user", "assistant"}


def test_the_openai_bot_needs_five_lines_of_hebbflow():
    code = (EXAMPLES / "openai_bot.py").read_text().split('"""')[-1]
    assert sum("memory" in line.lower() for line in code.splitlines()) == 5
