"""A data folder through restarts, kills and rivals."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hebbflow import Memory, Misconfigured

TURNS = [
    {"user_id": "ana", "text": "I sold the kayak.", "turn_id": "1", "timestamp": "2025-03-01T10:00:00Z"},
    {"user_id": "ana", "text": "The buyer was from Porto.", "timestamp": "2025-03-01T10:01:00Z"},
]


def python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=False
    )


def test_a_turn_sent_three_times_at_once_and_after_a_restart_counts_once(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HEBBFLOW_SIGNING_KEYS", "ab" * 32)  # a turn with no id is named by the key
    with Memory(tmp_path / "once") as memory:
        memory.add_turns(TURNS)
        once = memory.digest("ana")
    with Memory(folder) as memory, ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(memory.add_turns, [TURNS * 3] * 3))
    assert (sum(r.accepted for r in reports), sum(r.duplicates for r in reports)) == (2, 16)
    with Memory(folder) as memory:
        assert memory.add_turns(TURNS).duplicates == 2
        assert memory.digest("ana") == once


WRITE_AND_DIE = """
import os, signal, sys
from hebbflow import Memory
memory = Memory(sys.argv[1])
for start in range(0, 500, 50):
    turns = [dict(user_id="ana", turn_id=n, text=f"Locker k{n} is full.") for n in range(start, start + 50)]
    memory.add_turns(turns, wait=start < 400)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_acknowledged_turns_can_all_be_recalled_after_a_kill(folder):
    assert python(WRITE_AND_DIE, folder).returncode == -signal.SIGKILL
    with Memory(folder) as memory:
        everything = memory.verify()
        assert everything.ok, everything.findings
        for n in range(500):
            result = memory.recall("ana", f"k{n}", limit=3, learn=False)
            assert str(n) in [hit.turn_id for hit in result.hits]


def test_a_second_process_is_pointed_to_serve(memory, folder):
    done = python("import sys, hebbflow; hebbflow.Memory(sys.argv[1])", folder)
    assert "Misconfigured" in done.stderr and "hebbflow serve" in done.stderr
    assert memory.add("ana", "The first is unharmed.")


def test_another_embedder_is_refused_with_both_names_and_the_way_to_migrate(folder):
    Memory(folder).close()
    with pytest.raises(Misconfigured, match=r"'static'.*'minilm'.*hebbflow rebuild --embedder minilm"):
        Memory(folder, embedder="minilm")
    Memory(folder).close()  # the refusal left no lock behind


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(Misconfigured, match=r"cannot use .* as a data folder"):
        Memory(tmp_path / "notes")


@pytest.mark.parametrize(
    "location", ["", "localhost:8080", "127.0.0.1:8080/v1", "htp://localhost", "http://"]
)
def test_a_mistyped_address_does_not_become_a_folder(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Misconfigured, match="URL"):
        Memory(location)
    assert list(tmp_path.iterdir()) == []


def test_importing_and_asking_for_help_load_no_driver_and_no_model():
    done = python(
        "import sys, hebbflow, hebbflow.api.cli\n"
        "hebbflow.api.cli.app(['--help'], standalone_mode=False)\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    assert "recall" in done.stdout
    heavy = "aiokafka faust neo4j qdrant_client qdrant_edge onnxruntime tokenizers numpy duckdb fastapi mcp"
    assert set(done.stderr.split()) & {*heavy.split(), "huggingface_hub", "sqlite3"} == set()
