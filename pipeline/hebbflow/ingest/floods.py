"""Telling a flood from a conversation. A partition is folded in order, so one would delay all behind it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from hebbflow_agents.fold.admission import ERASURES
from hebbflow_schemas.records import Record
from hebbflow_schemas.times import SECOND

MOST_KEPT = 20_000


class Floods:
    def __init__(self, most: int) -> None:
        self._most, self._kept = most, 0
        self._admitted: dict[tuple[str, int], set[Hashable]] = defaultdict(set)

    def is_excess(self, name: Hashable, event: Sequence[Record]) -> bool:
        """Whether its owner has already sent their most in the second that it came.

        An event that is tried again under the same `name` counts once. One that erases never waits.
        """
        if len({record.owner for record in event}) != 1 or any(isinstance(r.body, ERASURES) for r in event):
            return False
        if self._kept >= MOST_KEPT:
            self._admitted.clear()
            self._kept = 0
        admitted = self._admitted[event[0].owner, event[0].received_at // SECOND]
        if len(admitted) < self._most:
            admitted.add(name)
            self._kept += 1
        return name not in admitted
