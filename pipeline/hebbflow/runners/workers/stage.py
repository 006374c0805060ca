"""What a worker's stages have in common: they outlast outages, know their lag, and fail by the partition."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from hebbflow.journal.broker import Place
from hebbflow.telemetry import metrics
from hebbflow.telemetry.logs import surviving
from hebbflow_schemas.errors import NeedsUpgrade, Unavailable

ROUND_SECONDS = 1.0
"""How often a stage asks the broker for its partitions' end offsets, whatever has been delivered."""
REST_SECONDS = 3.0
"""How long a partition that failed is left alone, so that its time-outs do not slow the others."""
STALLED_SECONDS = 300
"""A partition with lag and no progress for this long fails the liveness check."""


class Stage:
    """One thread steps it. Any thread may call `assign`, which takes effect at the next step."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.places: list[Place] = []
        self.positions: dict[Place, int] = {}
        """The next offset to process in each partition."""
        self.lag = 0
        self._assigned = self.places
        self._round_began = 0.0
        self._stuck: dict[Place, tuple[int, float]] = {}
        self._resting: dict[Place, float] = {}

    def assign(self, places: list[Place]) -> None:
        self._assigned = places

    def begin_step(self) -> bool:
        """Whether a new round begins. After a rebalance, another worker may have moved any partition on."""
        if self._assigned is not self.places:
            for place in self.places:
                metrics.LAG.remove_by_labels(self._labels(place))
                metrics.HALTED.remove_by_labels(self._labels(place))
            self.places, self.positions, self._stuck = self._assigned, {}, {}
        elif time.monotonic() - self._round_began < ROUND_SECONDS:
            return False
        self._round_began = time.monotonic()
        return True

    def end_round(self) -> None:
        """Count the time to the next from now. Or else, once a round is slow, every step would be one."""
        self._round_began = time.monotonic()

    def stalled(self) -> bool:
        return any(time.monotonic() - since > STALLED_SECONDS for _, since in list(self._stuck.values()))

    def note_ends(self, ends: Mapping[Place, int]) -> None:
        stuck, lag = {}, 0
        for place, end in ends.items():
            position, before = self.positions.get(place, 0), self._stuck.get(place)
            if end > position:
                stuck[place] = before if before and before[0] == position else (position, time.monotonic())
                lag += end - position
            metrics.LAG.labels(**self._labels(place)).set(max(end - position, 0))
        self._stuck, self.lag = stuck, lag

    def is_resting(self, place: Place) -> bool:
        return time.monotonic() < self._resting.get(place, 0)

    @contextmanager
    def alone(self, place: Place, *, ends_a_halt: bool = True) -> Iterator[None]:
        """A partition that fails is tried again after a rest, and the others go on.

        An outage ends by itself. Anything else needs a person, so the partition is reported as halted.
        """
        with surviving(self.name):
            try:
                yield
            except Exception as error:
                self._resting[place] = time.monotonic() + REST_SECONDS
                if not isinstance(error, Unavailable):
                    reason = "upgrade" if isinstance(error, NeedsUpgrade) else "fault"
                    metrics.HALTED.labels(**self._labels(place), reason=reason).set(1)
                raise
            if ends_a_halt:
                self.recovered(place)

    def recovered(self, place: Place) -> None:
        if self._resting.pop(place, None):
            metrics.HALTED.remove_by_labels(self._labels(place))

    def _labels(self, place: Place) -> dict[str, str]:
        return {"stage": self.name, "partition": f"{place[0]}/{place[1]}"}
