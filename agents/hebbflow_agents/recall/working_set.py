"""All that recall reads of one mind, held in a process. It is never changed: a change makes a new one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from operator import attrgetter

from hebbflow_agents.fold.points import point_id
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.index import Index
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.summary import STANDING_KINDS, summary_of
from hebbflow_agents.recall.surroundings import STANDING
from hebbflow_agents.recall.table import Table, WordsOf, has_rows
from hebbflow_agents.recall.threads import Threads
from hebbflow_schemas.queries import Around, traversed
from hebbflow_schemas.rows import Edge, MemoryRow, Trace

BYTES_A_PASSAGE = 7000
"""Besides its vector: its row, its terms and what ranking keeps of it. An estimate, for turns of a chat."""


class Contents:
    """A mind's memories, which change far less often than what is learned of them."""

    def __init__(self, memories: Mapping[str, MemoryRow], index: Index) -> None:
        self.memories, self.index = memories, index

    @classmethod
    def empty(cls, scope: str, dimensions: int, words_of: WordsOf) -> "Contents":
        return cls({}, Index.of(Table.of(scope, {}, [], words_of), dimensions, {}, []))

    def having(
        self, memories: Sequence[MemoryRow], vectors: Mapping[str, Array], words_of: WordsOf
    ) -> "Contents":
        """With these memories as they are now. None ever goes: a removal ends the whole working set."""
        now, table = {**self.memories, **{memory.ref: memory for memory in memories}}, self.index.table
        listed = filter(has_rows, memories)
        passages = [Passage.of(memory, number) for memory in listed for number in range(len(memory.passages))]
        table = Table.of(table.scope, dict(zip(now, count())), passages, words_of)
        cues = [point_id(memory.ref, key, 0) for memory in memories for _, key in memory.cues]
        added = Index.of(table, self.index.dense.shape[1], vectors, cues)
        return Contents(now, self.index.changed([memory.ref for memory in memories], added))

    @property
    def size(self) -> int:
        return len(self.index.at) * BYTES_A_PASSAGE + self.index.dense.nbytes

    @cached_property
    def turns(self) -> list[MemoryRow]:
        """Newest first."""
        turns = [memory for memory in self.memories.values() if memory.kind == "turn"]
        return sorted(turns, key=attrgetter("position"), reverse=True)

    @cached_property
    def standing(self) -> list[MemoryRow]:
        """What holds now, as far as a recall reads it."""
        holding = [m for m in self.memories.values() if m.kind in STANDING_KINDS and m.holding]
        holding.sort(key=attrgetter("holding"), reverse=True)
        return [
            m for kind in STANDING_KINDS for m in islice((m for m in holding if m.kind == kind), STANDING)
        ]

    @cached_property
    def summary(self) -> list[Passage]:
        return list(map(Passage.of, summary_of(self.standing)))

    @cached_property
    def threads(self) -> Threads:
        following, later = {}, dict[str, str]()
        for turn in self.turns:
            if turn.conversation_id in later:
                following[turn.ref] = later[turn.conversation_id]
            later[turn.conversation_id] = turn.ref
        return Threads.of(self.index.table, following)


@dataclass(frozen=True)
class WorkingSet:
    version: str
    """The owner's, of which this is at least as new."""
    contents: Contents
    traces: Mapping[str, Trace] = field(default_factory=dict)
    links: Mapping[str, Sequence[Edge]] = field(default_factory=dict)
    """The edges of each ref."""

    def having_learned(
        self, traced: Collection[str], traces: Iterable[Trace], links: Mapping[str, Sequence[Edge]]
    ) -> "WorkingSet":
        kept = dict(self.traces)
        for ref in traced:
            kept.pop(ref, None)
        return replace(self, traces=kept | {t.ref: t for t in traces}, links={**self.links, **links})

    def edges(self, around: Around) -> list[Edge]:
        seeds = [ref for ref in around.seeds if ref in self.links]
        return traversed(around, seeds, lambda refs: (e for ref in refs for e in self.links.get(ref, ())))
