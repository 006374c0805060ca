"""The passages under consideration, and how well each matches by itself."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import log

from hebbflow_agents.fold.points import passage_in, point_id, ref_in
from hebbflow_agents.indexing import term_weight
from hebbflow_agents.recall.question import Question, mentions
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.queries import Match
from hebbflow_schemas.rows import Clause, MemoryRow
from hebbflow_schemas.times import day_of

FIRST_PASSAGES = 2
"""Of a turn that an edge leads to."""
TIES = 8
"""How many of a full page of matches may have been dropped for being tied."""
LEARNED = frozenset({"association", "cue", "precedent", "taste", "restraint"})
QUESTION_MARKS = ("?", "？", "؟")
_PATHS = {"keyword": "keyword", "mention": "keyword", "time": "time"}


@dataclass(eq=False, slots=True)
class Candidate:
    memory: MemoryRow
    passage: int
    text: str
    held: frozenset[str]
    """The question's terms that the passage holds."""
    keyword: float
    by_subject: bool
    date_fit: float
    cosine: float = 0.0
    match: float = 0.0
    via: set[str] = field(default_factory=set)
    parts: dict[str, float] = field(default_factory=dict)
    score: float = 0.0
    confidence: float = 0.0
    superseded: bool = False
    outdated: str = ""
    """The words of a fact in it that no longer holds, where the passage was found for something else."""

    @property
    def point(self) -> str:
        return point_id(self.memory.ref, self.memory.points or "", self.passage)

    @property
    def asks(self) -> bool:
        return any(mark in self.text for mark in QUESTION_MARKS)

    @property
    def clauses(self) -> list[Clause]:
        start, end = self.memory.passages[self.passage]
        return [clause for clause in self.memory.clauses if start <= clause.start < end]

    @property
    def habit(self) -> float:
        """The part of the score that was learned from use."""
        return sum([part for name, part in self.parts.items() if name in LEARNED])

    @property
    def order(self) -> tuple[float, int, str, int]:
        """Best first. Recency only breaks ties."""
        return -round(self.score, 5), -self.memory.plausible_at, self.memory.ref, self.passage


@dataclass
class Pool:
    question: Question
    rarity: Mapping[str, float]
    """Of each of the question's terms that this user has ever used."""
    background: float = 0.1
    """What an unrelated text scores. Embedders differ in this, so cosines count from here."""
    candidates: dict[tuple[str, int], Candidate] = field(default_factory=dict)
    _voices: dict[str | None, bool] = field(default_factory=dict)

    def add(self, memory: MemoryRow, passage: int) -> Candidate:
        if known := self.candidates.get((memory.ref, passage)):
            return known
        start, end = memory.passages[passage]
        words = memory.terms[passage].split()
        held = frozenset(self.rarity.keys() & words)
        keyword = 0.0
        for term in sorted(held):
            keyword += self.rarity[term] * term_weight(words.count(term), len(words))
        fit = date_fit(self.question, memory) if self.question.periods else 0.0
        candidate = Candidate(
            memory, passage, memory.text[start:end].strip(), held, keyword, self._about(memory), fit
        )
        self.candidates[memory.ref, passage] = candidate
        return candidate

    def add_turn(self, memory: MemoryRow) -> list[Candidate]:
        return [self.add(memory, passage) for passage in range(min(len(memory.passages), FIRST_PASSAGES))]

    def add_matches(
        self, matches: Iterable[Match], memories: Mapping[str, MemoryRow]
    ) -> list[tuple[Candidate, float]]:
        """A point that the graph does not list is an orphan, and is dropped."""
        found = []
        for match in matches:
            memory, passage = memories.get(ref_in(match.point)), passage_in(match.point)
            if memory and memory.points and point_id(memory.ref, memory.points, passage) == match.point:
                found.append((self.add(memory, passage), match.score))
        return found

    def fill(
        self,
        matches: Mapping[str, Sequence[Match]],
        memories: Mapping[str, MemoryRow],
        standing: Sequence[MemoryRow],
    ) -> list[Candidate]:
        """Take in the first searches' matches. Returns the standing memories: pins, then by their match."""
        for channel in sorted(matches.keys() - {"cue"}):
            for candidate, score in self.add_matches(matches[channel], memories):
                candidate.via.add(_PATHS.get(channel, "meaning"))
                if _PATHS.get(channel) != "keyword":
                    candidate.cosine = score
        pinned = [self.add(memory, 0) for memory in standing]
        self.fuse()
        if "mention" in matches and not self.rarity:  # "What happened to Ben?" has only his name to go by
            for candidate in self.candidates.values():
                candidate.match = max(candidate.match, float(mentions(candidate.text, self.question)))
        for candidate in pinned:
            candidate.via.add("standing")
            if candidate.memory.sources or not candidate.match:  # its own turn competes in its place
                self.set_aside(candidate)
        return sorted(pinned, key=lambda c: (not c.memory.pinned, -round(c.match, 1)))

    def set_aside(self, candidate: Candidate) -> None:
        del self.candidates[candidate.memory.ref, candidate.passage]

    def of_layer(self, layer: str) -> list[Candidate]:
        return [candidate for candidate in self.candidates.values() if candidate.memory.layer == layer]

    def fits(self, candidate: Candidate) -> bool:
        """Whether it was said by whom the question names, if it names anyone."""
        return candidate.by_subject or not self.question.speakers

    def covered(self, held: Collection[str]) -> float:
        """The share of the question's terms, by their rarity."""
        found = sum([rarity for term, rarity in self.rarity.items() if term in held])
        return found and found / sum(self.rarity.values())

    def above_background(self, cosine: float) -> float:
        return max(cosine - self.background, 0.0) / max(1 - self.background, 0.01)

    def fuse(self) -> None:
        """Fuse scores, not ranks: each channel as a share of its best, scaled so that the best sum is 1."""
        direct = list(self.candidates.values())
        turns = [candidate for candidate in direct if candidate.memory.kind == "turn"] or direct
        best_keyword = max((candidate.keyword for candidate in turns), default=0.0) or 1.0
        reach = max(max((candidate.cosine for candidate in turns), default=0.0) - self.background, 0.1)
        for candidate in direct:
            candidate.match = (
                max(candidate.cosine - self.background, 0) / reach + candidate.keyword / best_keyword
            )
        best = max((candidate.match for candidate in turns), default=0.0) or 1.0
        for candidate in direct:
            candidate.match = min(candidate.match / best, 1.2)

    def seeds(self, most: int) -> list[Candidate]:
        def promise(c: Candidate) -> tuple[float, int, str, int]:
            unwanted = c.memory.role == "assistant" and not self.question.of_the_assistant
            value = c.match + 0.15 * c.by_subject + 0.4 * c.date_fit - 0.5 * unwanted
            return -round(value, 5), -c.memory.at, c.memory.ref, c.passage

        matching = [c for c in self.candidates.values() if c.match and c.memory.kind == "turn"]
        return sorted(matching, key=promise)[:most]

    def _about(self, memory: MemoryRow) -> bool:
        if memory.speaker not in self._voices:
            subject = self.question.speakers[:1]
            self._voices[memory.speaker] = bool(subject) and subject[0] in terms(memory.speaker or "")
        return self._voices[memory.speaker]


def background_of(nearest: Sequence[Match], asked_for: int) -> float:
    """The last of a full page stands for unrelated texts. A small memory may have none that is unrelated."""
    lowest = nearest[:asked_for][-1].score if nearest else 0.1
    return lowest if len(nearest) >= asked_for - TIES else min(lowest, 0.1)


def date_fit(question: Question, memory: MemoryRow) -> float:
    """1 if said in the period, halving each week after it and thrice as fast before; more if it names it."""
    fit = 0.0
    for first, last in question.periods:
        day = day_of(memory.at, memory.utc_offset).toordinal()
        fit = max(fit, 0.5 ** (max(3 * (first - day), day - last, 0) / 7))
        for start, end in memory.periods:
            if start <= last and first <= end and end - start <= max(31, last - first):
                fit = max(fit, 1.1 if first == start == end == last else 0.5)
    return fit


def pool_of_recent(question: Question, newest_first: Sequence[MemoryRow], working: int) -> Pool:
    """For when the index cannot be asked: the newest few turns, and any recent one with a keyword."""
    counts = Counter(term for memory in newest_first for term in set(" ".join(memory.terms).split()))
    size = len(newest_first)
    pool = Pool(question, {t: log((size + 1) / (counts[t] + 0.5)) for t in question.terms if counts[t]})
    for age, memory in enumerate(newest_first):
        for passage, words in enumerate(memory.terms):
            if not pool.rarity.keys().isdisjoint(words.split()):
                pool.add(memory, passage).via.add("keyword")
        if age < working:
            pool.add(memory, 0).via.add("recent")
    return pool
