"""Which turn follows which in its conversation, by the numbers that a table gives memories."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.table import NOWHERE, Table


class Threads(NamedTuple):
    previous: Array
    following: Array

    @classmethod
    def of(cls, table: Table, steps: Mapping[str, str]) -> Self:
        """`steps` has the ref that follows each ref."""
        ends = table.numbers_of(list(steps)), table.numbers_of(list(steps.values()))
        return cls._joining(*ends, len(table.numbers) + 1)

    @classmethod
    def _joining(cls, earlier: Array, later: Array, size: int) -> Self:
        previous, following = sides = np.full((2, size), NOWHERE)
        previous[later], following[earlier] = earlier, later
        sides[:, NOWHERE] = NOWHERE
        return cls(previous, following)

    def beside(self, turns: Array) -> Array:
        """Four rows: the turn before each, the one before that, the turn after it, and the one after that."""
        before, after = self.previous[turns], self.following[turns]
        return np.array([before, self.previous[before], after, self.following[after]])

    def near(self, seeds: Array) -> "Threads":
        """Only the steps that a traversal from these seeds takes, which is all that a cold recall knows."""
        earlier = np.concatenate([seeds, *self.beside(seeds)[:3]])
        return self._joining(earlier, self.following[earlier], len(self.following))
