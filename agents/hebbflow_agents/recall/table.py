"""Passages as columns. A working set keeps a table of a whole mind, and a cold recall makes a small one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from hebbflow_agents import indexing
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.filters import is_open
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.postings import Postings
from hebbflow_agents.recall.traits import Traits, traits_of
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.rows import MemoryRow

NOWHERE = -1
"""The number of a memory that a table lacks. An array by memory has one more entry at its end, for this."""
LEADING_PASSAGES = 2
"""Of a memory that an edge leads to. A long turn often opens with pleasantries."""


def has_rows(memory: MemoryRow) -> bool:
    """A fact is found through its turn, so it needs none."""
    return bool(memory.points) or memory.kind == "turn"


class Words(NamedTuple):
    """What the static embedder makes of some texts."""

    tokens: Array
    """The telling tokens of each, end to end."""
    sizes: Array
    gists: Array
    """The unit vector of each one's sum."""

    def take(self, rows: Array) -> "Words":
        sizes = self.sizes[rows]
        ends = sizes.cumsum()
        places = (self.sizes.cumsum()[rows] - ends).repeat(sizes) + np.arange(sizes.sum())
        return Words(self.tokens[places], sizes, self.gists.take(rows, axis=0))


WordsOf = Callable[[Sequence[str]], Words]


@dataclass(frozen=True)
class Table:
    scope: str
    numbers: Mapping[str, int]
    """Of each memory, by its ref, counting up from 0. Not every memory has rows."""
    passages: Array
    memory: Array
    """The number of each row's memory."""
    open: Array
    """Whether a recall without filters may give it."""
    age: Array
    """Three columns that sort newest first."""
    traits: Array
    words: Words
    terms: Postings
    """With BM25's weights."""
    voices: Postings
    """The terms of its speaker's name."""
    names: Postings
    """The terms of the names in it."""

    @classmethod
    def of(
        cls, scope: str, numbers: Mapping[str, int], passages: list[Passage], words_of: WordsOf
    ) -> "Table":
        memories = [passage.memory for passage in passages]
        said = [indexing.term_ids(scope, p.memory.terms[p.number]) for p in passages]
        counted, sizes = Postings.of(said), np.array(list(map(len, said)))

        @cache
        def ids(text: str, marked: Callable[[str], str] = str) -> list[int]:
            return [indexing.term_id(scope, marked(term)) for term in terms(text)]

        ages = [(p.number, int(p.ref[:15], 16), -p.memory.plausible_at) for p in passages]
        traits = np.fromiter(chain.from_iterable(map(traits_of, passages)), float)
        weights = indexing.weight_of(counted.weights.astype(float), sizes[counted.rows])
        return cls(
            scope=scope,
            numbers=numbers,
            passages=np.fromiter(passages, object),
            memory=np.array([numbers[passage.ref] for passage in passages], np.intp),
            open=np.array([memory.scope == scope and is_open(memory) for memory in memories], bool),
            age=np.array(ages, np.int64).reshape(-1, 3),
            traits=traits.reshape(-1, len(Traits._fields)),
            words=words_of([passage.text for passage in passages]),
            terms=counted._replace(weights=weights.astype(np.float32)),
            voices=Postings.of([ids(memory.speaker or "", indexing.speaker_term) for memory in memories]),
            names=Postings.of([ids(" ".join(memory.names)) for memory in memories]),
        )

    def changed(self, kept: Array, added: "Table") -> "Table":
        """The rows for which `kept` is true, and after them the added ones."""
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(self, name)[kept], getattr(added, name)])
            for name in ("passages", "memory", "open", "age", "traits")
        }
        postings = {
            name: getattr(self, name).changed(kept, getattr(added, name))
            for name in ("terms", "voices", "names")
        }
        words = zip(self.words.take(np.flatnonzero(kept)), added.words, strict=True)
        return Table(
            self.scope, added.numbers, words=Words(*map(np.concatenate, words)), **columns, **postings
        )

    def ids(self, terms: Sequence[str]) -> list[int]:
        return [indexing.term_id(self.scope, term) for term in terms]

    def numbers_of(self, refs: Sequence[str]) -> Array:
        return np.array([self.numbers.get(ref, NOWHERE) for ref in refs], np.intp)

    @cached_property
    def refs(self) -> list[str]:
        """By number."""
        return list(self.numbers)

    @cached_property
    def newest_first(self) -> Array:
        return np.lexsort(self.age.T)

    @cached_property
    def leading(self) -> Array:
        leading: Array = self.age[:, 0] < LEADING_PASSAGES
        return leading
