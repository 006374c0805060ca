"""The `hebbflow mcp` process: over standard input and output, or over streamable HTTP."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers

from hebbflow.api.client.memory import Backend
from hebbflow.api.http.access import Access
from hebbflow.api.http.keys import Key
from hebbflow.api.http.processes import answering, exit_on_signals, listening
from hebbflow.api.http.refusals import Guarded
from hebbflow.api.http.server import Server
from hebbflow.api.mcp.binding import Binding, Whose
from hebbflow.api.mcp.tools import build_server
from hebbflow.settings import Settings
from hebbflow.settings.location import is_url
from hebbflow.telemetry.logs import log, log_as_json, surviving
from hebbflow_schemas.errors import Forbidden, Misconfigured

PATH = "/mcp"
TAKEOVER_SECONDS = 0.5


def serve_stdio(settings: Settings, whose: Whose) -> None:
    if whose.user_id is None and not (is_url(settings.data) and settings.api_key):
        raise Misconfigured("pass --user, or a server's URL with a key that is bound to a user")
    if is_url(settings.data) or (settings.kafka.servers and settings.qdrant.url):  # no folder is held
        with _backend(settings) as backend:
            _reading_stdin(Binding(backend, whose, settings.limits)).join()
        return
    from hebbflow.api.mcp.sharing import SharedFolder

    log_as_json(settings.log_level)
    exit_on_signals()
    with closing(SharedFolder(settings)) as folder:
        folder.host_if_vacant()
        reading = _reading_stdin(Binding(folder, whose, settings.limits))
        while reading.is_alive():
            with surviving("take over"):
                folder.host_if_vacant()
            reading.join(TAKEOVER_SECONDS)


def _reading_stdin(binding: Binding) -> threading.Thread:
    """The SDK cannot give up a read of standard input, so in the main thread it would outlast SIGTERM."""
    server = build_server(binding)
    reading = threading.Thread(target=server.run, args=("stdio",), name="hebbflow-mcp", daemon=True)
    reading.start()
    return reading


def serve_http(settings: Settings, whose: Whose) -> None:
    access = Access(settings)
    if whose.user_id is None and settings.server.keys_file is None:
        raise Misconfigured("pass --user, or set HEBBFLOW_SERVER__KEYS_FILE and give each user a key")

    def judge(headers: Headers) -> Key | None:
        access.refuse_foreigners(headers)
        key = access.admit(headers, None)
        if key and key.user_id is None and whose.user_id is None:
            raise Forbidden("this server has no --user, so it needs a key that is bound to one")
        return key

    with listening(settings) as listener, _backend(settings) as backend:
        # Stateless, so that each call is judged by its own key and no session outlives a revoked one.
        app = build_server(Binding(backend, whose, settings.limits, access)).streamable_http_app(
            streamable_http_path=PATH,
            stateless_http=True,
            json_response=True,
            max_request_body_size=settings.limits.request_bytes,
            transport_security=TransportSecuritySettings(
                enable_dns_rebinding_protection=False
            ),  # `judge` does
        )
        log.info("serving", url=f"http://{settings.server.host}:{listener.getsockname()[1]}{PATH}")
        Server(Guarded(app, judge), settings).run([listener])


@contextmanager
def _backend(settings: Settings) -> Iterator[Backend]:
    """A folder gets its scheduler too: without sleep, the profile would never grow."""
    if is_url(settings.data):
        from hebbflow.api.client.remote import Remote

        log_as_json(settings.log_level)
        with closing(Remote(settings.data, settings.client_key, "mcp")) as remote:
            yield remote
    else:
        from hebbflow.api.client.local import Local

        with answering(settings) as (runtime, _):
            yield Local(runtime, "mcp")
