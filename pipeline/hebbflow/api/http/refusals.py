"""How a request is turned away over HTTP, by the API and by the MCP server alike."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from traceback import extract_tb

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hebbflow.telemetry.logs import log, trace_in
from hebbflow_schemas.errors import HebbflowError

_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


def refusal(headers: Headers, status: int, message: str) -> Response:
    """The message is not logged: it can name the caller's ids."""
    trace = trace_in(headers.get("traceparent"))
    (log.warning if status >= 500 else log.info)("request refused", status=status, trace=trace)
    extra = _ADVICE.get(status, {}) | ({"traceparent": trace} if trace else {})
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, extra)


@contextmanager
def crashes_hidden(operation: str, trace: str | None) -> Iterator[None]:
    """An unforeseen error's message could quote a turn, so only its kind and its line get out."""
    try:
        yield
    except HebbflowError:
        raise
    except Exception as error:
        cause, frame = type(error).__name__, extract_tb(error.__traceback__)[-1]
        where = f"{frame.filename}:{frame.lineno}"
        log.error("request crashed", operation=operation, cause=cause, where=where, trace=trace)
        raise HebbflowError(f"{operation} failed inside hebbflow ({cause})") from None


class Guarded:
    """Judges every request by its headers before routing, so that no route can be left out.

    What `judge` returns is kept as `request.state.key`.
    """

    def __init__(self, app: ASGIApp, judge: Callable[[Headers], object]) -> None:
        self._app, self._judge = app, judge

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            try:
                scope["state"] = {**scope.get("state", {}), "key": self._judge(headers)}
            except HebbflowError as error:
                app = refusal(headers, error.status, str(error))
        await app(scope, receive, send)
