import pytest

from hebbflow import Memory, Misconfigured
from hebbflow.settings import load_settings


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("HEBBFLOW_EMBEDER", "static", "HEBBFLOW_EMBEDER is not a setting; did you mean HEBBFLOW_EMBEDDER"),
        ("HEBBFLOW_SERVER_PORT", "1", "did you mean HEBBFLOW_SERVER__PORT"),
        ("HEBBFLOW_LIMITS__TEXT_BITES", "1", "did you mean HEBBFLOW_LIMITS__TEXT_BYTES"),
        ("HEBBFLOW_SERVER__PORT", "eighty", '"server.port" should be a valid integer'),
        ("HEBBFLOW_LIMITS__TEXT_BYTES", "0", '"limits.text_bytes" should be greater than 0'),
        ("HEBBFLOW_MAPPINGS", "[not json", "mappings"),
        ("HEBBFLOW_CONFIG", "absent.toml", "cannot read the settings file absent.toml"),
        ("HEBBFLOW_EMBEDDER", "staic", "'staic' is neither a folder nor a hub name"),
        ("HEBBFLOW_SIGNING_KEYS", "short", "signing_keys needs at least"),
    ],
)
def test_a_wrong_variable_stops_start_up_by_name(variable, value, message, folder, monkeypatch):
    monkeypatch.setenv(variable, value)
    with pytest.raises(Misconfigured, match=message):
        Memory(folder)


def test_a_misspelt_argument_or_entry_of_the_file_is_named_with_a_guess(tmp_path, monkeypatch):
    with pytest.raises(Misconfigured, match='"embeder" is not known; did you mean embedder'):
        load_settings({"embeder": "static"})
    (tmp_path / "hebbflow.toml").write_text("[server]\nprot = 1\n")
    monkeypatch.setenv("HEBBFLOW_CONFIG", str(tmp_path / "hebbflow.toml"))
    with pytest.raises(Misconfigured, match=r"did you mean server\.port"):
        load_settings()


def test_arguments_win_over_variables_and_variables_over_the_file(tmp_path, monkeypatch):
    (tmp_path / "hebbflow.toml").write_text(
        "[limits]\ntext_bytes = 1\nid_characters = 1\nrequest_turns = 1\n"
    )
    monkeypatch.setenv("HEBBFLOW_CONFIG", str(tmp_path / "hebbflow.toml"))
    monkeypatch.setenv("HEBBFLOW_LIMITS__ID_CHARACTERS", "2")
    monkeypatch.setenv("HEBBFLOW_LIMITS__REQUEST_TURNS", "2")
    limits = load_settings({"limits": {"request_turns": 3}}).limits
    assert (limits.text_bytes, limits.id_characters, limits.request_turns) == (1, 2, 3)


def test_no_secret_shows_in_settings_or_their_errors(monkeypatch):
    for name in (
        "API_KEY",
        "SIGNING_KEYS",
        "KAFKA__PASSWORD",
        "NEO4J__PASSWORD",
        "QDRANT__API_KEY",
        "MODEL__API_KEY",
    ):
        monkeypatch.setenv(f"HEBBFLOW_{name}", "31415926")
    assert "31415926" not in repr(load_settings())
    with pytest.raises(Misconfigured) as raised:
        load_settings({"kafka": {"pasword": "31415926"}})
    assert "31415926" not in str(raised.value)


def test_the_variables_that_kubernetes_adds_for_a_service_are_not_typos(monkeypatch):
    monkeypatch.setenv("HEBBFLOW_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("HEBBFLOW_API_PORT", "tcp://127.0.0.1:8080")
    monkeypatch.setenv("HEBBFLOW_PORT_8080_TCP_PROTO", "tcp")
    load_settings()
    monkeypatch.setenv("HEBBFLOW_PORT", "8080")
    with pytest.raises(Misconfigured, match="HEBBFLOW_PORT is not a setting"):
        load_settings()


def test_values_that_no_shell_has_tidied_are_understood(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HEBBFLOW_DATA", "~/memory")
    monkeypatch.setenv("HEBBFLOW_SIGNING_KEYS", "new, old,")
    settings = load_settings()
    assert settings.data == str(tmp_path / "memory")
    assert [key.get_secret_value() for key in settings.signing_keys] == ["new", "old"]
