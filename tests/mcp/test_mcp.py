"""`hebbflow mcp` as a real process, met by the official SDK's client."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from hebbflow import Memory, Misconfigured
from hebbflow.api.cli import app
from hebbflow.api.http.keys import KeyFile
from infra.servers import Api
from tests.serving import eventually

COMMAND = [sys.executable, "-m", "hebbflow", "mcp"]
TOOLS = {"remember", "recall", "feedback", "forget", "profile", "get_analytics"}


class McpOverHttp(Api):
    def prepare(self):
        return [*COMMAND, "--http", "--port", str(self.port)]


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    """A server with no --user, and a way to make keys for it."""
    folder = tmp_path_factory.mktemp("mcp")
    keys = KeyFile(folder / "keys.json")

    def key(user, rights=("read", "write"), tenant="acme", per_second=1e6):
        return keys.create(f"key-{len(keys.all())}", tenant, set(rights), user, per_second)

    key("first")
    settings = {"HEBBFLOW_EMBEDDER": "static", "HEBBFLOW_SERVER__KEYS_FILE": str(folder / "keys.json")}
    with McpOverHttp(folder, settings | {"HEBBFLOW_LOG_LEVEL": "debug"}) as server:
        server.key = key
        yield server


def over_stdio(*arguments, **settings):
    return Client(
        StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *arguments], env=os.environ | settings)
    )


@asynccontextmanager
async def over_http(server, key, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def recalled(client, question, **arguments):
    return [
        each["text"] for each in (await call(client, "recall", question=question, **arguments))["memories"]
    ]


async def use_the_tools(client):
    tools = (await client.list_tools()).tools
    assert {tool.name for tool in tools} == TOOLS
    assert not {"user", "user_id", "tenant", "agent_id"} & {
        name for t in tools for name in t.input_schema["properties"]
    }

    cat = await call(client, "remember", text="My cat is Miso.")
    assert await call(client, "remember", text="My cat is Miso.") == cat | {"duplicate": True}
    await call(client, "remember", text="I am allergic to peanuts.", user_id="bob", agent_id="other")
    found = await call(client, "recall", question="What is my cat called?")
    assert found["memories"][0]["text"] == "My cat is Miso."
    await call(client, "feedback", used=[cat["id"]], recall_id=found["recall_id"])
    assert "peanuts" in json.dumps(await call(client, "profile"))
    assert (await call(client, "forget", memory_id=cat["id"]))["graph"]
    assert "Miso" not in str(await recalled(client, "What is my cat called?"))
    assert '"as_of"' in await refusal(client, "recall", question="private", as_of="soon")
    assert "limits.id_characters" in await refusal(
        client, "remember", text="private", conversation_id="x" * 300
    )


def test_over_stdio_the_tools_reach_the_configured_user_and_agent_only(folder):
    async def session():
        async with over_stdio("--user", "ana", "--agent", "tutor", "--data", str(folder)) as client:
            await use_the_tools(client)
            assert (await call(client, "get_analytics"))["by_interface"].keys() == {"mcp"}

    asyncio.run(session())
    with Memory(folder) as memory:  # and the folder was let go of
        assert [(user.user_id, user.agent_id) for user in memory.users()] == [("ana", "tutor")]


def test_over_stdio_a_servers_key_can_fix_the_user(serve, tmp_path):
    keys = KeyFile(tmp_path / "keys.json")
    ana, admin = (
        keys.create("ana", "acme", {"read", "write"}, "ana", 1e6),
        keys.create("admin", "acme", {"admin"}, None, 1e6),
    )
    api = serve(HEBBFLOW_SERVER__KEYS_FILE=str(tmp_path / "keys.json"))

    async def session():
        async with over_stdio(HEBBFLOW_DATA=api.url, HEBBFLOW_API_KEY=ana) as client:
            await use_the_tools(client)

    asyncio.run(session())
    with Memory(api.url, api_key=admin) as memory:
        assert memory.analytics().by_interface.keys() == {"mcp"}
        assert [user.user_id for user in memory.users()] == ["ana"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_each_key_reaches_its_own_user_only(keyed, mode):
    async def sessions():
        async with over_http(keyed, keyed.key(mode), mode) as client:
            await use_the_tools(client)
        for stranger in (keyed.key("bob"), keyed.key(mode, tenant="other")):
            async with over_http(keyed, stranger, mode) as client:
                assert await recalled(client, "peanuts", user_id=mode, tenant="acme") == []

    asyncio.run(sessions())
    log = keyed.log_file.read_text()
    assert not any(word in log for word in ("Miso", "peanuts", "private", "hbf_"))
    assert '"operation": "forget"' in (keyed.folder / "data" / "audit.jsonl").read_text()


def test_over_http_a_keys_rights_hold(keyed):
    async def session():
        async with over_http(keyed, keyed.key("cy", ["read", "admin"])) as client:
            assert await recalled(client, "Anything?") == []
            assert "right to write" in await refusal(client, "remember", text="Hello.")
            assert "right to write" in await refusal(client, "forget", memory_id="1")
            assert "bound to one user" in await refusal(client, "get_analytics")

    asyncio.run(session())


def test_over_http_a_request_is_refused_without_a_user_bound_key_or_past_its_rate(keyed):
    def status(key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.post(
            f"{keyed.url}/mcp", json={}, headers=headers, timeout=120, trust_env=False
        ).status_code

    assert (status("hbf_unknown"), status(keyed.key(None))) == (401, 403)
    slow = keyed.key("dee", per_second=1e-6)
    assert status(slow) != 429 and status(slow) == 429


@pytest.mark.parametrize("options", [[], ["--http"]])
def test_it_does_not_start_without_a_way_to_know_the_user(options, folder):
    with pytest.raises(Misconfigured, match="--user"):
        app(["mcp", "--data", str(folder), *options], standalone_mode=False)


def test_sigterm_ends_a_stdio_server_whose_input_is_still_open(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "--user", "ana", "--data", folder], **pipes) as process:
        try:
            process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == 1
            process.send_signal(signal.SIGTERM)
            eventually(lambda: process.poll() is not None, 30)
            assert process.returncode == 0
        finally:
            process.kill()
