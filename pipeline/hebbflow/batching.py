"""Cutting a stream of turns or records into requests that fit the limits."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import Any, TypeVar

from hebbflow_schemas.errors import InvalidInput

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], most: int, most_bytes: int, size: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """An item that is too large by itself goes alone. If the stream fails, what came before is still given."""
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
    try:
        return json.dumps(value, default=_plain, separators=(",", ":")).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"cannot be sent as JSON: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"a {type(value).__name__} is not JSON")
