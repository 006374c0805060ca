"""Looking ahead in a stream that cannot be rewound."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

from hebbflow_schemas.errors import InvalidInput

Item = TypeVar("Item")


def peek(
    items: Iterator[Item], enough: int, size: Callable[[Item], int] = lambda _: 1
) -> tuple[list[Item], Iterator[Item]]:
    """The first items, and the whole stream again. A fault waits until the items before it are used."""
    head: list[Item] = []
    try:
        for item in items:
            head.append(item)
            if (enough := enough - size(item)) <= 0:
                break
    except InvalidInput as fault:
        if not head:
            raise
        return head, _then_raise(head, fault)
    return head, chain(head, items)


def _then_raise(head: list[Item], fault: InvalidInput) -> Iterator[Item]:
    yield from head
    raise fault
