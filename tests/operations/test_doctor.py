"""`hebbflow doctor` names each fault and its remedy, and changes nothing."""

import json
from contextlib import closing

import pytest
from typer.testing import CliRunner

from hebbflow import Memory
from hebbflow.api.cli import app
from hebbflow.api.doctor import diagnose, servers
from hebbflow.api.doctor.checks import Fault
from hebbflow.api.http.keys import KeyFile
from hebbflow.runners.wiring import open_streaming
from hebbflow.settings import load_settings
from infra.servers import HOST, free_port

KEY = "a signing key that is long enough"


def faults(data=None):
    found = diagnose(data and str(data))
    failed = [check for check in found.checks if not check.ok]
    assert all(check.mend for check in failed)
    assert found.ok == (not failed)
    return {check.name: check.detail for check in failed}


def details():
    return {check.name: check.detail for check in diagnose().checks}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def used(folder):
    with Memory(folder) as memory:
        memory.add("ana", "I moved to Lisbon.")
    return folder


def test_a_folder_that_does_not_exist_yet_is_well_and_is_not_made(folder):
    assert faults(folder) == {}
    assert not folder.exists()


def test_a_healthy_folder_is_left_as_it_was(used):
    before = contents(used)
    assert faults(used) == {}
    assert contents(used) == before


def test_a_folder_that_is_open_elsewhere_can_be_checked(memory, folder):
    assert "generation" in {check.name for check in diagnose(str(folder)).checks if check.ok}


@pytest.mark.parametrize(
    ("variable", "value", "check", "said"),
    [
        ("HEBBFLOW_EMBEDER", "static", "settings", "did you mean HEBBFLOW_EMBEDDER"),
        ("HEBBFLOW_BATCH", "many", "settings", "batch"),
        ("HEBBFLOW_SIGNING_KEYS", "short", "signing keys", "16 characters"),
        ("HEBBFLOW_HEBBIAN__HALF_LIFE_DAYS", "3", "generation", "half_life_days"),
        ("HEBBFLOW_SERVER__HOST", "0.0.0.0", "api keys", "needs API keys"),
    ],
)
def test_a_wrong_setting_is_one_fault(used, monkeypatch, variable, value, check, said):
    monkeypatch.setenv(variable, value)
    found = faults(used)
    assert list(found) == [check]
    assert said in found[check]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("format.json", '{"format": 99}', "newer hebbflow"),
        ("format.json", "{", "JSONDecodeError"),
        ("signing.key", KEY, "none of the signing keys"),
        ("journal.db", "not a database" * 99, "cannot read journal.db"),
    ],
)
def test_a_damaged_file_is_one_fault(used, name, text, said):
    (used / name).write_text(text)
    (detail,) = faults(used).values()
    assert said in detail


def test_a_key_that_was_rotated_in_and_then_dropped_is_missed(used):
    Memory(used, signing_keys=[KEY]).close()
    assert "also signed with" in faults(used)["signing keys"]


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "file").touch()
    assert "not a folder" in faults(tmp_path / "file")["folder"]


def test_an_embedder_that_cannot_load_is_a_fault(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HEBBFLOW_EMBEDDER", str(tmp_path))
    assert "tokenizer.json" in faults(folder)["embedder"]


@pytest.mark.parametrize(
    ("oldest", "too_old", "new_enough"),
    [(servers.OLDEST_QDRANT, "1.9.7", "1.19.0"), (servers.OLDEST_NEO4J, "5.25.1", "2025.01.0")],
)
def test_versions_are_compared_as_numbers(oldest, too_old, new_enough):
    servers.refuse_older("it", new_enough, oldest)
    with pytest.raises(Fault, match=too_old):
        servers.refuse_older("it", too_old, oldest)


def test_the_command_exits_with_1_on_a_fault(folder, monkeypatch):
    command = ["doctor", "--data", str(folder)]
    assert CliRunner().invoke(app, command).exit_code == 0
    monkeypatch.setenv("HEBBFLOW_SIGNING_KEYS", "short")
    result = CliRunner().invoke(app, [*command, "--json"])
    assert (result.exit_code, json.loads(result.stdout)["ok"]) == (1, False)


def test_a_server_is_checked_with_the_clients_key(serve, tmp_path, monkeypatch):
    key = KeyFile(path := tmp_path / "keys.json").create("app", "acme", {"read"}, None, 1000)
    api = serve(HEBBFLOW_SERVER__KEYS_FILE=str(path))
    assert "refused the API key" in faults(api.url)["server"]
    monkeypatch.setenv("HEBBFLOW_API_KEY", key)
    assert faults(api.url) == {}
    api.stop()
    assert "did not answer" in faults(api.url)["server"]


def test_every_server_that_is_down_is_named_and_no_secret_is(folder, monkeypatch):
    closed = f"{HOST}:{free_port()}"
    monkeypatch.setenv("HEBBFLOW_KAFKA__SERVERS", closed)
    monkeypatch.setenv("HEBBFLOW_NEO4J__URLS", f"bolt://{closed}")
    monkeypatch.setenv("HEBBFLOW_NEO4J__PASSWORD", "hunter2")
    monkeypatch.setenv("HEBBFLOW_QDRANT__URL", f"http://me:hunter2@{closed}")
    found = faults(folder)
    assert list(found) == ["kafka", "signing keys", "neo4j", "qdrant"]
    assert "hunter2" not in str(found)


def test_streaming_is_checked_without_creating_a_topic(streaming_env, monkeypatch):
    for name, value in streaming_env.items():
        monkeypatch.setenv(name, value)
    assert faults() == {}
    assert f"{streaming_env['HEBBFLOW_PREFIX']}.journal" in details()["topics"]
    with closing(open_streaming(load_settings())):
        pass
    found = details()
    assert "3 partitions" in found["topics"]
    assert found["neo4j"].startswith("5.26")
    assert found["generation"].startswith("1, with static")
    monkeypatch.setenv("HEBBFLOW_SIGNING_KEYS", KEY)
    assert list(faults()) == ["signing keys"]
