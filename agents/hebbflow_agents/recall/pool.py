"""The passages under consideration, and how well each matches by itself. Each array has an entry for each."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import log

import numpy as np

from hebbflow_agents import indexing
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.postings import Postings
from hebbflow_agents.recall.question import Question, mentions
from hebbflow_agents.recall.searches import Found
from hebbflow_agents.recall.table import Table
from hebbflow_agents.recall.traits import Traits
from hebbflow_schemas.rows import MemoryRow


class Pool:
    def __init__(
        self, question: Question, rarity: Mapping[str, float], found: Found, table: Table, rows: Array
    ) -> None:
        """`rarity` is of each of the question's terms that this user has ever used. There is a row."""
        self.question, self.rarity, self.found = question, rarity, found
        self.table, self.rows, self.size = table, rows, len(rows)
        self.memory = table.memory[rows]
        self.traits: Traits[Array] = Traits(*table.traits.take(rows, axis=0).T.copy())

        weights, rarities = self.having(table.terms, [*rarity]), np.array([*rarity.values()])
        self.held = weights > 0
        """A row for each of the terms in `rarity`."""
        self.shares = rarities / (sum(rarity.values()) or 1)
        """Of the question, that each of those terms stands for."""
        self.keyword = rarities @ weights

        self.cosine = found.cosines(len(table.memory))[rows]
        self.meaning = found.above_background(self.cosine)
        self.mentions = self._mentions()
        self.match = self._fused()
        speaker = [indexing.speaker_term(term) for term in question.speakers[:1]]
        self.by_subject = np.logical_or.reduce(self.having(table.voices, speaker))
        """Said by whom the question is about."""
        self.fits = self.by_subject | (not speaker)
        self.date_fit = self._date_fit()

        order = self.match.argsort(kind="stable")
        self.best = np.full(len(table.numbers) + 1, self.size)
        """By memory: the place of its best passage, or one past the end if it has none here."""
        self.best[self.memory[order]] = order

    def passage(self, place: int) -> Passage:
        passage: Passage = self.table.passages[self.rows[place]]
        return passage

    @cached_property
    def refs(self) -> list[str]:
        return list(map(self.table.refs.__getitem__, self.memory.tolist()))

    def having(self, postings: Postings, terms: Sequence[str]) -> Array:
        """The weight of each of these terms in each passage."""
        return postings.matrix(self.table.ids(terms)).take(self.rows, axis=1)

    def by_place(self, memories: Array, values: Array | Sequence[float]) -> Array:
        """Values of some memories, as values of their passages. Of two for one memory, the last counts."""
        by_memory = np.zeros(len(self.best))
        by_memory[memories] = values
        found: Array = by_memory[self.memory]
        return found

    def of_each(self, values: Mapping[str, float]) -> Array:
        """The same, of values by ref."""
        return self.by_place(self.table.numbers_of([*values]), [*values.values()])

    def covered(self, words: Iterable[str]) -> float:
        """The share of the question's terms that are among these, by their rarity."""
        found = sum([self.rarity[term] for term in self.rarity.keys() & words])
        return found and found / sum(self.rarity.values())

    def _fused(self) -> Array:
        """Fuse scores, not ranks: each channel as a share of its best, scaled so that the best sum is 1."""
        turns = self.traits.turn if self.traits.turn.any() else 1
        near = np.maximum(self.cosine - self.found.background, 0)
        match = near / max(highest(near * turns), 0.1) + self.keyword / (highest(self.keyword * turns) or 1)
        fused: Array = np.minimum(match / (highest(match * turns) or 1), 1.2)
        # "What happened to Ben?" has only his name to go by.
        return fused if self.rarity else np.maximum(fused, self.mentions)

    def _mentions(self) -> Array:
        found = np.zeros(self.size, bool)
        for name, spelling in self.question.naming.items():
            (places,) = self.having(self.table.terms, [name])[0].nonzero()
            passages = self.table.passages[self.rows[places]].tolist()
            for passage in [each for each in passages if name not in each.spoken_of]:
                passage.spoken_of[name] = mentions(passage.text, spelling)
            found[places] |= np.array([passage.spoken_of[name] for passage in passages], bool)
        return found

    def _date_fit(self) -> Array:
        """1 if said in the period, halving each week after and thrice as fast before; more if it names it."""
        fit, day = np.zeros(self.size), self.traits.day
        for first, last in self.question.periods:
            fit = np.maximum(fit, 0.5 ** (np.maximum(np.maximum(3 * (first - day), day - last), 0) / 7))
            for place in np.flatnonzero(self.traits.dated).tolist():
                for start, end in self.passage(place).memory.periods:
                    if start <= last and first <= end and end - start <= max(31, last - first):
                        fit[place] = max(fit[place], 1.1 if first == start == end == last else 0.5)
        return fit


def highest(values: Array) -> float:
    """On an array of a pool's size, `max` takes three times as long."""
    return float(values[values.argmax()])


def rarity_among(memories: Sequence[MemoryRow], asked: Sequence[str]) -> dict[str, float]:
    """For when the index cannot be asked."""
    counts = Counter(term for memory in memories for term in set(" ".join(memory.terms).split()))
    return {term: log((len(memories) + 1) / (counts[term] + 0.5)) for term in asked if counts[term]}
