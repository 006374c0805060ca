"""Programs written against a release keep working, and what they stored comes through whole."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from itertools import count

import pytest
from neo4j import GraphDatabase

from hebbflow import Memory
from hebbflow.settings import RETIRED, load_settings
from infra.servers import Api, ServerError, Worker
from tests.compatibility.conftest import HERE
from tests.compatibility.program import seen
from tests.proof.oracles import bytes_in
from tests.serving import eventually


def observed(memory):
    return json.loads(json.dumps(seen(memory)))


def copy_of(written, folder):
    subprocess.run(["cp", "-r", "--sparse=always", written[0] / "data", folder], check=True)
    return folder


def test_the_history_that_is_compared_holds_one_of_everything(written):
    was = written[1]["seen"]
    assert (len(was["turns"]), was["pins"], was["instructions"]) == (6, ["Ana is vegan."], [["t2"]])
    assert [status for _, status, _ in was["commitments"]] == ["due", "kept"]
    assert was["edges"] and was["erased"] == [0, 1, [0, 2]] and was["gate"] == "PASS"


def test_a_released_program_runs_unchanged(written, run, folder):
    assert run("program.py", folder)["seen"] == written[1]["seen"]


def test_no_name_has_left_the_public_surface(released, run):
    gone = set(run("surface.py", env=released)) - set(run("surface.py"))
    assert gone == {f"setting.recall.{name}" for name in RETIRED}
    assert load_settings({"recall": dict.fromkeys(RETIRED, 0)}).recall == load_settings().recall


def test_a_folder_migrates_to_the_same_digest_and_is_then_read_again(written, folder):
    with Memory(copy_of(written, folder), reader={"read_again": False}) as memory:
        assert {"seen": observed(memory), "digest": memory.digest("ana")} == written[1]
    with Memory(folder) as memory:
        eventually(lambda: any(known.confidence for known in memory.profile("ana").instructions))
        assert observed(memory) == written[1]["seen"]
        digest = memory.digest("ana")
        memory.rebuild()
        assert memory.digest("ana") == digest and memory.verify().ok
        assert memory.forget("ana", "t1").bytes_gone
    assert b"bartholomew" not in bytes_in(folder)


def test_the_released_code_refuses_a_migrated_folder(written, released, run, folder):
    Memory(copy_of(written, folder)).close()
    with pytest.raises(AssertionError, match="from a newer hebbflow"):
        run("program.py", folder, env=released)


def test_a_migration_survives_a_kill_after_each_of_its_writes(written, tmp_path):
    for step in count():
        folder = copy_of(written, tmp_path / "data")
        killed = subprocess.run([sys.executable, HERE / "killed.py", folder, str(step)], check=False)
        with Memory(folder) as memory:
            assert observed(memory) == written[1]["seen"], step
            assert memory.verify().findings == [], step
            memory.forget("ana", "t1")
        assert b"bartholomew" not in bytes_in(folder), step
        shutil.rmtree(folder)
        if killed.returncode != -signal.SIGKILL:
            break
    assert killed.returncode == 0 and step > 10


def test_an_export_is_imported_whole(written, folder):
    with Memory(folder, reader={"read_again": False}) as memory:
        assert memory.import_(written[0] / "export.jsonl").refused == 0
        assert {"seen": observed(memory), "digest": memory.digest("ana")} == written[1]


@pytest.mark.slow
def test_a_deployment_migrates_by_one_command_while_it_serves(deployment, neo4j, released, run, tmp_path):
    with GraphDatabase.driver(neo4j.url) as driver:  # other tests have stamped the server as format 2
        driver.execute_query("MATCH (stamp:Format) DELETE stamp")
    new, old = dict(deployment.settings), deployment.settings | released
    api = deployment.enter_context(Api(tmp_path / "old-api", old))
    worker = deployment.enter_context(Worker(tmp_path / "old-worker", old))
    was = run("program.py", api.url, env=released)["seen"]
    with pytest.raises(ServerError, match="hebbflow migrate"):
        Worker(tmp_path / "too-early", new).start()

    served, done = [], threading.Event()

    def keep_asking():
        with Memory(api.url) as memory:
            while not done.is_set():
                turn_id = memory.add("ben", f"Ticket k{len(served)} is open.", turn_id=f"k{len(served)}")
                served.append(memory.recall("ben", turn_id).hits[0].turn_id == turn_id)

    (asking := threading.Thread(target=keep_asking)).start()
    migrate = [sys.executable, "-m", "hebbflow", "migrate"]
    subprocess.run(migrate, env=Api(tmp_path / "command", new).environment(), check=True)
    still_asking = asking.is_alive()
    done.set()
    asking.join()
    assert still_asking and len(served) > 1 and all(served)

    deployment.start()
    worker.stop()
    api.stop()
    assert observed(deployment.memory) == was
    assert deployment.turn_ids("ben") == {f"k{n}" for n in range(len(served))}
    eventually(lambda: any(known.confidence for known in deployment.memory.profile("ana").instructions))
    deployment.memory.migrate()
    assert deployment.memory.forget("ana", "t4").journal
    assert deployment.memory.verify().findings == []
