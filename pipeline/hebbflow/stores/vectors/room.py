"""Disk space for Qdrant Edge. It maps sparse files, where a full disk is not an error but a fatal signal."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

NEW_SHARD = 48 * 2**20
"""An empty shard takes 40 MiB on a file system where reading a hole fills it, as tmpfs does."""
MOST_HOLES = 128 * 2**20
"""Only the last page of each store has holes. Beyond this, a file that looks sparse is compressed."""
RESERVE = 4 * 2**20
"""For what a flush adds: a pointer and a few flags for each unsaved point."""


def require(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size:
        raise OSError(f"the disk is full; free at least {size // 2**20 + 1} MiB")


def holes_in(folder: Path) -> int:
    """The most that loading the shard can take from the disk."""
    files = (path.stat() for path in folder.rglob("*") if path.is_file())
    holes = (file.st_size - 512 * getattr(file, "st_blocks", file.st_size) for file in files)
    return min(sum(max(size, 0) for size in holes), MOST_HOLES)


def reserve(folder: Path) -> None:
    """Closing a shard always flushes it, so the room for that is held from the first unsaved write."""
    if not (path := folder / "reserve").exists():
        with path.open("wb") as file:
            if hasattr(os, "posix_fallocate"):
                with suppress(OSError):  # not every file system has it
                    os.posix_fallocate(file.fileno(), 0, RESERVE)
                    return
            file.write(bytes(RESERVE))


def free_reserve(folder: Path) -> None:
    with suppress(OSError):
        (folder / "reserve").unlink()
