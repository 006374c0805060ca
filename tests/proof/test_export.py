"""An export is the backup, and the way from one deployment to another."""

import json

import pytest

from hebbflow import InvalidInput, Memory, Misconfigured
from hebbflow.api.client.export_file import read_export, write_export
from hebbflow_schemas.errors import Forbidden
from tests.proof.story import seen, tell, turn_ids


@pytest.fixture
def exported(faults, memory, tmp_path):
    tell(memory)
    tell(memory, "ben")
    memory.forget("ana", "t1")
    memory.add(
        "ana", "The harbour\u2028froze.\r\n", turn_id="t5", revision=1, timestamp="2025-03-06T10:00:00Z"
    )
    memory.export(path := tmp_path / "ana.jsonl", "ana")
    return path


@pytest.fixture
def elsewhere(faults, tmp_path):
    with Memory(tmp_path / "elsewhere") as memory:
        yield memory


def test_a_user_who_is_exported_erased_and_imported_elsewhere_is_the_same(exported, memory, elsewhere):
    before = seen(memory)
    memory.erase("ana")
    first, second = elsewhere.import_(exported), elsewhere.import_(exported)
    assert (first.refused, second.accepted, second.duplicates) == (0, 0, first.accepted)
    assert seen(elsewhere) == before
    assert turn_ids(elsewhere, "ben") == []
    assert elsewhere.verify().ok


def test_an_export_holds_nothing_forgotten_and_keeps_it_from_coming_back(exported, elsewhere):
    assert "Northwind" not in exported.read_text()
    assert exported.stat().st_mode & 0o077 == 0
    elsewhere.import_(exported)
    with pytest.raises(InvalidInput, match="forgotten"):
        elsewhere.add("ana", "I work at Northwind.", turn_id="t1")


def test_only_a_deliberate_reimport_undoes_an_erasure(exported, memory):
    before = seen(memory)
    memory.erase("ana")
    assert memory.import_(exported).accepted == 0
    memory.import_(exported, reimport=True)
    assert seen(memory) == before
    assert memory.import_(exported, reimport=True).accepted == 0
    memory.rebuild()
    assert seen(memory) == before
    memory.erase("ana")
    assert turn_ids(memory) == []


def test_an_export_in_many_pages_holds_each_record_once(faults, memory, tmp_path, monkeypatch):
    monkeypatch.setattr("hebbflow.admin.export.PAGE_BYTES", 1)
    memory.add_turns({"user_id": "ana", "text": f"Parcel {n}."} for n in range(520))
    assert memory.export(tmp_path / "all.jsonl") == len(set(read_export(tmp_path / "all.jsonl"))) == 520


def test_tenants_are_exported_and_imported_apart(exported, memory, elsewhere, tmp_path):
    memory.add("ana", "A secret of Acme's.", tenant="acme")
    memory.export(mine := tmp_path / "default.jsonl")
    assert "Acme" not in mine.read_text()
    with pytest.raises(Forbidden):
        elsewhere.import_(mine, tenant="acme")
    memory.export(everything := tmp_path / "all.jsonl", all_tenants=True)
    elsewhere.import_(everything, all_tenants=True)
    for user, tenant in (("ana", "acme"), ("ana", "default"), ("ben", "default")):
        assert elsewhere.digest(user, tenant=tenant) == memory.digest(user, tenant=tenant)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data.replace(b"kayak", b"canoe"), "changed"),
        (lambda data: data.replace(b'"version": 2', b'"version": 3'), "newer"),
        (lambda data: b"", "not a hebbflow export"),
        (lambda data: data + b"\xff", "UTF-8"),
    ],
)
def test_nothing_of_a_damaged_file_is_imported(exported, elsewhere, damage, cause):
    exported.write_bytes(damage(exported.read_bytes()))
    with pytest.raises(InvalidInput, match=cause):
        elsewhere.import_(exported)
    assert turn_ids(elsewhere) == []


def test_a_record_that_no_store_could_take_never_reaches_the_journal(exported, elsewhere):
    sound = json.loads(next(read_export(exported)))
    said = sound["body"]
    statement = {"start": 0, "end": 1, "act": "fact", "confidence": 1, "gist": "AAAA"}
    for change in (
        {"owner": "ana"},
        {"at": -1},
        {"received_at": 2**70},
        {"body": said | {"passages": []}},
        {"body": said | {"utc_offset": 10**9}},
        {"body": said | {"vectors": {"embedder": "static", "data": "AAAA"}}},
        {"body": {"is": "recalled", "used": ["", "x"]}},
        {"body": {"is": "erased", "reach": "conversation", "name": ""}},
        {"body": said | {"reading": {"reader": "r", "statements": [statement]}}},
        {"body": None},
    ):
        write_export(exported, [json.dumps(sound | change)])
        with pytest.raises(InvalidInput, match="not a record of an export"):
            elsewhere.import_(exported)
    write_export(exported, [json.dumps(sound | {"body": {"is": "unheard of"}})])
    with pytest.raises(Misconfigured, match="Upgrade"):
        elsewhere.import_(exported)
    assert elsewhere.verify().records == 0
