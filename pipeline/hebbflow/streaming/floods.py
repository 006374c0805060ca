"""Telling a flood from a conversation. A partition is folded in order, so one would delay all behind it."""

from collections import Counter
from collections.abc import Sequence

from hebbflow_agents.fold.admission import ERASURES
from hebbflow_schemas.records import Record
from hebbflow_schemas.times import SECOND

MOST_COUNTS = 50_000


class Floods:
    def __init__(self, most: int) -> None:
        self._most = most
        self._counts: Counter[tuple[str, int]] = Counter()

    def is_excess(self, event: Sequence[Record]) -> bool:
        """Whether its owner has already sent their most in the second that it came. No erasure waits."""
        if not event or isinstance(event[0].body, ERASURES):
            return False
        if len(self._counts) >= MOST_COUNTS:
            self._counts.clear()
        self._counts[second := (event[0].owner, event[0].received_at // SECOND)] += 1
        return self._counts[second] > self._most
