"""Nothing acknowledged is lost, and all of it recovers with no operator."""

import shutil
import subprocess
import sys

from hebbflow import Memory
from hebbflow.stores.vectors.edge import EdgeVectors
from tests.proof.story import seen, tell, turn_ids

FILLS_THE_DISK = """
import os, resource, signal, sys
from hebbflow import HebbflowError, Memory

def add(n):
    print(memory.add("ana", f"Parcel {n} came. " * 50, turn_id=f"p{n}"), flush=True)

memory, limits = Memory(sys.argv[1]), resource.getrlimit(resource.RLIMIT_FSIZE)
add(0)
resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, limits[1]))
try:
    for n in range(1, 1000):
        add(n)
except HebbflowError:
    assert memory.recall("ana", "Which parcel came?").hits
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    add(1000)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_full_disk_fails_loudly_and_neither_it_nor_a_kill_loses_an_acknowledged_turn(folder):
    child = subprocess.run([sys.executable, "-c", FILLS_THE_DISK, folder], capture_output=True, text=True)
    acknowledged = child.stdout.split()
    assert (child.returncode, acknowledged[-1:]) == (-9, ["p1000"]), child.stderr
    with Memory(folder) as memory:
        assert set(acknowledged) <= set(turn_ids(memory))
        assert memory.verify().findings == []


def test_the_index_is_not_written_on_a_full_disk_and_catches_up_after(memory, monkeypatch):
    tell(memory)
    full = shutil.disk_usage(".")._replace(free=0)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: full)
        report = memory.add_turns([{"user_id": "ana", "turn_id": "late", "text": "A zeppelin flew by."}])
        assert (report.accepted, report.recallable) == (1, False)
        found = memory.recall("ana", "Who bought the kayak?")
        assert (found.degraded, found.hits[0].id) == (["vectors"], "t2")
    assert memory.verify().findings == []
    assert memory.recall("ana", "What about the zeppelin?").hits[0].id == "late"


def test_with_the_vectors_down_recall_answers_from_the_graph_says_so_and_does_not_learn(folder, monkeypatch):
    with Memory(folder) as memory:
        tell(memory)
        before = seen(memory)

    def down(store):
        raise OSError("Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(EdgeVectors, "_open", down)
        with Memory(folder) as memory:
            found = memory.recall("ana", "Who bought the kayak?")
            assert (found.degraded, found.hits[0].id) == (["vectors"], "t2")
            report = memory.add_turns([{"user_id": "ben", "turn_id": "late", "text": "A zeppelin flew by."}])
            assert (report.accepted, report.recallable) == (1, False)
            patch.undo()
            assert seen(memory) == before
            assert memory.recall("ben", "What about the zeppelin?").hits[0].id == "late"
