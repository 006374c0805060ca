"""A server without keys serves its own machine and nothing else."""

import logging

import pytest

from hebbflow import Misconfigured
from hebbflow.api.cli import app
from hebbflow.api.operations import HANDLERS
from hebbflow_schemas import operations as op


@pytest.fixture
def nothing_may_listen(monkeypatch, folder):
    monkeypatch.setenv("HEBBFLOW_DATA", str(folder))
    monkeypatch.setattr("socket.socket.bind", lambda *_: pytest.fail("it tried to bind a socket"))


@pytest.mark.parametrize("command", [["serve"], ["mcp", "--http", "--user", "ana"]], ids=["serve", "mcp"])
@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_an_address_beyond_loopback_is_refused_before_binding(nothing_may_listen, folder, command, host):
    with pytest.raises(Misconfigured, match="needs API keys"):
        app([*command, "--host", host], standalone_mode=False)
    assert not folder.exists()


def test_a_keys_file_with_no_key_stops_start_up(nothing_may_listen, tmp_path, monkeypatch):
    monkeypatch.setenv("HEBBFLOW_SERVER__KEYS_FILE", str(tmp_path / "misspelt.json"))
    with pytest.raises(Misconfigured, match="holds no key"):
        app(["serve"], standalone_mode=False)


def test_a_foreign_host_or_origin_is_refused_on_every_path(open_site):
    foreign = [{"Host": host} for host in ("other.invalid", "127.0.0.1.other.invalid:8080", "[", "")]
    foreign += [{"Origin": origin} for origin in ("https://other.invalid", "null", "http://127.0.0.1:9")]
    for path in ("/no-such-page", *open_site.paths):
        for headers in foreign:
            method = "POST" if path.startswith("/v1") else "GET"
            assert open_site.client.request(method, path, headers=headers).status_code == 403, (path, headers)


def test_this_machines_own_pages_and_programs_are_served(open_site):
    for host in ("127.0.0.1:8080", "localhost:8080", "[::1]:8080", "LOCALHOST"):
        for headers in ({"Host": host}, {"Host": host, "Origin": f"http://{host}"}):
            assert open_site.client.post("/v1/users", headers=headers).status_code == 200


def test_a_crash_shows_neither_the_caller_nor_the_log_its_message(open_site, monkeypatch, caplog):
    def crash(call, request):
        raise KeyError(request.question)

    monkeypatch.setitem(HANDLERS, op.RECALL, crash)
    with caplog.at_level(logging.DEBUG, "hebbflow"):
        response = open_site.client.post("/v1/recall", json={"user_id": "ana", "question": "private"})
    assert (response.status_code, response.json()) == (
        500,
        {"error": "recall failed inside hebbflow (KeyError)"},
    )
    assert "request crashed" in caplog.text and "private" not in str(
        [vars(record) for record in caplog.records]
    )
