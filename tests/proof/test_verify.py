"""Verify names damage to the journal and drift between the stores."""

import shutil
import tempfile

import pytest

from hebbflow import HebbflowError, Memory
from hebbflow.admin import verify
from hebbflow.journal import Outgoing
from hebbflow_schemas.errors import Misconfigured
from hebbflow_schemas.queries import Point
from tests.proof.story import kinds, seen, sql, tell, turn_ids

HARBOUR = "instr(value, CAST('foggy' AS BLOB)) AND instr(value, CAST('passages' AS BLOB))"
OLD, NEW = "the old signing key", "the new signing key"


@pytest.fixture
def told(faults, memory):
    tell(memory)
    assert memory.verify().findings == []
    return memory


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("altered", "UPDATE journal SET value = CAST(value || 'x' AS BLOB)"),
        ("altered", "UPDATE journal SET value = x''"),
        ("removed", "UPDATE journal SET value = NULL"),
        ("removed", "DELETE FROM journal"),
    ],
)
def test_a_damaged_record_is_named_and_no_rebuild_loses_it_until_it_is_forgotten(told, folder, kind, damage):
    ((offset, key),) = sql(folder / "journal.db", f"SELECT offset, key FROM journal WHERE {HARBOUR}")
    sql(folder / "journal.db", f"{damage} WHERE key = ?", key)
    verification = told.verify(repair=True)
    first = verification.findings[0]
    assert (verification.ok, first.kind, first.offset, first.key) == (False, kind, offset, key)
    assert "'t5'" in first.detail
    with pytest.raises(HebbflowError, match="rebuild would lose"):
        told.rebuild()
    assert "t5" in turn_ids(told)
    told.forget("ana", "t5")
    assert told.verify().ok


def test_a_forged_record_is_named_and_never_applied(told, runtime, folder):
    before = seen(told)
    ((value,),) = sql(folder / "journal.db", f"SELECT value FROM journal WHERE {HARBOUR}")
    (offset,) = runtime.journal.log.append([Outgoing(0, "f" * 32, value.replace(b"t5", b"t7"))])
    assert [(finding.kind, finding.offset) for finding in told.verify().findings] == [("forged", offset)]
    told.rebuild()
    assert seen(told) == before


def test_a_copy_of_a_forgotten_record_brings_nothing_back(told, runtime, folder):
    ((key, value),) = sql(folder / "journal.db", f"SELECT key, value FROM journal WHERE {HARBOUR}")
    told.forget("ana", "t5")
    runtime.journal.log.append([Outgoing(0, key, value)])
    assert told.verify().ok
    assert "t5" not in turn_ids(told)
    assert not sql(folder / "journal.db", f"SELECT 1 FROM journal WHERE {HARBOUR}")


@pytest.mark.parametrize("table", ["Memory", "Edge", "Trace", "Moment", "Marker", "LedgerRow"])
def test_drift_in_the_graph_is_found_and_repaired(told, folder, table):
    told.forget("ana", "t4")
    before = seen(told)
    sql(folder / "graph.db", f"DELETE FROM {table} WHERE key = (SELECT min(key) FROM {table})")
    assert "graph" in kinds(told.verify())
    repaired = told.verify(repair=True)
    assert repaired.ok and repaired.findings
    assert seen(told) == before


def test_missing_and_stray_points_are_found_and_repaired(memory, runtime):
    tell(memory)
    before, vectors = seen(memory), runtime.generations.reading(0).vectors
    identifier, scope = next(vectors.ids(0, 1))[0]
    vectors.apply(0, [Point("e" * 32, scope, 0, 0, [], None, {1: 1.0})], [identifier], vectors.watermark(0))
    details = [finding.detail for finding in memory.verify().findings]
    assert details == ["1 points are missing", "1 points belong to no memory"]
    assert memory.verify(repair=True).ok
    assert seen(memory) == before


def test_a_journal_older_than_its_graph_takes_no_write_that_would_be_lost(faults, folder, tmp_path):
    with Memory(folder) as memory:
        memory.add("ana", "The first.", turn_id="first")
    shutil.copy(folder / "journal.db", tmp_path)
    with Memory(folder) as memory:
        tell(memory)
    shutil.copy(tmp_path / "journal.db", folder)
    with Memory(folder) as memory:
        with pytest.raises(Misconfigured, match="Restore the whole journal"):
            memory.add("ana", "This would go under the watermark.")
        assert "removed" in kinds(memory.verify())
    (folder / "graph.db").unlink()
    with Memory(folder) as memory:
        memory.add("ana", "The second.", turn_id="second")
        assert turn_ids(memory) == ["first", "second"]
        assert memory.verify().findings == []


def test_the_fresh_fold_has_no_file_that_a_kill_could_leave(told, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    files = []

    def agree(live, fresh, owner):
        with fresh.graph.store._database.reading() as db:
            files.extend(name for _, _, name in db.execute("PRAGMA database_list"))
        return True

    monkeypatch.setattr(verify, "_agree", agree)
    told.verify()
    assert files and not any(files) and not list(scratch.iterdir())


def test_a_rotated_key_signs_from_then_on_and_every_key_is_still_needed(faults, folder):
    with Memory(folder, signing_keys=[OLD]) as memory:
        tell(memory)
    with Memory(folder, signing_keys=[NEW, OLD]) as memory:
        memory.add("ana", "Signed anew.")
        before = seen(memory)
        memory.rebuild()
        assert seen(memory) == before
        assert memory.verify().ok
    assert len(sql(folder / "journal.db", "SELECT DISTINCT substr(value, 2, 4) FROM journal")) == 2
    for keys in ([OLD], [NEW]):
        with pytest.raises(Misconfigured, match="key"):
            Memory(folder, signing_keys=keys)
