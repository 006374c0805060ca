"""Bounds on request bodies: how long each may take to arrive, and how many bytes all may hold together."""

from contextlib import suppress

import anyio
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hebbflow.api.http.refusals import refusal
from hebbflow.settings import Settings

SMALL_BYTES = 64 * 1024
KEPT_FOR_SMALL = 0.125
"""The share of the room that large bodies leave free, so that a flood of writes turns no recall away."""
LAST_SECONDS = 2.0
"""What is left to an upload once the server is stopping."""


class Uploads:
    """Counts a body as the application reads it, so a request refused by its headers takes no room."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._seconds = app, settings.server.upload_seconds
        self._room = max(settings.server.upload_bytes, 2 * settings.limits.request_bytes)
        self._held, self._cutoff = 0, float("inf")
        self._waits: set[anyio.CancelScope] = set()

    def hurry(self) -> None:
        self._cutoff = anyio.current_time() + LAST_SECONDS
        for wait in self._waits:
            wait.deadline = min(wait.deadline, self._cutoff)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        deadline, size = anyio.current_time() + self._seconds, 0
        whole = answered = refused = False

        async def bounded_receive() -> Message:
            nonlocal size, whole
            if refused:
                return {"type": "http.disconnect"}
            if whole or answered:
                return await receive()
            if (message := await self._before(deadline, receive)) is None:
                return await refuse(408, "the body did not arrive in time (server.upload_seconds)")
            more = len(message.get("body", b""))
            if more and not self._fits(more, size + more):
                return await refuse(503, "other requests fill server.upload_bytes; try again shortly")
            size, self._held, whole = size + more, self._held + more, not message.get("more_body")
            return message

        async def refuse(status: int, reason: str) -> Message:
            """The client gets the reason, and the application is told that the client has gone."""
            nonlocal refused
            refused, response = True, refusal(Headers(scope=scope), status, reason)
            if status == 408:
                response.headers["Connection"] = "close"
            await response(scope, receive, send)
            return {"type": "http.disconnect"}

        async def send_unless_refused(message: Message) -> None:
            nonlocal answered
            answered = True
            if not refused:
                await send(message)

        try:
            with suppress(ClientDisconnect):
                await self._app(scope, bounded_receive, send_unless_refused)
        finally:
            self._held -= size

    async def _before(self, deadline: float, receive: Receive) -> Message | None:
        with anyio.CancelScope(deadline=min(deadline, self._cutoff)) as wait:
            self._waits.add(wait)
            try:
                return await receive()
            finally:
                self._waits.remove(wait)
        return None

    def _fits(self, more: int, body_bytes: int) -> bool:
        share = 1 if body_bytes <= SMALL_BYTES else 1 - KEPT_FOR_SMALL
        return self._held + more <= self._room * share
