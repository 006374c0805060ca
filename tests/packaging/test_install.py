"""The product as users get it: outside the checkout, and with the newest versions that its bounds allow."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv"]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_hebbflow_ingests_recalls_and_serves(source, tmp_path):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*UV, "build", "--wheel", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*UV, "pip", "install", "--python", "env", requirement, cwd=tmp_path)

    turns = [
        {"user_id": "ana", "turn_id": n, "text": text}
        for n, text in enumerate(["I keep bees.", "It rained."])
    ]
    (tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, turns)))
    assert (
        json.loads(run("env/bin/hebbflow", "ingest", "turns.jsonl", "--json", cwd=tmp_path))["accepted"] == 2
    )
    answer = json.loads(
        run("env/bin/hebbflow", "recall", "ana", "Which insects do I keep?", "--json", cwd=tmp_path)
    )
    assert answer["hits"][0]["turn_id"] == "0"

    everything = (
        "import hebbflow, importlib, pathlib, pkgutil\n"
        "for module in pkgutil.walk_packages(hebbflow.__path__, 'hebbflow.'):\n"
        "    module.name.endswith(('__main__', 'langgraph', 'openai_agents')) or '.wire.' in module.name \\\n"
        "        or importlib.import_module(module.name)\n"
        "print(*(path.name for path in pathlib.Path(hebbflow.__file__).parents[1].glob('hebbflow*/**/*.*')))"
    )
    shipped = run("env/bin/python", "-c", everything, cwd=tmp_path).split()
    assert {"py.typed", "turn.v1.json", "index.html"} <= set(shipped)
    fitted = ("ranker", "reader-multilingual", "reader-static", "aim-multilingual", "aim-minilm")
    assert {f"{name}.safetensors" for name in fitted} <= set(shipped)
