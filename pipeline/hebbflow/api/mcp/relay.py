"""Calls from one `hebbflow mcp` process to the one that has the folder open.

They go as JSON over a Unix socket, or a named pipe on Windows. Both ends prove that they can read a
secret in the folder, so the relay lets in nobody who could not open the folder itself.
"""

import json
import os
import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from hebbflow.api.client.batching import encode
from hebbflow.api.client.memory import Backend
from hebbflow.api.http.refusals import crashes_hidden
from hebbflow.telemetry.logs import log
from hebbflow_schemas.errors import HebbflowError, Unavailable
from hebbflow_schemas.operations import OPERATIONS, In, Operation, Out

ADDRESS_FILE = "mcp.json"
ANSWER_SECONDS = 300
DRAIN_SECONDS = 10
_BROKEN = (OSError, EOFError, AuthenticationError)


class NoHost(Exception):
    """No process answered, and the call can safely be made again."""


def ask(folder: Path, operation: Operation[In, Out], fields: Mapping[str, Any]) -> Out:
    request = encode({"operation": operation.name, "fields": fields})
    try:
        host = json.loads((folder / ADDRESS_FILE).read_bytes())
        connection = Client(host["address"], authkey=host["secret"].encode())
    except (*_BROKEN, ValueError):
        raise NoHost from None
    with connection:
        try:
            connection.send_bytes(request)
            if not connection.poll(ANSWER_SECONDS):
                raise Unavailable("the hebbflow process that has the folder open did not answer")
            answer = json.loads(connection.recv_bytes())
        except _BROKEN:
            if operation.right != "write":
                raise NoHost from None
            raise Unavailable(
                "the hebbflow process that had the folder open ended during this call, which may or may not "
                "have taken effect; try again"
            ) from None
    if "error" in answer:
        raise HebbflowError(answer["error"])
    return operation.result.model_validate(answer["result"])


@contextmanager
def hosting(folder: Path, backend: Backend) -> Iterator[None]:
    """Answer other processes' calls. On the way out, those that have begun are finished."""
    secret, stopping = secrets.token_hex(32), threading.Event()
    calls: list[threading.Thread] = []

    def accept() -> None:
        while not stopping.is_set():
            with suppress(OSError):
                call = threading.Thread(
                    target=_answer, args=(listener.accept(), secret, backend), daemon=True
                )
                call.start()
                calls[:] = [*filter(threading.Thread.is_alive, calls), call]

    with Listener(backlog=128) as listener:
        _publish(folder / ADDRESS_FILE, {"address": listener.address, "secret": secret})
        accepting = threading.Thread(target=accept, name="hebbflow-relay", daemon=True)
        accepting.start()
        try:
            yield
        finally:
            stopping.set()
            with suppress(OSError):
                (folder / ADDRESS_FILE).unlink()
            with suppress(OSError):
                Client(listener.address).close()  # closing the listener would not wake `accept`
            accepting.join(DRAIN_SECONDS)
            for call in calls:
                call.join(DRAIN_SECONDS)


def _answer(connection: Connection, secret: str, backend: Backend) -> None:
    with connection, suppress(*_BROKEN):
        deliver_challenge(connection, secret.encode())
        answer_challenge(connection, secret.encode())
        request = json.loads(connection.recv_bytes())
        try:
            with crashes_hidden(request["operation"], None):
                result = backend.call(OPERATIONS[request["operation"]], request["fields"])
            answer = {"result": result.model_dump(mode="json")}
        except HebbflowError as error:
            answer = {"error": str(error)}
        connection.send_bytes(json.dumps(answer).encode())


def _publish(path: Path, host: Mapping[str, Any]) -> None:
    try:
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(host, file)
    except OSError as error:  # such as a full disk, on which this process can still recall
        log.warning("other MCP processes cannot share the folder", cause=error.strerror)
