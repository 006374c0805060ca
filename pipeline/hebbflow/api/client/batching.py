"""Cutting a stream of turns or records into requests that fit the limits."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from datetime import date
from numbers import Integral, Real
from typing import Any, TypeVar
from uuid import UUID

from pydantic import BaseModel

from hebbflow_schemas.errors import InvalidInput

Item = TypeVar("Item")
_NOT_JSON = (TypeError, ValueError, RecursionError)


def batches(
    items: Iterable[Item], most: int, most_bytes: int, size: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """An item too large for any batch goes alone. If the stream fails, what came before is still given."""
    batch: list[Item] = []
    used = 0
    try:
        for item in items:
            cost = size(item)
            if batch and (len(batch) >= most or used + cost > most_bytes):
                yield batch
                batch, used = [], 0
            batch.append(item)
            used += cost
    except InvalidInput:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def encode(value: Any) -> bytes:
    """What a call sends. A folder reads the same bytes as a server, so the two accept the same input."""
    try:
        return _dumps(value)
    except _NOT_JSON as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InvalidInput(f"{_culprit(value)} cannot be sent as JSON: {cause}") from None


def _dumps(value: Any) -> bytes:
    return json.dumps(value, default=_plain, separators=(",", ":")).encode()


def _culprit(value: Any) -> str:
    for name, inner in value.items() if isinstance(value, Mapping) else ():
        try:
            _dumps(inner)
        except _NOT_JSON:
            return json.dumps(str(name)[:80])
    return "it"


def _plain(value: Any) -> Any:
    match value:
        case date():
            return value.isoformat()
        case UUID():
            return str(value)
        case BaseModel():  # a default that was sent would overwrite what an edit means to keep
            return value.model_dump(exclude_unset=True)
        case Mapping():
            return dict(value)
        case Set():
            return sorted(value)
        case Integral():
            return int(value)
        case Real():
            return float(value)
    raise TypeError(f"JSON has no {type(value).__name__}")
