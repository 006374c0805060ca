"""Reads samples as the command line does."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

from hebbflow.ingest.files import Read, ReadOptions, read_turns

SAMPLES = Path(__file__).parent / "samples"


class Pipe(io.RawIOBase):
    """Cannot seek, and gives a few bytes at a time."""

    def __init__(self, data: bytes, most: int = 4096) -> None:
        self._data, self._most = io.BytesIO(data), most

    def readinto(self, buffer: Any) -> int:
        return self._data.readinto(memoryview(buffer)[: self._most])


def sample(name: str) -> str:
    return (SAMPLES / name).read_text(encoding="utf-8")


def zipped(members: dict[str, str | bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def picked(data: Any, *names: str, **options: Any) -> list[tuple[Any, ...]]:
    """Some fields of each turn. A list or an object is read as JSON."""
    data = data if isinstance(data, str | bytes) else json.dumps(data)
    return [tuple(map(turn.get, names)) for turn in turns(data, **{"user": "ana", **options})]


def reads(data: str | bytes, **options: Any) -> list[Read]:
    pipe: Any = Pipe(data.encode() if isinstance(data, str) else data)
    return list(read_turns(pipe, ReadOptions(**options)))


def turns(data: str | bytes, **options: Any) -> list[dict[str, Any]]:
    found = reads(data, **options)
    assert [read.error for read in found if read.error] == []
    return [read.turn for read in found if read.turn]


def texts(data: str | bytes, **options: Any) -> list[str | None]:
    """None for a rejected row."""
    return [read.turn and read.turn["text"] for read in reads(data, **{"user": "ana", **options})]
