"""The HTTP server of `serve` and `mcp --http`, which no client can keep from stopping."""

import socket

import uvicorn
from starlette.types import ASGIApp

from hebbflow.api.http.uploads import Uploads
from hebbflow.settings import Settings


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._uploads, drain = Uploads(app, settings), settings.server.drain_seconds
        super().__init__(
            uvicorn.Config(self._uploads, log_config=None, access_log=False, timeout_graceful_shutdown=drain)
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._uploads.hurry()
        await super().shutdown(sockets)
