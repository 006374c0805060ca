"""Recalls go first. Work in the background shares their interpreter, so it stands still while one runs."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

SHARE = 0.5
"""The most of its time that a thread gives up, so that a flood of recalls cannot stop the stream."""
WINDOW_SECONDS = 1.0
"""Over which that share is reckoned."""

_changed = threading.Condition()
_recalls: set[object] = set()
_mine = threading.local()


@contextmanager
def going_first() -> Iterator[None]:
    _recalls.add(recall := object())
    try:
        yield
    finally:
        with _changed:
            _recalls.discard(recall)
            _changed.notify_all()


def give_way() -> None:
    if _recalls:
        now = time.monotonic()
        spent_to = max(getattr(_mine, "spent_to", 0.0), now - WINDOW_SECONDS)
        with _changed:
            _changed.wait_for(lambda: not _recalls, (now - spent_to) * SHARE)
        _mine.spent_to = spent_to + (time.monotonic() - now) / SHARE


def _start_afresh() -> None:
    """The parent's recalls never end in a forked child."""
    global _changed
    _changed = threading.Condition()
    _recalls.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
