"""The FastAPI application: one route for each operation."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from importlib.metadata import version
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hebbflow.api.explorer import explorer_routes
from hebbflow.api.http import health
from hebbflow.api.http.access import Access
from hebbflow.api.http.keys import Key
from hebbflow.api.http.refusals import Guarded, crashes_hidden, refusal
from hebbflow.api.http.screening import NEED_READ_TOO
from hebbflow.api.operations import HANDLERS, perform
from hebbflow.precedence import going_first
from hebbflow.runtime import Runtime
from hebbflow.runtime.calls import Call
from hebbflow.telemetry.logs import log, trace_in
from hebbflow_schemas import operations as op
from hebbflow_schemas.errors import (
    Forbidden,
    HebbflowError,
    InvalidInput,
    Misconfigured,
    RateLimited,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from hebbflow_schemas.events import Turn
from hebbflow_schemas.operations import OPERATIONS, Operation
from hebbflow_schemas.parsing import load_json, parse

THREADS = {"read": 16, "write": 16, "admin": 4, "operate": 4}
"""For each right apart, so that slow writes never take the threads that recalls need."""
MOST_WAITING = 256
"""Requests of one right that may wait for a thread, each holding its body."""
_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = (Unauthorized, Forbidden, Misconfigured, TooLarge, InvalidInput, RateLimited, Unavailable)


class Refusal(BaseModel):
    error: str


def create_app(runtime: Runtime, access: Access, stalled: health.Stalled = list) -> FastAPI:
    # The interactive docs pages are off: they load their scripts from a CDN.
    app = FastAPI(
        title="hebbflow",
        version=version("hebbflow"),
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guarded, judge=access.refuse_foreigners)
    app.add_exception_handler(HebbflowError, _error)
    app.add_exception_handler(HTTPException, _error)
    threads = {right: CapacityLimiter(count) for right, count in THREADS.items()}
    for operation in OPERATIONS.values():
        reference = {"$ref": _REFERENCE.format(model=operation.request.__name__)}
        rights = operation.right + (" and to read" if operation in NEED_READ_TOO else "")
        app.post(
            operation.path,
            operation_id=operation.name,
            summary=operation.name,
            description=f"{HANDLERS[operation].__doc__} Needs the right to {rights}.",
            response_model=operation.result,
            responses=_other_answers(operation),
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

    app.include_router(explorer_routes())
    _describe_requests(app)
    return app


def _route(
    operation: Operation[Any, Any], runtime: Runtime, access: Access, threads: CapacityLimiter
) -> Callable[[Request], Awaitable[Response]]:
    limits = runtime.settings.limits
    precedence = going_first if operation is op.RECALL else nullcontext

    def serve(call: Call, key: Key | None, body: bytes) -> Response:
        request = parse(operation.request, access.confine(key, operation, load_json(body or b"{}")), limits)
        if operation is op.ADD_TURNS and len(request.turns) > limits.request_turns:
            raise TooLarge(f'"turns" is past the limit of {limits.request_turns} (limits.request_turns)')
        access.audit(key, operation, request, call.trace)
        result = access.screen(key, request, perform(call, operation, request))
        log.debug("request served", operation=operation.name, trace=call.trace)
        status = 200 if getattr(result, "recallable", True) else 202
        headers = {"traceparent": call.trace} if call.trace else {}
        return Response(result.model_dump_json(), status, headers, "application/json")

    async def route(request: Request) -> Response:
        key = access.admit(request.headers, operation.right)
        if threads.statistics().tasks_waiting >= MOST_WAITING:
            raise Unavailable(f"{MOST_WAITING} requests are already waiting; try again shortly")
        body = await read_body(request, limits.request_bytes)
        through = request.headers.get("hebbflow-interface", "")
        interface = through if through in ("cli", "mcp") else "http"
        call = Call(runtime, interface, trace_in(request.headers.get("traceparent")))
        with crashes_hidden(operation.name, call.trace), precedence():
            return await to_thread.run_sync(serve, call, key, body, limiter=threads)

    return route


async def read_body(request: Request, most: int) -> bytes:
    """A body past the limit is refused by its declared length, or else as soon as it has passed it."""
    too_large = TooLarge(f"the request is past the limit of {most} bytes (limits.request_bytes)")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
    except ClientDisconnect:
        raise InvalidInput("the connection closed before the body was whole") from None
    return bytes(body)


async def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}. Operations are POSTs under /v1, and /openapi.json lists them."
        response = refusal(request.headers, error.status_code, message)
        response.headers.update(error.headers or {})
        return response
    return refusal(request.headers, getattr(error, "status", 500), str(error))


def _other_answers(operation: Operation[Any, Any]) -> dict[int | str, dict[str, Any]]:
    answers: dict[int | str, dict[str, Any]] = {
        kind.status: {"model": Refusal, "description": kind.__doc__} for kind in _REFUSALS
    }
    if "recallable" in operation.result.model_fields or hasattr(operation.result, "recallable"):
        answers[202] = {"model": operation.result, "description": "Durable, but not yet applied."}
    return answers


def _response(answer: health.Answer) -> Response:
    status, kind, body = answer
    return Response(body, status, media_type=kind)


def _describe_requests(app: FastAPI) -> None:
    """The routes read their own bodies, to bound them, so FastAPI does not know their models."""
    plain = app.openapi

    def openapi() -> dict[str, Any]:
        document = plain()
        models: set[type[BaseModel]] = {Turn, *(operation.request for operation in OPERATIONS.values())}
        _, schema = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
        schema["$defs"]["AddTurns"]["properties"]["turns"]["items"] = {
            "$ref": _REFERENCE.format(model="Turn")
        }
        document["components"]["schemas"] |= schema["$defs"]
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}, {}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
