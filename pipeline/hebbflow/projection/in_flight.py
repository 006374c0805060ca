"""The calls that are running in this process, so that no store is dropped from under one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class InFlight:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._calls: dict[object, int] = {}
        """The thread of each."""

    @contextmanager
    def call(self) -> Iterator[None]:
        token = object()
        with self._changed:
            self._calls[token] = threading.get_ident()
        try:
            yield
        finally:
            with self._changed:
                self._calls.pop(token, None)
                self._changed.notify_all()

    def outlast(self, seconds: float) -> None:
        """Wait for the calls that have begun. The caller's own stops counting, so two can wait at once."""
        with self._changed:
            self._calls = {call: by for call, by in self._calls.items() if by != threading.get_ident()}
            self._changed.notify_all()
            earlier = set(self._calls)
            self._changed.wait_for(lambda: earlier.isdisjoint(self._calls), seconds)
