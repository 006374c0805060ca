"""Several stdio processes on one folder."""

import json
import subprocess
from contextlib import ExitStack
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client

import pytest

from hebbflow import Memory
from hebbflow.api.client.local import Local
from hebbflow.api.mcp import relay
from hebbflow.settings import Settings
from hebbflow_schemas import operations as op
from hebbflow_schemas.errors import HebbflowError
from tests.mcp.test_mcp import COMMAND


def ask(process, method, **params):
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=process.stdin)
    process.stdin.flush()
    return json.loads(process.stdout.readline())["result"]


def tool(process, name, **arguments):
    result = ask(process, "tools/call", name=name, arguments=arguments)
    assert not result.get("isError"), result
    return result["structuredContent"]


def test_all_work_at_once_and_go_on_when_the_host_exits_or_is_killed(folder):
    def start(user):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = stack.enter_context(subprocess.Popen([*COMMAND, "--user", user, "--data", folder], **pipes))
        stack.callback(process.kill)
        client = {"name": "test", "version": "1"}
        ask(process, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=process.stdin)
        return process

    with ExitStack() as stack:
        first, second = start("ana"), start("ana")
        tool(second, "remember", text="My cat is Miso.")
        assert "Miso" in str(tool(first, "recall", question="cat"))
        first.stdin.close()
        assert first.wait(120) == 0
        tool(second, "remember", text="My dog is Rex.")
        third, bob = start("ana"), start("bob")
        assert tool(bob, "recall", question="cat")["memories"] == []
        second.kill()
        second.wait()
        tool(bob, "remember", text="My fish is Wanda.")
        assert "Rex" in str(tool(third, "recall", question="dog"))
    with Memory(folder) as memory:
        assert memory.verify().ok


def test_the_relay_carries_refusals_and_needs_the_folders_secret(folder):
    with ExitStack() as stack:
        stack.callback((local := Local.open(Settings(data=str(folder)))).close)
        stack.enter_context(relay.hosting(folder, local))
        published = folder / relay.ADDRESS_FILE
        assert published.stat().st_mode & 0o077 == 0
        with pytest.raises(AuthenticationError):
            Client(json.loads(published.read_text())["address"], authkey=b"another")
        with pytest.raises(HebbflowError, match='"question"'):
            relay.ask(folder, op.RECALL, {"user_id": "ana"})
    with pytest.raises(relay.NoHost):
        relay.ask(folder, op.RECALL, {"user_id": "ana"})
