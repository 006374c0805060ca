"""Reading past a header name that is not UTF-8, at which aiokafka's parser gives up on the whole batch."""

import struct
import time
from typing import Any

from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords

LENIENT_SECONDS = 10
_FRAME = struct.Struct(">qi")


def be_lenient() -> None:
    """Give every consumer in this process the slower parser, for long enough to pass the record."""
    until = time.monotonic() + LENIENT_SECONDS
    fetcher.MemoryRecords = lambda data: (_Batches if time.monotonic() < until else MemoryRecords)(data)


class _Bytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _Bytes(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "") -> str:
        return super().decode(encoding, "replace")


class _Batch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _buffer: bytearray

    def _maybe_uncompress(self) -> None:
        super()._maybe_uncompress()
        self._buffer = _Bytes(self._buffer)


class _Batches:
    def __init__(self, data: bytes) -> None:
        self._data, self._start = data, 0

    def size_in_bytes(self) -> int:
        return len(self._data)

    def has_next(self) -> bool:
        return self._start + _FRAME.size <= len(self._data) and self._end() <= len(self._data)

    def next_batch(self) -> _Batch:
        start, self._start = self._start, self._end()
        return _Batch(self._data[start : self._start])

    def _end(self) -> int:
        return self._start + _FRAME.size + int(_FRAME.unpack_from(self._data, self._start)[1])
