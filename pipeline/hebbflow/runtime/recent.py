"""The last few thousand recalls of this process, so that feedback need not repeat it."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

from hebbflow_schemas.records import Vectors

MOST_RECALLS = 4096


@dataclass(frozen=True)
class RecentRecall:
    question: Vectors | None
    shown: dict[str, list[str]]
    """How each hit was found, by id, best first."""


class RecentRecalls:
    """Feedback that reaches another replica still teaches edges. It only leaves no cue."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recalls: OrderedDict[tuple[str, str], RecentRecall] = OrderedDict()

    def keep(self, owner: str, recall_id: str, recall: RecentRecall) -> None:
        with self._lock:
            self._recalls[owner, recall_id] = recall
            if len(self._recalls) > MOST_RECALLS:
                self._recalls.popitem(last=False)

    def find(self, owner: str, recall_id: str | None) -> RecentRecall | None:
        with self._lock:
            return self._recalls.get((owner, recall_id or ""))

    def drop(self, owner: str) -> None:
        with self._lock:
            for key in [key for key in self._recalls if key[0] == owner]:
                del self._recalls[key]
