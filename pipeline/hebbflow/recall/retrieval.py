"""The steps of a recall: term rarities, searches and one read of the graph, with the rules between them."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hebbflow.models.embedders import Matrix
from hebbflow.models.fitted import fitted
from hebbflow.models.words import likeness_of
from hebbflow.projection.projector import Projector
from hebbflow.recall.sources import Cold, Source
from hebbflow.runtime import views
from hebbflow.runtime.models import Models
from hebbflow.telemetry import metrics
from hebbflow_agents import indexing
from hebbflow_agents.reader.intent import Intent
from hebbflow_agents.recall import candidates, pointing, scoring, searches, spreading, supersession
from hebbflow_agents.recall.aim import AIMED, aim_of
from hebbflow_agents.recall.candidates import Candidate
from hebbflow_agents.recall.features import features_of
from hebbflow_agents.recall.gathering import gathered
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.pool import Pool, rarity_among
from hebbflow_agents.recall.question import (
    Message,
    Question,
    possible_speakers,
    read_question,
    terms_of,
    without_speakers,
)
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.searches import Found
from hebbflow_agents.recall.summary import in_order_for
from hebbflow_agents.recall.surroundings import Surroundings, Wanted
from hebbflow_agents.text.terms import is_small_talk
from hebbflow_schemas.errors import HebbflowError, Unavailable
from hebbflow_schemas.names import scope_of
from hebbflow_schemas.queries import Around
from hebbflow_schemas.rows import SPEAKING, MemoryRow
from hebbflow_schemas.times import day_of

WITHOUT_INDEX = 500
"""Recent turns that are searched in the graph itself while the vector store is down."""
LATEST = 120
"""Turns in which the last conversation is looked for."""
EDGES_A_HOP = 96
_STANDING, _POINTED_AT = frozenset({"standing"}), frozenset({"latest", "picked"})


@dataclass
class Retrieval:
    """One question, put to one agent's memory of one owner."""

    stores: Projector
    owner: str
    source: Source
    models: Models
    rules: RecallRules
    shares: Sequence[str]
    """The layers that the asker may see."""
    now: int
    utc_offset: int = 0
    in_conversation: str | None = None
    deadline: float | None = None
    explain: bool = False

    vector: Matrix | None = None
    answered: bool = False
    memories: Mapping[str, MemoryRow] = field(default_factory=dict)
    standing: list[Candidate] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    activation: spreading.Activation | None = None

    def run(self, message: Message, most: Callable[[float], int]) -> list[Candidate]:
        """The candidates that bear on a message, best first. `most` says how many of a given length."""
        question, rarity, found = self._search(message)
        wanted = self._wanted(question, found, message)
        rows, seeds = self.source.read(found, wanted), wanted.around.seeds
        self.memories = rows.memories
        self.standing = [Candidate(line, via=_STANDING) for line in in_order_for(rows.summary, rarity)]
        sees_turns, ranked = "episodic" in self.shares, list[Candidate]()
        if len(taken := gathered(found, seeds, rows, self.source.filters, rarity, sees_turns=sees_turns)):
            pool = Pool(question, rarity, found, rows.table, taken)
            ranked = self._rank(pool, rows, seeds, most(pool.traits.characters.sum() / pool.size))
        ranked = self._follow_pointers(question, ranked, rows, message)
        self.answered = bool(ranked) and (self.answered or any(c.via & _POINTED_AT for c in ranked))
        ranked = ranked if sees_turns else self._as_facts(ranked)
        return ranked if self.answered or self.degraded else ranked[: self.rules.guesses]

    def late(self) -> bool:
        if self.deadline is not None and time.monotonic() > self.deadline and "deadline" not in self.degraded:
            self.degraded.append("deadline")
        return "deadline" in self.degraded

    def _search(self, message: Message) -> tuple[Question, dict[str, float], Found]:
        """Read the question, then search by meaning, keyword, time and cue."""
        source, rules, text, today = self.source, self.rules, message.text, day_of(self.now, self.utc_offset)
        if is_small_talk(text):
            return read_question("", (), Intent(), today), {}, Found({})
        scope = scope_of(self.owner, source.filters.agent_id)
        scope = scope if source.filters.role in (None, *SPEAKING) else indexing.aside_scope(scope)
        try:
            voices = {
                indexing.speaker_term(t): t
                for t in (possible_speakers(text) if rules.weights.speaker else ())
            }
            terms = [*terms_of(text), *voices]
            values = source.rarities(scope, [indexing.term_id(scope, term) for term in terms])
            rarity = {term: round(value, 4) for term, value in zip(terms, values, strict=True) if value}
            question = self._read(message, {voices[term] for term in voices.keys() & rarity})
            if question.is_small_talk:
                return question, {}, Found({})
            matches = source.search(
                searches.searches_for(
                    scope, question, rarity, self.vector, self._aim(), source.filters, rules
                )
            )
        except Unavailable:
            return self._without_the_index(read_question(text, (), Intent(), today))
        known = {term: rarity[term] for term in question.terms if term in rarity and rules.keyword}
        return question, known, Found(matches, rules.dense + source.filters.spare)

    def _read(self, message: Message, speakers: set[str]) -> Question:
        """If the reader's model is the embedder, one pass gives both the intent and the vector."""
        (bare, _), embedder = without_speakers(message.text, speakers), self.stores.rules.embedder
        intent, vector = self.models.reader.intent(bare)
        if message.borrows:  # a follow-up asks about the turns before it, not for a fact
            intent = intent._replace(subjects=Intent().subjects)
        try:
            if self.rules.dense and self.models.reader.name != embedder:
                vector = self.models.embedder(embedder).embed([bare], questions=True)[0]
            self.vector = vector if self.rules.dense else None
        except HebbflowError:
            self.degraded.append("embedder")
        return read_question(message.text, speakers, intent, day_of(self.now, self.utc_offset))

    def _aim(self) -> Matrix | None:
        embedder = self.stores.rules.embedder
        if self.vector is None or not (self.rules.aim and embedder in AIMED):
            return self.vector
        return aim_of(fitted(f"aim-{embedder}"), self.vector)

    def _without_the_index(self, question: Question) -> tuple[Question, dict[str, float], Found]:
        metrics.STORE_ERRORS.labels("recall").inc()
        self.degraded.append("vectors")
        filters = self.source.filters
        latest = views.latest(scope_of(self.owner, filters.agent_id), "turn", WITHOUT_INDEX, filters.until)
        recent = list(filter(filters.allow, self.stores.graph.scan(latest)))
        rarity = rarity_among(recent, question.terms)
        cold = self.source = Cold(self.stores, self.owner, filters)
        found = searches.found_among(recent, rarity, views.WORKING)
        return question, rarity, Found({name: cold.numbered(matches) for name, matches in found.items()})

    def _wanted(self, question: Question, found: Found, message: Message) -> Wanted:
        rules, until = self.rules, self.source.filters.until
        refs = self.source.refs
        subjects = [*dict.fromkeys(refs(found.of["summary"].points))][: searches.WHOLE_SUBJECTS]
        seeds = {
            *refs(found.seeds(0 if self.late() else rules.seeds)),
            *refs(found.of["semantic"].points),
            *subjects,
        }
        hops = rules.hops if rules.weights.association else 0
        return Wanted(
            around=Around(self.owner, tuple(sorted(seeds)), hops, rules.least_link, EDGES_A_HOP),
            latest=LATEST if pointing.asks_for_the_last(question) else 4 * pointing.may_choose(message.own),
            now=min(self.now, until or self.now),
            conversation=self.in_conversation,
        )

    def _rank(self, pool: Pool, rows: Surroundings, seeds: Sequence[str], most: int) -> list[Candidate]:
        rules, fold = self.rules, self.stores.rules
        numbers = pool.table.numbers_of(seeds)
        numbers = numbers[pool.best[numbers] < pool.size]
        refs, matches = [pool.table.refs[n] for n in numbers.tolist()], pool.match[pool.best[numbers]]
        front = dict(zip(refs, matches.tolist(), strict=True))
        links = spreading.links_of(rows.edges, self.now, rules.least_link, fold.hebbian)
        activation = self.activation = spreading.Activation(pool, rows.threads, links)
        spreading.along_sequence(activation, numbers)
        spreading.from_cues(activation)
        spreading.from_derived(activation)
        spreading.along_associations(activation, front, rules.hops if links else 0)

        likeness = likeness_of(pool.question.text, pool.table.words.take(pool.rows))
        features = features_of(pool, activation, likeness, static=fold.embedder == "static")
        scores = scoring.Scores(pool, features, activation, rows, fitted("ranker"), rules)
        self.answered = scores.answer
        current = {fact.now for ref in front for fact in rows.memories[ref].outdated}
        ranked = supersession.put_latest_of_a_wording_first(scores.best(most, current, explain=self.explain))
        if rules.supersession:
            ranked = supersession.put_current_first(pool, ranked, self.source.filters.until)
        return ranked

    def _follow_pointers(
        self, question: Question, ranked: list[Candidate], rows: Surroundings, message: Message
    ) -> list[Candidate]:
        """Bring in what "last time" means, and the list items that the message or the best hits pick."""
        source = self.source
        latest = list(filter(source.filters.allow, rows.latest))
        if pointing.asks_for_the_last(question):
            told = pointing.telling_turns(pointing.last_occasion(latest, self.now, self.in_conversation))
            return pointing.put_latest_first(ranked, told)
        offers = [turn for turn in latest if turn.role == "assistant"][:1]
        choices: list[tuple[str, MemoryRow, Candidate | None]] = [
            (message.own, offer, None) for offer in offers
        ]
        for hit in ranked[: pointing.LEADING]:
            before = rows.threads.previous[rows.table.numbers[hit.passage.ref]]
            if before >= 0 and source.filters.allow(offer := rows.memories[rows.table.refs[before]]):
                choices.append((hit.text, offer, hit))
        for choice, offer, chooser in choices:
            if item := pointing.chosen_item(choice, offer):
                ranked = pointing.picked(ranked, offer, item, chooser)
        return ranked

    def _as_facts(self, ranked: list[Candidate]) -> list[Candidate]:
        """Facts are found through their turns. For an asker who may not see turns, they take their place."""
        hits = {self.owner + c.memory: hit for hit in ranked for c in hit.passage.clauses if c.memory}
        stated = filter(self.source.filters.allow, self.stores.graph.get_many(MemoryRow, list(hits)))
        facts = [Passage.of(fact) for fact in stated if fact.layer == "semantic" and fact.holding]
        found = [replace(hits[f.memory.key], passage=f, superseded=False, outdated="") for f in facts]
        return candidates.ranked(found + [hit for hit in ranked if hit.memory.kind != "turn"])
