"""The steps of a recall: a fixed, small number of round trips, with the rules applied between them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hebbflow.models.embedders import Matrix
from hebbflow.models.fitted import fitted
from hebbflow.models.words import nearest_words
from hebbflow.recall.lookup import Lookup, refs_in
from hebbflow.runtime import views
from hebbflow.runtime.models import Models
from hebbflow.telemetry import metrics
from hebbflow_agents.indexing import speaker_term
from hebbflow_agents.reader.intent import Intent
from hebbflow_agents.recall import experience, pointing, scoring, searches, spreading, supersession
from hebbflow_agents.recall.candidates import Candidate, Pool, background_of, pool_of_recent
from hebbflow_agents.recall.features import Likeness, features_of
from hebbflow_agents.recall.question import (
    Question,
    in_context,
    possible_speakers,
    read_question,
    terms_of,
    without_speakers,
)
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.summary import summary_of
from hebbflow_agents.text.terms import is_small_talk
from hebbflow_schemas.errors import HebbflowError, Unavailable
from hebbflow_schemas.queries import Around, Get, Match, Query, under
from hebbflow_schemas.rows import MemoryRow, Mind, thread_of
from hebbflow_schemas.times import day_of

Matches = Mapping[str, Sequence[Match]]

STANDING = 48
"""Core memories, and as many instructions, that are read. More than that fit no context."""
WITHOUT_INDEX = 500
"""Recent turns that are searched in the graph itself while the vector store is down."""
LATEST = 120
"""Turns in which the last conversation is looked for."""
EDGES_A_HOP = 96


@dataclass
class Retrieval:
    """One question, put to one agent's memory of one owner."""

    lookup: Lookup
    models: Models
    rules: RecallRules
    shares: Sequence[str]
    """The layers that the asker may see."""
    now: int
    utc_offset: int = 0
    in_conversation: str | None = None
    deadline: float | None = None

    vector: Matrix | None = None
    answered: bool = False
    standing: list[Candidate] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    activation: spreading.Activation = field(default_factory=spreading.Activation)
    _active: set[str] = field(default_factory=set)
    _latest: list[MemoryRow] = field(default_factory=list)

    def run(self, text: str, message: str) -> list[Candidate]:
        """The candidates that bear on a message, best first. `text` is the message with borrowed words."""
        if self.lookup.filters.compared:
            self.lookup.resolve_comparisons()
        pool, matches = self._search(text)
        if text != in_context(message, ()):  # a follow-up asks about the turns before it, not for a fact
            pool.question = replace(
                pool.question, intent=pool.question.intent._replace(subjects=Intent().subjects)
            )
        self._load(pool, matches, message)
        if not self.late():
            self._spread(pool, pool.seeds(self.rules.seeds))
        chance = self._rank(pool) if pool.candidates else 0.0
        ranked = scoring.by_use(pool, self.activation, self.lookup.traces, self._active, self.rules)
        if self.rules.supersession:
            ranked = supersession.put_current_first(pool, ranked, self.lookup.filters.until)
        ranked = self._follow_pointers(pool, ranked, message)
        self.answered = scoring.is_answered(ranked, chance, self.activation, self.rules)
        if ranked:
            scoring.with_confidence(ranked, chance, fitted("ranker"))
        if "episodic" not in self.shares:
            ranked = self._as_facts(ranked)
        return ranked if self.answered or self.degraded else ranked[: self.rules.guesses]

    def late(self) -> bool:
        if self.deadline is not None and time.monotonic() > self.deadline and "deadline" not in self.degraded:
            self.degraded.append("deadline")
        return "deadline" in self.degraded

    def _search(self, text: str) -> tuple[Pool, Matches]:
        """Read the question, then search by meaning, keyword, time and cue."""
        lookup, rules, today = self.lookup, self.rules, day_of(self.now, self.utc_offset)
        if is_small_talk(text):
            return Pool(read_question("", (), Intent(), today), {}), {}
        try:
            voices = possible_speakers(text) if rules.weights.speaker else []
            rarity = lookup.rarity([*terms_of(text), *map(speaker_term, voices)])
            question = self._read(text, {term for term in voices if speaker_term(term) in rarity})
            if question.is_small_talk:
                return Pool(question, {}), {}
            vector = None if self.vector is None else self.vector.tolist()
            matches = lookup.search(
                searches.searches_for(lookup.searched, question, rarity, vector, lookup.filters, rules)
            )
        except Unavailable:
            self._lose_the_index()
            latest = views.latest(lookup.scope, "turn", WITHOUT_INDEX, lookup.filters.until)
            recent = lookup.keep(lookup.read(latest=[latest])["latest"][0])
            return pool_of_recent(read_question(text, (), Intent(), today), recent, views.WORKING), {}
        known = {term: rarity[term] for term in question.terms if term in rarity and rules.keyword}
        return Pool(question, known, background_of(matches.get("meaning", []), rules.dense)), matches

    def _read(self, text: str, speakers: set[str]) -> Question:
        """If the reader's model is the embedder, one pass gives both the intent and the vector."""
        bare, embedder, reader = (
            without_speakers(text, speakers)[0],
            self.lookup.stores.rules.embedder,
            self.models.reader,
        )
        intent, vector = reader.intent(bare)
        try:
            if self.rules.dense:
                shared = reader.name == embedder
                self.vector = (
                    vector if shared else self.models.embedder(embedder).embed([bare], questions=True)[0]
                )
        except HebbflowError:
            self.degraded.append("embedder")
        return read_question(text, speakers, intent, day_of(self.now, self.utc_offset))

    def _load(self, pool: Pool, matches: Matches, message: str) -> None:
        """The matches' memories, and what holds whatever the question."""
        lookup, scope, until = self.lookup, self.lookup.scope, self.lookup.filters.until
        thread = thread_of(lookup.owner, self.in_conversation or "", lookup.filters.agent_id)
        here: list[Query] = [
            Get(Mind, scope),
            under(MemoryRow, "thread", thread, views.SHORT_TERM, backwards=True),
        ]
        looks_back = LATEST if pointing.asks_for_the_last(pool.question) else 4 * pointing.may_choose(message)
        found = lookup.read(
            memories=refs_in(matches),
            standing=[views.holding(scope, kind, STANDING, until) for kind in views.STANDING_KINDS],
            here=here if self.in_conversation else [],
            latest=[views.latest(scope, "turn", looks_back, min(self.now, until or self.now))]
            if looks_back
            else [],
        )
        self._latest = lookup.keep(turn for turns in found["latest"] for turn in turns)
        if self.in_conversation:
            minds, short_term = found["here"]
            shown = [ref for mind in minds if mind.last_recall for ref in mind.last_recall.shown]
            self._active = {*shown[: views.WORKING], *(memory.ref for memory in short_term)}
        standing = [
            m for rows in found["standing"] for m in rows if until is None or supersession.holds_at(m, until)
        ]
        self.standing = pool.fill(
            matches, lookup.memories, summary_of(filter(lookup.filters.allow, standing))
        )
        spreading.from_cues(self.activation, pool, matches.get("cue", []), lookup.memories)

    def _spread(self, pool: Pool, seeds: Sequence[Candidate]) -> None:
        """One traversal brings the turns around the best matches, and what learned edges link to them."""
        lookup, rules = self.lookup, self.rules
        front = {seed.memory.ref: seed.match for seed in reversed(seeds)}
        hops = rules.hops if rules.weights.association else 0
        steps, edges = lookup.around(
            Around(lookup.owner, tuple(sorted(front)), hops, rules.least_link, EDGES_A_HOP)
        )
        spreading.along_sequence(self.activation, seeds, steps)
        for _ in range(hops if edges else 0):
            front = spreading.along_associations(
                self.activation, front, edges, self.now, rules.least_link, lookup.stores.rules.hebbian
            )
        derived = pool.of_layer("semantic") if "episodic" in self.shares else []
        taught = experience.has_any(self.activation, lookup.traces)
        lookup.read(
            memories=[ref for candidate in derived for ref in candidate.memory.reads],
            traces=list(lookup.memories) if taught else [],
        )
        for candidate in derived:
            spreading.from_derived(self.activation, pool, candidate, lookup.memories)
        for ref in filter(lookup.memories.__contains__, self.activation.reached()):
            pool.add_turn(lookup.memories[ref])
        for fact in (fact for seed in seeds for fact in seed.memory.outdated if fact.now in lookup.memories):
            for candidate in pool.add_turn(lookup.memories[fact.now]):
                candidate.via.add("fact")

    def _rank(self, pool: Pool) -> float:
        """Score every candidate. Returns the chance that any of them bears on the question."""
        candidates = sorted(pool.candidates.values(), key=lambda c: (c.memory.ref, c.passage))
        vectors = self._vectors(candidates)
        if self.vector is not None and vectors.any():
            for candidate, cosine in zip(candidates, (vectors @ self.vector).tolist(), strict=True):
                candidate.cosine = cosine
        pool.fuse()
        words = nearest_words(pool.question.text, [candidate.text for candidate in candidates])
        likeness = Likeness(vectors, *words, static=self.lookup.stores.rules.embedder == "static")
        features = features_of(pool, candidates, self.activation, likeness)
        return scoring.by_the_ranker(candidates, features, fitted("ranker"), self.rules)

    def _vectors(self, candidates: Sequence[Candidate]) -> Matrix:
        vectors = np.zeros((len(candidates), 1 if self.vector is None else len(self.vector)), np.float32)
        if self.vector is not None and "vectors" not in self.degraded:
            rows = {c.point: row for row, c in enumerate(candidates) if c.memory.points}
            try:
                for point, vector in self.lookup.stores.vectors.dense(list(rows)).items():
                    vectors[rows[point]] = vector
            except Unavailable:
                self._lose_the_index()
        return vectors

    def _follow_pointers(self, pool: Pool, ranked: list[Candidate], message: str) -> list[Candidate]:
        """Bring in what "last time" means, and the list items that the message or the best hits pick."""
        if pointing.asks_for_the_last(pool.question):
            occasion = pointing.last_occasion(self._latest, self.now, self.in_conversation)
            return pointing.put_latest_first(pool, ranked, occasion)
        offers = [turn for turn in self._latest if turn.role == "assistant"][:1]
        choices: list[tuple[str, MemoryRow, Candidate | None]] = [(message, offer, None) for offer in offers]
        for hit in ranked[: pointing.LEADING]:
            if offer := self.lookup.memories.get(self.activation.previous.get(hit.memory.ref, "")):
                choices.append((hit.text, offer, hit))
        for choice, offer, chooser in choices:
            if item := pointing.chosen_item(choice, offer):
                ranked = pointing.picked(pool, ranked, offer, item, chooser)
        return ranked

    def _as_facts(self, ranked: list[Candidate]) -> list[Candidate]:
        """Facts are found through their turns. For an asker who may not see turns, they take their place."""
        self.lookup.read(memories=[clause.memory for c in ranked for clause in c.clauses if clause.memory])
        found = []
        for hit in ranked:
            facts = (self.lookup.memories.get(clause.memory) for clause in hit.clauses)
            for fact in (fact for fact in facts if fact and fact.layer == "semantic" and fact.holding):
                found.append(
                    replace(hit, memory=fact, passage=0, text=fact.text, superseded=False, outdated="")
                )
            found += [hit] if hit.memory.kind != "turn" else []
        return found

    def _lose_the_index(self) -> None:
        metrics.STORE_ERRORS.labels("recall").inc()
        self.degraded.append("vectors")
