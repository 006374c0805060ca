"""The facts that earlier batches have read. A new fact is compared with its whole family, again and again."""

from collections.abc import Sequence

from hebbflow.stores.graph import Graph
from hebbflow_agents.fold import Slice
from hebbflow_schemas.queries import Query
from hebbflow_schemas.rows import Row

MOST_FACTS = 10_000
"""About 30 MB."""


class Families:
    """Whoever folds batch after batch of one partition keeps one. It is good at one watermark only."""

    def __init__(self) -> None:
        self._good_at = ("", 0)
        self._rows: dict[Query, Sequence[Row]] = {}
        """The longest unused first."""
        self._size = 0

    def check(self, graph: Graph, watermark: int) -> None:
        """If anyone else has folded meanwhile, all is dropped, and with it whatever they have erased."""
        if self._good_at != (graph.space, watermark):
            self.clear()

    def clear(self) -> None:
        self._rows, self._size = {}, 0

    def read(self, graph: Graph, queries: Sequence[Query]) -> list[Sequence[Row]]:
        answers = iter(graph.read([query for query in queries if query not in self._rows]))
        return [self._rows[query] if query in self._rows else next(answers) for query in queries]

    def note(self, graph: Graph, committed: Slice, watermark: int) -> None:
        """A batch that changes a fact has read its family, so the other families are as they were."""
        self._good_at = graph.space, watermark
        for scan, facts in committed.scanned("family").items():
            self._drop(scan)
            self._rows[scan], self._size = facts, self._size + len(facts) + 1
        while self._size > MOST_FACTS:
            self._drop(next(iter(self._rows)))

    def _drop(self, scan: Query) -> None:
        if scan in self._rows:
            self._size -= len(self._rows.pop(scan)) + 1
