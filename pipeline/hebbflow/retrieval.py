"""The I/O of the retrieval agent: a fixed, small number of round trips, with the rules applied between them."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hebbflow import metrics
from hebbflow.embedders import Embedder
from hebbflow.projector import Projector
from hebbflow.views import (
    MOST_STANDING,
    SHORT_TERM,
    STANDING_KINDS,
    WORKING,
    around,
    latest,
    role_play_frames,
)
from hebbflow_agents import indexing
from hebbflow_agents.retrieval import currency, scoring, searches, spreading
from hebbflow_agents.retrieval.candidates import Candidate, Pool, background_of, rarity_among
from hebbflow_agents.retrieval.question import possible_speakers, read_question, terms_of
from hebbflow_agents.retrieval.rules import RecallRules
from hebbflow_agents.retrieval.searches import Filters
from hebbflow_agents.text.terms import is_small_talk
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.names import scope_of
from hebbflow_schemas.queries import Get, Links, Match, Search, under
from hebbflow_schemas.rows import MemoryRow, Mind, Trace, thread_of
from hebbflow_schemas.times import day_of

NEIGHBOURS = 2
WITHOUT_INDEX = 500
"""Recent turns that are searched in the graph itself while the vector store is down."""
TRACED = 40
"""The best matches whose history of use is read."""


@dataclass
class Retrieval:
    """One question, put to one agent's memory of one owner."""

    stores: Projector
    embedder: Embedder
    owner: str
    filters: Filters
    rules: RecallRules
    now: int
    utc_offset: int = 0
    in_conversation: str | None = None
    deadline: float | None = None
    shares: Sequence[str] = ("episodic",)
    """The layers that the asker may see, if it is another agent."""

    vector: list[float] | None = None
    standing: list[Candidate] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    memories: dict[str, MemoryRow] = field(default_factory=dict)
    activation: spreading.Activation = field(default_factory=spreading.Activation)
    _traces: dict[str, Trace] = field(default_factory=dict)
    _frames: list[MemoryRow] = field(default_factory=list)
    _active: set[str] = field(default_factory=set)

    @property
    def scope(self) -> str:
        return scope_of(self.owner, self.filters.agent_id)

    def run(self, text: str) -> list[Candidate]:
        """Every candidate, best first."""
        try:
            pool, matches = self._search(text)
        except Unavailable:
            metrics.STORE_ERRORS.labels("recall").inc()
            self.degraded.append("vectors")
            pool, matches = self._search_the_graph(text), {}
        self._load(pool, matches)
        seeds = pool.seeds(self.rules.seeds)
        if seeds and not self.late():
            self._search_again(pool, seeds)
            self._spread(pool, seeds)
        ranked = scoring.score(pool, self.activation, self._traces, self._active, self.rules)
        if self.rules.supersession:
            ranked = currency.put_current_first(pool, ranked, self._frames, self.rules)
            ranked = self._look_for_an_update(pool, ranked)
        return ranked

    def _look_for_an_update(self, pool: Pool, ranked: list[Candidate]) -> list[Candidate]:
        """An update often resembles the answer that it replaces more than it resembles the question."""
        answer = currency.open_to_update(pool, ranked)
        if answer is None or self.late() or self.degraded:
            return ranked
        later = replace(self.filters, role="user", since=answer.memory.at + 1)
        needed = "embedder"
        try:
            vector, needed = self.embedder.embed([answer.text])[0].tolist(), "vectors"
            matches = self._ask({"later": later.search(self.scope, currency.RIVALS, dense=vector)})["later"]
        except Unavailable:
            self.degraded.append(needed)
            return ranked
        self._fetch(indexing.ref_in(match.point) for match in matches)
        likeness = dict(pool.add_matches(matches, self.memories))
        return currency.put_update_first(pool, ranked, answer, likeness, self._frames, self.rules)

    def _search(self, text: str) -> tuple[Pool, dict[str, list[Match]]]:
        today = day_of(self.now, self.utc_offset)
        if is_small_talk(text):
            return Pool(read_question("", (), today), {}), {}
        wanted = [*terms_of(text), *map(indexing.speaker_term, possible_speakers(text))]
        rarities = self.stores.vectors.rarities(self.scope, [indexing.term_id(self.scope, t) for t in wanted])
        rarity = {term: round(value, 4) for term, value in zip(wanted, rarities, strict=True) if value}
        speakers = {term for term in terms_of(text) if indexing.speaker_term(term) in rarity}
        question = read_question(text, speakers if self.rules.weights.speaker else (), today)
        try:
            self.vector = self.embedder.embed([question.text])[0].tolist()
        except Unavailable:
            self.degraded.append("embedder")
        matches = self._ask(
            searches.first_searches(self.scope, question, self.vector, self.filters, self.rules)
        )
        known = {term: rarity[term] for term in question.terms if term in rarity and self.rules.keyword}
        return Pool(question, known, background_of(matches.get("meaning", []), self.rules.dense - 8)), matches

    def _search_the_graph(self, text: str) -> Pool:
        recent = self._keep(
            self.stores.graph.scan(latest(self.scope, "turn", WITHOUT_INDEX, self.filters.until))
        )
        question = read_question(text, (), day_of(self.now, self.utc_offset))
        pool = Pool(question, rarity_among(recent, question.terms))
        for age, memory in enumerate(recent):
            for passage, words in enumerate(memory.terms):
                if not pool.rarity.keys().isdisjoint(words.split()):
                    pool.add(memory, passage).via.add("keyword")
            if age < WORKING:
                pool.add(memory, 0).via.add("recent")
        return pool

    def _load(self, pool: Pool, matches: Mapping[str, list[Match]]) -> None:
        """One round trip: the matches' memories, and what holds whatever the question."""
        until, thread = (
            self.filters.until,
            thread_of(self.owner, self.in_conversation or "", self.filters.agent_id),
        )
        here = [Get(Mind, self.scope), under(MemoryRow, "thread", thread, SHORT_TERM, backwards=True)]
        refs = dict.fromkeys(indexing.ref_in(match.point) for found in matches.values() for match in found)
        self._frames, *found = self.stores.graph.read(
            [
                role_play_frames(self.scope),
                *(latest(self.scope, kind, MOST_STANDING, until) for kind in STANDING_KINDS),
                *(here if self.in_conversation else ()),
                *(Get(MemoryRow, self.owner + ref) for ref in refs),
            ]
        )
        standing = currency.current([*found.pop(0), *found.pop(0)], self._frames)
        if self.in_conversation:
            minds, short_term = found.pop(0), found.pop(0)
            working = [ref for mind in minds if mind.last_recall for ref in mind.last_recall.shown[:WORKING]]
            self._active = {*working, *(memory.ref for memory in short_term)}
        self._keep(memory for rows in found for memory in rows)

        for channel in matches.keys() - {"cue"}:
            for candidate, score in pool.add_matches(matches[channel], self.memories):
                candidate.via.add(channel if channel in ("keyword", "time") else "meaning")
                candidate.cosine = candidate.cosine if channel == "keyword" else score
        for memory in filter(self.filters.allow, reversed(standing)):
            candidate = pool.add(memory, 0)
            candidate.via.add("standing")
            self.standing.append(candidate)
        pool.fuse(pool.candidates.values())
        pool.set_aside(self.standing, lambda c: bool(c.memory.sources) or not c.held)
        self.standing.sort(key=lambda candidate: -candidate.match)
        spreading.from_cues(self.activation, pool, matches.get("cue", []), self.memories)

    def _search_again(self, pool: Pool, seeds: Sequence[Candidate]) -> None:
        if "vectors" in self.degraded:
            return
        followed = spreading.names_to_follow(pool, seeds) if self.rules.weights.entity else {}
        slots = currency.slots_in_play(pool, seeds)
        try:
            asked = searches.second_searches(
                self.scope, list(followed), slots, self.vector, self.filters, self.rules
            )
            matches = self._ask(asked)
        except Unavailable:
            self.degraded.append("vectors")
            return
        self._fetch(indexing.ref_in(match.point) for found in matches.values() for match in found)
        for found in matches.values():
            pool.add_matches(found, self.memories)
        spreading.along_entities(self.activation, pool, followed)

    def _spread(self, pool: Pool, seeds: Sequence[Candidate]) -> None:
        graph, owner, weights = self.stores.graph, self.owner, self.rules.weights
        best = {seed.memory.ref: seed for seed in reversed(seeds)}
        threaded = list(best.values()) if weights.sequence or weights.reply else []
        derived = [
            c for c in pool.candidates.values() if c.memory.layer == "semantic" and "episodic" in self.shares
        ]
        traced = sorted({c.memory.ref for c in pool.seeds(TRACED)})
        front = {ref: seed.match for ref, seed in sorted(best.items())} if weights.association else {}
        found = iter(
            graph.read(
                [
                    *(scan for seed in threaded for scan in around(seed.memory, NEIGHBOURS)),
                    *(Get(Trace, owner + ref) for ref in traced),
                    *(Get(MemoryRow, owner + ref) for c in derived for ref in c.memory.reads),
                    *(Links(owner, ref) for ref in front),
                ]
            )
        )
        for seed in threaded:
            before, after = self._keep(next(found)), self._keep(next(found))
            spreading.along_sequence(self.activation, seed, before, after)
        self._traces = {trace.ref: trace for _ in traced for trace in next(found)}
        for candidate in derived:
            sources = self._keep(row for _ in candidate.memory.reads for row in next(found))
            spreading.from_derived(self.activation, pool, candidate, sources)
        for hop in range(self.rules.hops):
            if hop and front and not self.late():
                found = iter(graph.read([Links(owner, ref) for ref in front]))
            elif hop:
                break
            edges, hebbian = {ref: next(found) for ref in front}, self.stores.rules.hebbian
            front = spreading.along_associations(
                self.activation, front, edges, self.now, self.rules.least_link, hebbian
            )
        reached = self.activation.reached()
        self._fetch(reached)
        for ref in reached:
            if ref in self.memories:
                pool.add_turn(self.memories[ref])

    def _ask(self, asked: Mapping[str, Search]) -> dict[str, list[Match]]:
        found = self.stores.vectors.search(list(asked.values()))
        return {
            name: searches.settled(matches, asked[name]) for name, matches in zip(asked, found, strict=True)
        }

    def _fetch(self, refs: Iterable[str]) -> None:
        keys = [self.owner + ref for ref in dict.fromkeys(refs) if ref not in self.memories]
        self._keep(self.stores.graph.get_many(MemoryRow, keys))

    def _keep(self, memories: Iterable[MemoryRow]) -> list[MemoryRow]:
        allowed = list(filter(self.filters.allow, memories))
        return [self.memories.setdefault(memory.ref, memory) for memory in allowed]

    def late(self) -> bool:
        if self.deadline is not None and time.monotonic() > self.deadline and "deadline" not in self.degraded:
            self.degraded.append("deadline")
        return "deadline" in self.degraded
