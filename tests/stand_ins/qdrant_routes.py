"""The Qdrant stand-in's routes. All run on the event loop, so no two requests touch a shard at once."""

import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from tests.stand_ins.qdrant_collection import DESCRIPTION, Collection
from tests.stand_ins.qdrant_wire import Json

Handler = Callable[[str, Json], object]

LARGEST_REQUEST = 32 * 2**20
"""The server's default `service.max_request_size_mb`. It answers a larger body with 400, not 413."""

log = logging.getLogger(__name__)


class Catalogue:
    """The collections in a folder. Each handler takes a collection's name and a request's body."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open = {
            file.parent.name: Collection.load(file.parent) for file in folder.glob(f"*/{DESCRIPTION}")
        }

    def names(self, _name: str, _body: Json) -> Json:
        return {"collections": [{"name": name} for name in sorted(self._open)]}

    def exists(self, name: str, _body: Json) -> Json:
        return {"exists": name in self._open}

    def describe(self, name: str, _body: Json) -> Json:
        return self._find(name).describe()

    def create(self, name: str, body: Json) -> bool:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"`{name}` cannot name a collection.")
        if name in self._open:
            raise HTTPException(409, f"Wrong input: Collection `{name}` already exists!")
        self._open[name] = Collection.create(self._folder / name, body)
        return True

    def drop(self, name: str, _body: Json) -> bool:
        if name not in self._open:
            return False
        self._open.pop(name).drop()
        return True

    def calling(self, method: Callable[[Collection, Json], object]) -> Handler:
        return lambda name, body: method(self._find(name), body)

    def close(self) -> None:
        for collection in self._open.values():
            collection.close()

    def _find(self, name: str) -> Collection:
        if name not in self._open:
            raise HTTPException(404, f"Not found: Collection `{name}` doesn't exist!")
        return self._open[name]


def build_app(folder: Path) -> Starlette:
    catalogue = Catalogue(folder)
    handlers: list[tuple[str, str, Handler]] = [
        ("GET", "", catalogue.names),
        ("GET", "/{name}", catalogue.describe),
        ("PUT", "/{name}", catalogue.create),
        ("DELETE", "/{name}", catalogue.drop),
        ("GET", "/{name}/exists", catalogue.exists),
        ("PUT", "/{name}/index", catalogue.calling(Collection.create_index)),
        ("PUT", "/{name}/points", catalogue.calling(Collection.upsert)),
        ("POST", "/{name}/points", catalogue.calling(Collection.retrieve)),
        ("POST", "/{name}/points/delete", catalogue.calling(Collection.delete)),
        ("POST", "/{name}/points/scroll", catalogue.calling(Collection.scroll)),
        ("POST", "/{name}/points/count", catalogue.calling(Collection.count)),
        ("POST", "/{name}/points/query", catalogue.calling(Collection.query)),
        ("POST", "/{name}/points/query/batch", catalogue.calling(Collection.query_batch)),
    ]

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        yield
        catalogue.close()

    routes = [Route(f"/collections{path}", _endpoint(run), methods=[verb]) for verb, path, run in handlers]
    return Starlette(routes=[Route("/", _version), Route("/readyz", _ready), *routes], lifespan=lifespan)


async def _version(_request: Request) -> Response:
    return JSONResponse({"title": "a stand-in for qdrant", "version": "1.21.0"})


async def _ready(_request: Request) -> Response:
    return PlainTextResponse("all shards are ready")


def _endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        if (size := len(await request.body())) > LARGEST_REQUEST:
            limit = f"(limit: {LARGEST_REQUEST} bytes)"
            return _error(400, f"JSON payload ({size} bytes) is larger than allowed {limit}.")
        try:
            body = await request.json() if await request.body() else {}
            result = handler(request.path_params.get("name", ""), body)
        except HTTPException as refusal:
            return _error(refusal.status_code, refusal.detail)
        except Exception as error:  # Edge reports bad input, like every other failure, as a bare Exception.
            log.exception("%s %s failed", request.method, request.url.path)
            broken = isinstance(error, OSError) or str(error).startswith("Service ")
            return _error(500 if broken else 400, f"{type(error).__name__}: {error}")
        return JSONResponse({"result": result, "status": "ok", "time": 0.0})

    return answer


def _error(status: int, message: str) -> Response:
    return JSONResponse({"status": {"error": message}, "time": 0.0}, status)
