"""One event for each operation, appended to JSONL off the request path. No event holds a user's id or text.

Each process writes files of its own, so there is no shared writable file for readers to lock.
"""

import secrets
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import msgspec

from hebbflow.settings import Settings, TelemetrySettings

FLUSH_SECONDS = 1.0
MOST_WAITING = 100_000
FILES = 16
"""A file is rotated at this share of the bound."""


class Usage(msgspec.Struct, kw_only=True, omit_defaults=True):
    at: int
    tenant: str | None = None
    tenant_hash: str | None = None
    """In place of the name, which scheduled sleep does not know."""
    operation: str
    interface: str
    outcome: str
    micros: int
    hits: int = 0
    tokens: int = 0
    turns: int = 0
    used: int = 0
    model_calls: int = 0


def telemetry_folder(settings: Settings) -> Path:
    return settings.telemetry.folder or Path(settings.data).expanduser() / "telemetry"


class Telemetry:
    def __init__(self, folder: Path, settings: TelemetrySettings) -> None:
        self.folder, self.enabled = folder, settings.enabled
        self._most_bytes = settings.megabytes * 2**20
        self._waiting: deque[Usage] = deque(maxlen=MOST_WAITING if settings.enabled else 0)
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._file: Path | None = None
        self._writer = threading.Thread(target=self._keep_flushing, name="hebbflow-telemetry", daemon=True)
        self._writer.start()

    def record(self, usage: Usage) -> None:
        self._waiting.append(usage)

    def flush(self) -> None:
        with self._lock:
            try:
                if events := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                    with self._current_file().open("ab") as file:
                        file.write(msgspec.json.Encoder().encode_lines(events))
            except OSError:  # telemetry is never worth failing for
                self._file = None  # its last line may be torn, and would take the next with it

    def close(self) -> None:
        self._closing.set()
        self._writer.join()
        self.flush()

    def _keep_flushing(self) -> None:
        while not self._closing.wait(FLUSH_SECONDS):
            self.flush()

    def _current_file(self) -> Path:
        if (
            self._file is None
            or not self._file.exists()
            or self._file.stat().st_size > self._most_bytes / FILES
        ):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._file = self.folder / f"{time.time_ns():020d}-{secrets.token_hex(4)}.jsonl"
            room = self._most_bytes * (1 - 1 / FILES)
            for file in sorted(self.folder.glob("*.jsonl"), reverse=True):
                with suppress(FileNotFoundError):  # another replica deleted it first
                    room -= max(file.stat().st_size, 64 * 1024)  # which bounds the number of files too
                    if room < 0:
                        file.unlink()
        return self._file
