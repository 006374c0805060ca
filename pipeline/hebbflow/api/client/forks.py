"""A memory belongs to the process that opened it. A forked child has its files but none of its threads."""

import ctypes
import os
from pathlib import Path

from hebbflow_schemas.errors import Misconfigured

_open: dict[object, Path] = {}
_inherited: set[Path] = set()


class Opener:
    """The process that opened a memory."""

    def __init__(self, remedy: str) -> None:
        self._pid, self._remedy = os.getpid(), remedy

    @property
    def is_here(self) -> bool:
        return os.getpid() == self._pid

    def refuse_others(self) -> None:
        if not self.is_here:
            raise Misconfigured(
                "this Memory was opened before the process forked, so it cannot be used here. Open one in "
                f"each process after the fork (with gunicorn, leave out --preload){self._remedy}"
            )


def note_open(holder: object, folder: Path) -> None:
    _open[holder] = folder.resolve()


def note_closed(holder: object) -> None:
    _open.pop(holder, None)


def refuse_inherited(folder: Path) -> None:
    """SQLite would share the parent's stale locks and log index with any new connection to the same file."""
    if folder.resolve() in _inherited:
        raise Misconfigured(
            f"{folder} was open when this process was forked, so this process cannot open it. Close it "
            "before the fork or, to share it, run `hebbflow serve` on it and use its URL."
        )


def _abandon_inherited() -> None:
    """Never free the parent's stores, even at exit: their destructors write to its files and unlock them."""
    for holder, folder in _open.items():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(holder))
        _inherited.add(folder)
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_inherited)
