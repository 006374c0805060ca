"""Which rows have which keys, as three arrays in the order of the keys."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from hebbflow_agents.reader.network import Array


class Postings(NamedTuple):
    keys: Array
    rows: Array
    weights: Array
    size: int
    """The number of rows."""

    @classmethod
    def of(cls, each: Sequence[Sequence[int]]) -> Self:
        """From the keys of each row. A weight is how often the row has the key."""
        keys = np.fromiter(chain.from_iterable(each), np.int64)
        order = keys.argsort(kind="stable")
        keys, rows = keys[order], np.arange(len(each)).repeat(list(map(len, each)))[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1) | np.diff(rows, prepend=-1))
        counts = np.diff(firsts, append=len(keys)).astype(np.float32)
        return cls(keys[firsts], rows[firsts], counts, len(each))

    def matrix(self, keys: Sequence[int]) -> Array:
        """The weight of each of these keys in each row."""
        found, wanted = np.zeros((len(keys), self.size), np.float32), np.array(keys, np.int64)
        starts, ends = (
            self.keys.searchsorted(wanted).tolist(),
            self.keys.searchsorted(wanted, "right").tolist(),
        )
        for n, (start, end) in enumerate(zip(starts, ends, strict=True)):
            if end > start:
                found[n].put(self.rows[start:end], self.weights[start:end])
        return found

    def changed(self, kept: Array, added: "Postings") -> "Postings":
        """The rows for which `kept` is true, and after them the added ones."""
        stays, size = kept[self.rows], int(kept.sum())
        keys = self.keys[stays]
        places = keys.searchsorted(added.keys)
        return Postings(
            np.insert(keys, places, added.keys),
            np.insert((kept.cumsum() - 1)[self.rows[stays]], places, added.rows + size),
            np.insert(self.weights[stays], places, added.weights),
            size + added.size,
        )
