"""Reaching a Qdrant server: where it is, how much one request may hold, and what its errors mean."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self, TypeVar
from urllib.parse import urlsplit

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from hebbflow.settings import QdrantSettings
from hebbflow_schemas.errors import HebbflowError, Misconfigured, Unavailable

T = TypeVar("T")

DEFAULT_PORT = 6333
"""Qdrant's own, for a URL that names none, even with https."""
MOST_BYTES = 24 * 2**20
"""In one request. The server refuses a body of more than 32 MiB."""


@dataclass(frozen=True)
class Limits:
    """The most of each thing in one request."""

    points: int = 1000
    searches: int = sys.maxsize
    results: int = sys.maxsize

    @classmethod
    def under(cls, strict: models.StrictModeConfigOutput | None) -> Self:
        """A collection's strict mode can lower each of them."""
        if strict is None or not strict.enabled:
            return cls()
        return cls(
            min(strict.upsert_max_batchsize or cls.points, cls.points),
            strict.search_max_batchsize or cls.searches,
            strict.max_query_limit or cls.results,
        )


def batches(items: Iterable[T], bytes_of: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """The items in order, in lists of at most `most` that each fit in one request."""
    batch: list[T] = []
    used = 0
    for item in items:
        size = bytes_of(item)
        if batch and (len(batch) == most or used + size > MOST_BYTES):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch


def connect(settings: QdrantSettings) -> QdrantClient:
    return QdrantClient(
        settings.url,
        port=DEFAULT_PORT,
        api_key=settings.api_key.get_secret_value() if settings.api_key else None,
        timeout=settings.timeout_seconds,
        check_compatibility=False,
        cloud_inference=True,  # only stops the client from searching every vector for documents to embed
    )


def address_of(url: str) -> str:
    """The host and port that `connect` reaches, without any password that the URL holds."""
    parts = urlsplit(url if "//" in url else f"//{url}")
    host = parts.netloc.rpartition("@")[2]
    return host if parts.port else f"{host}:{DEFAULT_PORT}"


@contextmanager
def translating_errors(who: str = "Qdrant") -> Iterator[None]:
    """An outage becomes `Unavailable`. What waiting will not mend becomes another `HebbflowError`."""
    try:
        yield
    except UnexpectedResponse as error:
        raise _meaning_of(who, error.status_code or 0, _reason_in(error.content)) from error
    except ResponseHandlingException as error:
        cause = type(error.source).__name__
        if isinstance(error.source, ValueError):  # it did answer, with something that the client cannot read
            raise Misconfigured(f"{who} gave an unreadable answer ({cause}); check qdrant.url") from error
        raise Unavailable(f"{who} is unavailable ({cause})") from error
    except (QdrantException, OSError) as error:  # the first is the client's form of a 429 with Retry-After
        raise Unavailable(f"{who} is unavailable ({type(error).__name__})") from error


def _meaning_of(who: str, status: int, reason: str) -> HebbflowError:
    if status in (401, 403):
        return Misconfigured(f"{who} refused qdrant.api_key ({status}): {reason}")
    awaits_a_projector = status == 404 and "Collection" in reason
    if awaits_a_projector or status in (408, 429) or status >= 500:
        return Unavailable(f"{who} is unavailable ({status}): {reason}")
    return Misconfigured(f"{who} refused a request ({status}): {reason}")


def _reason_in(body: bytes) -> str:
    """It is safe to show, since Qdrant is sent ids and numbers and never a user's text."""
    try:
        return str(json.loads(body)["status"]["error"])[:300]
    except (LookupError, TypeError, ValueError):
        return "it gave no reason"
