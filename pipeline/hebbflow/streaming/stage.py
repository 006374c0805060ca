"""What intake and the projector have in common: a thread that outlasts outages, and knows its lag."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from hebbflow import metrics
from hebbflow.runtime import surviving
from hebbflow.streaming.broker import Place
from hebbflow.streaming.faust_app import FaustApp

ROUND_SECONDS = 1.0
"""How often a stage looks at the broker's end offsets, whatever Faust has delivered."""
REST_SECONDS = 3.0
"""How long a partition that failed is left alone, so that its time-outs do not slow the others."""
STALLED_SECONDS = 300
"""A partition with lag and no progress for this long fails the liveness check."""


class Stage(ABC):
    def __init__(self, name: str, faust: FaustApp) -> None:
        self.name, self.faust = name, faust
        self.positions: dict[Place, int] = {}
        """The next offset to process in each partition."""
        self.lag = 0
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name=f"hebbflow-{name}", daemon=True)
        self._stuck: dict[Place, tuple[int, float]] = {}
        self._resting: dict[Place, float] = {}

    @abstractmethod
    def step(self, looking: bool) -> None:
        """Process a bounded amount. `looking` is true once a round."""

    def start_afresh(self) -> None:
        """After a rebalance, another worker may have moved any partition on."""
        self.positions, self._stuck = {}, {}
        metrics.LAG.remove_by_labels({"stage": self.name})

    def stalled(self) -> bool:
        return any(time.monotonic() - since > STALLED_SECONDS for _, since in list(self._stuck.values()))

    def note_ends(self, ends: Mapping[Place, int]) -> None:
        stuck, lag = {}, 0
        for place, end in ends.items():
            position, before = self.positions.get(place, 0), self._stuck.get(place)
            if end > position:
                stuck[place] = before if before and before[0] == position else (position, time.monotonic())
                lag += end - position
            metrics.LAG.labels(self.name, f"{place[0]}/{place[1]}").set(max(end - position, 0))
        self._stuck, self.lag = stuck, lag

    def is_resting(self, place: Place) -> bool:
        return time.monotonic() < self._resting.get(place, 0)

    @contextmanager
    def alone(self, place: Place) -> Iterator[None]:
        """One partition's failure is no other's."""
        with surviving(self.name):
            try:
                yield
            except Exception:
                self._resting[place] = time.monotonic() + REST_SECONDS
                raise

    def _run(self) -> None:
        """An outage is waited out. What was in hand is dropped, and read from the broker again."""
        looked_at, rebalances = 0.0, 0
        while not self.stopping.is_set():
            if rebalances != self.faust.rebalances:
                rebalances, looked_at = self.faust.rebalances, 0.0
                self.start_afresh()
            if looking := time.monotonic() - looked_at > ROUND_SECONDS:
                looked_at = time.monotonic()
            with surviving(self.name):
                self.step(looking)
                continue
            self.stopping.wait(ROUND_SECONDS)
