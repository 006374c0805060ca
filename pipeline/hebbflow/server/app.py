"""The FastAPI application: one route for each operation."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic.json_schema import models_json_schema

from hebbflow.logs import log, trace_in
from hebbflow.runtime import Runtime
from hebbflow.server import health
from hebbflow.server.access import Access
from hebbflow.server.keys import Key
from hebbflow.service import HANDLERS, perform
from hebbflow.service.calls import Call
from hebbflow_schemas import operations as op
from hebbflow_schemas.errors import HebbflowError, TooLarge
from hebbflow_schemas.events import Turn
from hebbflow_schemas.operations import OPERATIONS, Operation
from hebbflow_schemas.parsing import load_json, parse

THREADS = {"read": 16, "write": 16, "admin": 4, "operate": 4}
"""For each right apart, so that slow writes never take the threads that recalls need."""
_REFERENCE = "#/components/schemas/{model}"


def create_app(runtime: Runtime, access: Access, stalled: health.Stalled = list) -> FastAPI:
    async def refuse_foreigners(request: Request) -> None:
        access.refuse_foreigners(request.headers)

    # The interactive docs pages are off: they load their scripts from a CDN.
    app = FastAPI(
        title="hebbflow",
        version=version("hebbflow"),
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(refuse_foreigners)],
    )
    app.add_exception_handler(HebbflowError, _error)
    threads = {right: CapacityLimiter(count) for right, count in THREADS.items()}
    for operation in OPERATIONS.values():
        reference = {"$ref": _REFERENCE.format(model=operation.request.__name__)}
        app.post(
            operation.path,
            operation_id=operation.name,
            summary=operation.name,
            description=f"{HANDLERS[operation].__doc__} Needs the right to {operation.right}.",
            response_model=operation.result,
            openapi_extra={
                "requestBody": {"required": True, "content": {"application/json": {"schema": reference}}}
            },
        )(_route(operation, runtime, access, threads[operation.right]))

    @app.get("/healthz")
    async def healthz() -> Response:
        return _response(health.liveness(stalled))

    @app.get("/readyz")
    def readyz() -> Response:
        return _response(health.readiness(runtime))

    @app.get("/metrics")
    def prometheus(request: Request) -> Response:
        access.admit(request.headers, "operate")  # the counts span tenants
        return _response(health.exposition())

    _describe_requests(app)
    return app


def _route(
    operation: Operation[Any, Any], runtime: Runtime, access: Access, threads: CapacityLimiter
) -> Callable[[Request], Awaitable[Response]]:
    limits = runtime.settings.limits

    def serve(key: Key | None, body: bytes, trace: str | None) -> Response:
        request = parse(operation.request, access.confine(key, operation, load_json(body or b"{}")), limits)
        if operation is op.ADD_TURNS and len(request.turns) > limits.request_turns:
            raise TooLarge(f'"turns" is past the limit of {limits.request_turns} (limits.request_turns)')
        access.audit(key, operation, request, trace)
        try:
            result = perform(Call(runtime, "http", trace), operation, request)
        except HebbflowError:
            raise
        except Exception as error:  # its message could quote a turn
            log.error("request crashed", operation=operation.name, cause=type(error).__name__, trace=trace)
            raise HebbflowError(f"{operation.name} failed inside hebbflow ({type(error).__name__})") from None
        log.debug("request served", operation=operation.name, trace=trace)
        status = 200 if getattr(result, "recallable", True) else 202
        return Response(
            result.model_dump_json(), status, {"traceparent": trace} if trace else {}, "application/json"
        )

    async def route(request: Request) -> Response:
        key = access.admit(request.headers, operation.right)
        body = await read_body(request, limits.request_bytes)
        return await to_thread.run_sync(
            serve, key, body, trace_in(request.headers.get("traceparent")), limiter=threads
        )

    return route


async def read_body(request: Request, most: int) -> bytes:
    """A body past the limit is refused by its declared length, or else as soon as it has passed it."""
    refusal = TooLarge(f"the request is past the limit of {most} bytes (limits.request_bytes)")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise refusal
    return bytes(body)


async def _error(request: Request, error: Exception) -> Response:
    status = getattr(error, "status", 500)
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, status, headers.get(status))


def _response(answer: health.Answer) -> Response:
    status, kind, body = answer
    return Response(body, status, media_type=kind)


def _describe_requests(app: FastAPI) -> None:
    """The routes read their own bodies, to bound them, so FastAPI does not know their models."""
    plain = app.openapi

    def openapi() -> dict[str, Any]:
        document, models = plain(), {Turn, *(operation.request for operation in OPERATIONS.values())}
        _, schema = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
        schema["$defs"]["AddTurns"]["properties"]["turns"]["items"] = {
            "$ref": _REFERENCE.format(model="Turn")
        }
        document["components"]["schemas"] |= schema["$defs"]
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}, {}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
