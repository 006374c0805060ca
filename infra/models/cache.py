"""Where the server and the weights are kept: outside the tree, and shared between checkouts."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


def place_of(name: str) -> Path:
    return (
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "hebbflow/models" / name
    )


def made_once(path: Path, make: Callable[[], object]) -> Path:
    """`make` must create `path` last, so that an interrupted run is never taken for a whole one."""
    if not path.exists():
        place_of("").mkdir(parents=True, exist_ok=True)
        with FileLock(place_of("lock")):
            if not path.exists():
                make()
    return path
