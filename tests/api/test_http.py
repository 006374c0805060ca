"""The HTTP API as a client in any language meets it."""

import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hebbflow import Memory, Unavailable
from hebbflow_schemas.limits import Limits
from hebbflow_schemas.operations import OPERATIONS
from tests.api.test_embedders import vectors
from tests.stand_ins.openai import OpenAIStandIn

TRACE = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"


def test_openapi_describes_every_operation_and_every_reference_resolves(http):
    response = http.get("/openapi.json")
    document = response.json()
    schemas = document["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', response.text)) <= schemas.keys()
    for operation in OPERATIONS.values():
        route = document["paths"][operation.path]["post"]
        for part, model in (
            (route["requestBody"], operation.request),
            (route["responses"]["200"], operation.result),
        ):
            name = part["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            assert schemas[name]["properties"].keys() == model.model_fields.keys()
        assert {"401", "413", "422", "429"} <= route["responses"].keys()
    assert "202" in document["paths"]["/v1/turns"]["post"]["responses"]


def test_the_probes_answer(http):
    assert http.get("/healthz").json() == {"alive": True, "stalled": []}
    assert http.get("/readyz").json() == {"ready": True, "down": []}


@pytest.mark.parametrize(("wait", "status"), [(True, 200), (False, 202)])
def test_a_write_that_is_only_durable_is_a_202(http, wait, status):
    response = http.post("/v1/turns", json={"turns": [{"user_id": status, "text": "Hello."}], "wait": wait})
    assert (response.status_code, response.json()["recallable"]) == (status, wait)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not JSON"),
        (b"\xff\xff\xff", "not JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[]", "expected a JSON object"),
        (b"", '"user_id" is missing'),
        (b'{"user_id": "a", "question": "q", "\\ud800": 1}', "unicode"),
        (b'{"user_id": "a", "question": "q", "limit": 1e999}', '"limit"'),
    ],
    ids=range(7),
)
def test_a_bad_body_is_a_422_with_its_cause(http, body, cause):
    response = http.post("/v1/recall", content=body)
    assert response.status_code == 422 and cause in response.json()["error"]


def test_a_wrong_path_or_method_is_an_error_of_the_same_shape(http):
    for response, status in ((http.post("/v1/recal"), 404), (http.get("/v1/recall"), 405)):
        assert response.status_code == status and "/openapi.json" in response.json()["error"]


def test_too_many_turns_are_a_413(http):
    response = http.post("/v1/turns", json={"turns": [{}] * (Limits().request_turns + 1)})
    assert response.status_code == 413 and "limits.request_turns" in response.json()["error"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_a_413_before_it_has_all_been_sent(server, chunked):
    size = Limits().request_bytes + 1
    rest = (
        f"Transfer-Encoding: chunked\r\n\r\n{size:x}\r\n{'x' * size}\r\n"
        if chunked
        else f"Content-Length: {size}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
        connection.sendall(f"POST /v1/turns HTTP/1.1\r\nHost: 127.0.0.1\r\n{rest}".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_probes_and_recalls_answer_while_two_thousand_turns_are_being_embedded(serve):
    held, released = threading.Semaphore(0), threading.Event()

    def script(body):
        if body["input"][0].startswith("Bulk") and not released.is_set():
            held.release()
            released.wait(120)
        return vectors(body)

    with OpenAIStandIn(script) as endpoint, ThreadPoolExecutor(2) as pool:
        api = serve(
            HEBBFLOW_EMBEDDER="openai",
            HEBBFLOW_OPENAI__URL=endpoint.url,
            HEBBFLOW_OPENAI__TIMEOUT_SECONDS="120",
        )
        with Memory(api.url) as memory:
            memory.add("ana", "The kettle is blue.")
            loads = [[{"user_id": user, "text": f"Bulk {n}"} for n in range(1000)] for user in ("ana", "bob")]
            writes = [pool.submit(memory.add_turns, turns) for turns in loads]
            assert all(held.acquire(timeout=120) for _ in writes)
            assert memory._backend._client.get("/healthz").status_code == 200
            assert memory.recall("ana", "kettle").hits[0].text == "The kettle is blue."
            assert not any(write.done() for write in writes)
            released.set()
            assert sum(write.result().accepted for write in writes) == 2000


def test_logs_are_json_with_the_trace_and_without_text_ids_or_secrets(server, http):
    headers = {"traceparent": TRACE, "Authorization": "Bearer private-key"}
    user = {"user_id": "private-user"}
    responses = [
        http.post(
            "/v1/turns",
            json={"turns": [user | {"text": "private text"}, {"text": "private"}]},
            headers=headers,
        ),
        http.post("/v1/recall", json=user | {"question": "private question"}, headers=headers),
        http.post("/v1/restore", json=user | {"memory_id": "private-id"}, headers=headers),
        http.post("/v1/erase", json=user, headers=headers),
    ]
    assert [response.headers["traceparent"] for response in responses] == [TRACE] * 4
    log = server.log_file.read_text()
    traced = [entry["event"] for entry in map(json.loads, log.splitlines()) if entry.get("trace") == TRACE]
    requests = [event for event in traced if event != "record folded"]
    assert requests == ["request served", "request served", "request refused", "audit", "request served"]
    assert "record folded" in traced
    assert "private" not in log


def test_a_url_may_end_in_v1_and_a_proxy_is_not_asked_for_loopback(server, monkeypatch):
    with OpenAIStandIn(lambda _: 502) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        with Memory(f"{server.url}/v1/") as memory:
            assert memory.recall("nobody", "Anything?").hits == []


def test_a_server_that_is_down_or_is_not_hebbflow_is_unavailable():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        with (
            Memory(f"http://{address}") as memory,
            pytest.raises(Unavailable, match=f"{address} did not answer"),
        ):
            memory.recall("ana", "Anything?")
    with (
        OpenAIStandIn(lambda _: "Hello") as other,
        Memory(other.url) as memory,
        pytest.raises(Unavailable, match="not hebbflow's"),
    ):
        memory.recall("ana", "Anything?")
