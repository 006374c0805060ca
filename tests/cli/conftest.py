import json
import sys
from dataclasses import dataclass

import pytest

from hebbflow.api.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def hebbflow(folder, monkeypatch, capsys):
    """Runs a command in this process, on the test's folder."""
    monkeypatch.setenv("HEBBFLOW_DATA", str(folder))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hebbflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Run(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def chat_log(tmp_path):
    said = ["I moved to Lisbon.", "My cat is Miso.", "The boiler is broken."]
    turns = [
        {"user_id": "ana", "turn_id": f"t{n}", "text": text, "timestamp": f"2025-03-0{n}T10:00:00Z"}
        for n, text in enumerate(said, 1)
    ]
    path = tmp_path / "turns.jsonl"
    path.write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    return path
