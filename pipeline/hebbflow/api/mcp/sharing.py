"""Any number of stdio processes on one folder. One hosts it, and when that one ends another takes over."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hebbflow.api.client.local import Local
from hebbflow.api.http.processes import answering
from hebbflow.api.mcp import relay
from hebbflow.settings import Settings
from hebbflow_schemas.errors import Misconfigured, Unavailable
from hebbflow_schemas.operations import In, Operation, Out

HOST_SECONDS = 120
"""How long a call waits for a host, which may still be loading its model."""
RETRY_SECONDS = 0.1


class SharedFolder:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._folder = settings, Path(settings.data)
        self._local: Local | None = None
        self._hosting = ExitStack()

    def host_if_vacant(self) -> None:
        """For the main thread, since a host sets signal handlers."""
        if self._local:
            return
        with suppress(Timeout), ExitStack() as stack:
            self._become_host(stack)
            runtime, _ = stack.enter_context(answering(self._settings))
            stack.enter_context(relay.hosting(self._folder, local := Local(runtime, "mcp")))
            self._local, self._hosting = local, stack.pop_all()

    def call(self, operation: Operation[In, Out], fields: Mapping[str, Any]) -> Out:
        deadline = time.monotonic() + HOST_SECONDS
        while self._local is None:
            with suppress(relay.NoHost):
                return relay.ask(self._folder, operation, fields)
            if time.monotonic() > deadline:
                raise Unavailable(f"no `hebbflow mcp` process could open {self._folder}; see their logs")
            time.sleep(RETRY_SECONDS)
        return self._local.call(operation, fields)

    def close(self) -> None:
        self._hosting.close()

    def _become_host(self, stack: ExitStack) -> None:
        """A lock apart from the folder's own, which tells another MCP process from any other program."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(self._folder / "mcp.lock", blocking=False))
        except Timeout:
            raise
        except OSError as error:
            raise Misconfigured(f"cannot use {self._folder} as a data folder: {error}") from None
