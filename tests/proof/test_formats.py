"""Old data is opened for ever, and data from a newer release is refused untouched."""

import json
import tarfile
from pathlib import Path

import msgspec
import pytest

from hebbflow import Memory
from hebbflow.journal import CATALOG
from hebbflow.projection import generations
from hebbflow.telemetry import metrics
from hebbflow_schemas import versions
from hebbflow_schemas.errors import Misconfigured
from hebbflow_schemas.names import owner_of
from tests.proof.frozen.freeze import observed
from tests.proof.story import sql, tell, turn_ids
from tests.streaming.twin import USERS

FROZEN = sorted((Path(__file__).parent / "frozen").glob("format-*"))


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: path.name)
def test_a_frozen_folder_opens_rebuilds_and_takes_writes(frozen, folder):
    with tarfile.open(frozen / "data.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    expected = json.loads((frozen / "expected.json").read_text())
    with Memory(folder, hebbian=expected["hebbian"], reader={"read_again": False}) as memory:
        assert observed(memory) == expected["users"]
        memory.rebuild()
        assert observed(memory) == expected["users"]
        memory.add("ana", "Years later.")
        memory.forget("ana", "t2")
        assert memory.verify().findings == []


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: path.name)
def test_a_frozen_export_is_imported(faults, frozen, folder):
    expected = json.loads((frozen / "expected.json").read_text())
    with Memory(folder, hebbian=expected["hebbian"], reader={"read_again": False}) as memory:
        assert memory.import_(frozen / "export.jsonl").refused == 0
        assert observed(memory) == expected["users"]


def test_a_newer_folder_is_refused_untouched(faults, folder):
    def files():
        return {
            path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()
        }

    with Memory(folder) as memory:
        tell(memory)
    (folder / "format.json").write_text(json.dumps({"format": versions.FORMAT + 1}))
    before = files()
    with pytest.raises(Misconfigured, match="newer hebbflow"):
        Memory(folder)
    assert files() == before


def test_the_projector_stops_at_a_newer_record_rather_than_skip_it(faults, folder, monkeypatch):
    with monkeypatch.context() as newer, Memory(folder) as memory:
        newer.setattr(versions, "FORMAT", versions.FORMAT + 1)
        memory.add("ana", "From the future.", turn_id="new", wait=False)
    journal = sql(folder / "journal.db", "SELECT * FROM journal")
    with Memory(folder) as memory, pytest.raises(Misconfigured, match="newer hebbflow"):
        memory.add("ana", "From today.")
    assert sql(folder / "journal.db", "SELECT * FROM journal") == journal
    monkeypatch.setattr(versions, "FORMAT", versions.FORMAT + 1)
    with Memory(folder) as memory:
        assert turn_ids(memory) == ["new"]


def test_a_notice_from_a_newer_release_stops_every_refresh(faults, runtime):
    runtime.journal.log.append(
        [runtime.journal.sealed(CATALOG, msgspec.msgpack.encode({"is": "unheard of"}))]
    )
    for _ in range(2):
        with pytest.raises(Misconfigured, match="newer hebbflow"):
            runtime.catalog.refresh()


@pytest.mark.parametrize(
    "body", [{"is": "said.3", "text": "x"}, {"is": "unheard of"}, {"is": "forgot", "ref": 7}], ids=str
)
def test_a_signed_record_that_cannot_be_read_halts_its_partition_and_no_other(twin, body):
    world = twin()
    worker, memory = world.worker(), world.replica()
    journal, (here, there) = worker.runtime.journal, (USERS[0], USERS[1])
    memory.add(here, "Before.", turn_id="before", wait=False)
    fields = {"owner": owner_of("default", here), "agent_id": "a", "event_id": "e", "at": 1, "received_at": 1}
    journal.log.append([journal.sealed(0, msgspec.msgpack.encode(fields | {"source": "api", "body": body}))])
    for user in (here, there):
        memory.add(user, "After.", turn_id="after", wait=False)
    world.drain(worker)
    assert (turn_ids(memory, here), turn_ids(memory, there)) == (["before"], ["after"])
    labels = {"stage": "projector", "partition": f"{world.topics.journal.name}/0", "reason": "upgrade"}
    assert metrics.REGISTRY.get_sample_value("hebbflow_halted", labels) == 1
    with pytest.raises(Misconfigured, match="Upgrade hebbflow"):
        memory.verify()
    world.assign(worker, ())
    worker.projection.step()
    assert metrics.REGISTRY.get_sample_value("hebbflow_halted", labels) is None


@pytest.mark.parametrize(("step", "advice"), [(1, "hebbflow migrate"), (-1, "Upgrade hebbflow")])
def test_a_worker_never_folds_into_a_generation_of_other_rules(twin, monkeypatch, step, advice):
    world = twin()
    worker = world.worker()
    world.produce("turns", {"user_id": USERS[0], "turn_id": "t", "text": "Hello."})
    monkeypatch.setattr(generations, "RULES_VERSION", generations.RULES_VERSION + step)
    world.drain(worker)
    projector = worker.runtime.generations.writing(0)
    assert projector.graph.watermark().offset == 0
    with pytest.raises(Misconfigured, match=advice):
        projector.advance(1)
