"""The steps of a recall: a fixed, small number of round trips, with the rules applied between them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hebbflow.models.embedders import Embedder
from hebbflow.recall.lookup import Lookup, refs_in
from hebbflow.runtime import views
from hebbflow.telemetry import metrics
from hebbflow_agents.indexing import speaker_term
from hebbflow_agents.recall import experience, scoring, searches, spreading, supersession
from hebbflow_agents.recall.candidates import Candidate, Pool, background_of, pool_of_recent
from hebbflow_agents.recall.question import possible_speakers, read_question, terms_of
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.text.terms import is_small_talk
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import Get, Match, Query, Search, under
from hebbflow_schemas.rows import MemoryRow, Mind, thread_of
from hebbflow_schemas.times import day_of

Matches = Mapping[str, Sequence[Match]]

NEIGHBOURS = 2
WITHOUT_INDEX = 500
"""Recent turns that are searched in the graph itself while the vector store is down."""
TRACED = 40
"""The best matches whose history of use is read, to see whether there is any."""


@dataclass
class Retrieval:
    """One question, put to one agent's memory of one owner."""

    lookup: Lookup
    embedder: Embedder
    rules: RecallRules
    shares: Sequence[str]
    """The layers that the asker may see."""
    now: int
    utc_offset: int = 0
    in_conversation: str | None = None
    deadline: float | None = None

    vector: list[float] | None = None
    standing: list[Candidate] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    activation: spreading.Activation = field(default_factory=spreading.Activation)
    _frames: list[MemoryRow] = field(default_factory=list)
    _active: set[str] = field(default_factory=set)

    def run(self, text: str) -> list[Candidate]:
        """The candidates that bear on a question, best first."""
        pool, matches = self._search(text)
        self._load(pool, matches)
        seeds = pool.seeds(max(self.rules.seeds, TRACED))
        if seeds and not self.late():
            self._search_again(pool, seeds[: self.rules.seeds])
            self._spread(pool, seeds[: self.rules.seeds], traced=seeds)
            self._gather(pool)
        ranked = scoring.score(pool, self.activation, self.lookup.traces, self._active, self.rules)
        if self.rules.supersession:
            ranked = supersession.put_current_first(pool, ranked, self._frames, self.rules)
            ranked = self._look_for_an_update(pool, ranked)
        return scoring.relevant(pool, ranked, self.rules)

    def late(self) -> bool:
        if self.deadline is not None and time.monotonic() > self.deadline and "deadline" not in self.degraded:
            self.degraded.append("deadline")
        return "deadline" in self.degraded

    def _search(self, text: str) -> tuple[Pool, Matches]:
        """The direct path: read the question, then search by meaning, keyword, time and cue."""
        lookup, rules, today = self.lookup, self.rules, day_of(self.now, self.utc_offset)
        if is_small_talk(text):
            return Pool(read_question("", (), today), {}), {}
        try:
            voices = possible_speakers(text) if rules.weights.speaker else []
            rarity = lookup.rarity([*terms_of(text), *map(speaker_term, voices)])
            question = read_question(text, {term for term in voices if speaker_term(term) in rarity}, today)
            self.vector = self._embed(question.text) if rules.dense else None
            matches = lookup.search(
                searches.first_searches(lookup.scope, question, rarity, self.vector, lookup.filters, rules)
            )
        except Unavailable:
            self._lose_the_index()
            latest = views.latest(lookup.scope, "turn", WITHOUT_INDEX, lookup.filters.until)
            recent = lookup.keep(lookup.read(latest=[latest])["latest"][0])
            return pool_of_recent(read_question(text, (), today), recent, views.WORKING), {}
        known = {term: rarity[term] for term in question.terms if term in rarity and rules.keyword}
        return Pool(question, known, background_of(matches.get("meaning", []), rules.dense)), matches

    def _load(self, pool: Pool, matches: Matches) -> None:
        """The matches' memories, and what holds whatever the question."""
        lookup, scope, filters = self.lookup, self.lookup.scope, self.lookup.filters
        thread = thread_of(lookup.owner, self.in_conversation or "", filters.agent_id)
        here: list[Query] = [
            Get(Mind, scope),
            under(MemoryRow, "thread", thread, views.SHORT_TERM, backwards=True),
        ]
        found = lookup.read(
            memories=refs_in(matches),
            frames=[views.role_play_frames(scope)],
            standing=[
                views.latest(scope, k, views.MOST_STANDING, filters.until) for k in views.STANDING_KINDS
            ],
            here=here if self.in_conversation else [],
        )
        self._frames = found["frames"][0]
        if self.in_conversation:
            minds, short_term = found["here"]
            shown = [ref for mind in minds if mind.last_recall for ref in mind.last_recall.shown]
            self._active = {*shown[: views.WORKING], *(memory.ref for memory in short_term)}
        standing = supersession.current(
            [memory for rows in found["standing"] for memory in rows], self._frames
        )
        self.standing = pool.fill(matches, lookup.memories, [m for m in standing if filters.allow(m)])
        spreading.from_cues(self.activation, pool, matches.get("cue", []), lookup.memories)

    def _search_again(self, pool: Pool, seeds: Sequence[Candidate]) -> None:
        """For the names and the facts that the best matches bring up."""
        lookup, slots = self.lookup, supersession.slots_in_play(pool, seeds)
        followed = spreading.names_to_follow(pool, seeds) if self.rules.weights.entity else {}
        asked = searches.second_searches(
            lookup.scope, list(followed), slots, self.vector, lookup.filters, self.rules
        )
        self._add_matches(pool, asked)
        spreading.along_entities(self.activation, pool, followed)

    def _spread(self, pool: Pool, seeds: Sequence[Candidate], traced: Sequence[Candidate]) -> None:
        """The associative path: adjacent turns, the sources of derived memories, and learned edges."""
        lookup, weights = self.lookup, self.rules.weights
        best = {seed.memory.ref: seed for seed in reversed(seeds)}
        threaded = list(best.values()) if weights.sequence or weights.reply else []
        derived = pool.of_layer("semantic") if "episodic" in self.shares else []
        front = {ref: seed.match for ref, seed in sorted(best.items())} if weights.association else {}
        found = lookup.read(
            memories=[ref for candidate in derived for ref in candidate.memory.reads],
            traces=[candidate.memory.ref for candidate in traced],
            around=[scan for seed in threaded for scan in views.around(seed.memory, NEIGHBOURS)],
            links=lookup.links(front),
        )
        for seed, before, after in zip(threaded, found["around"][::2], found["around"][1::2], strict=True):
            spreading.along_sequence(self.activation, seed, lookup.keep(before), lookup.keep(after))
        for candidate in derived:
            spreading.from_derived(self.activation, pool, candidate, lookup.memories)
        for hops_left in reversed(range(self.rules.hops)):
            edges, hebbian = dict(zip(front, found["links"], strict=True)), lookup.stores.rules.hebbian
            front = spreading.along_associations(
                self.activation, front, edges, self.now, self.rules.least_link, hebbian
            )
            if not (hops_left and front) or self.late():
                break
            found = lookup.read(links=lookup.links(front))

    def _gather(self, pool: Pool) -> None:
        """What the edges led to and, where there has been feedback, every candidate's history of use."""
        lookup, reached = self.lookup, self.activation.reached()
        taught = experience.has_any(self.activation, lookup.traces)
        lookup.read(memories=reached, traces=[*lookup.memories, *reached] if taught else [])
        for ref in reached:
            if ref in lookup.memories:
                pool.add_turn(lookup.memories[ref])

    def _look_for_an_update(self, pool: Pool, ranked: list[Candidate]) -> list[Candidate]:
        """An update often resembles the answer that it replaces more than it resembles the question."""
        answer = supersession.open_to_update(pool, ranked)
        if answer is None or self.late() or self.degraded or not (vector := self._embed(answer.text)):
            return ranked
        later = replace(self.lookup.filters, role="user", since=answer.memory.at + 1)
        search = later.search(self.lookup.scope, supersession.RIVALS, dense=vector)
        likeness = self._add_matches(pool, {"later": search})
        return supersession.put_update_first(pool, ranked, answer, likeness, self._frames, self.rules)

    def _add_matches(self, pool: Pool, asked: Mapping[str, Search]) -> dict[Candidate, float]:
        try:
            matches = {} if "vectors" in self.degraded else self.lookup.search(asked)
        except Unavailable:
            self._lose_the_index()
            return {}
        self.lookup.read(memories=refs_in(matches))
        return dict(pool.add_matches([m for found in matches.values() for m in found], self.lookup.memories))

    def _embed(self, text: str) -> list[float] | None:
        try:
            vector: list[float] = self.embedder.embed([text])[0].tolist()
        except Unavailable:
            self.degraded.append("embedder")
            return None
        return vector

    def _lose_the_index(self) -> None:
        metrics.STORE_ERRORS.labels("recall").inc()
        self.degraded.append("vectors")
