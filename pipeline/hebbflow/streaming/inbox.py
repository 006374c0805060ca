"""A bounded hand-over from Faust's event loop to a stage's thread."""

import threading
import time
from collections import defaultdict, deque

from hebbflow.streaming.broker import Inbound, Place

MOST_BYTES = 32 * 2**20
LINGER_SECONDS = 0.05


class Inbox:
    def __init__(self, most: int) -> None:
        self._most, self._bytes = most, 0
        self._records: deque[Inbound] = deque()
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._records)

    def offer(self, record: Inbound) -> bool:
        with self._changed:
            if len(self._records) >= self._most or self._bytes >= MOST_BYTES:
                return False
            self._records.append(record)
            self._bytes += len(record.value or b"")
            self._changed.notify()
        return True

    def take(self, most: int, patience: float) -> dict[Place, list[Inbound]]:
        """Wait for a record, then linger for more: a batch costs little more than a single record."""
        with self._changed:
            waited = self._changed.wait_for(lambda: self._records, patience)
        if waited and len(self._records) < most:
            time.sleep(LINGER_SECONDS)
        with self._changed:
            taken = defaultdict(list)
            for _ in range(min(most, len(self._records))):
                record = self._records.popleft()
                self._bytes -= len(record.value or b"")
                taken[record.topic, record.partition].append(record)
        return taken
