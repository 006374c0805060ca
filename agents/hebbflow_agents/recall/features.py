"""What the ranker knows of a question and of each candidate. No feature tells a conversation's length."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log1p
from typing import NamedTuple

import numpy as np

from hebbflow_agents.reader.labels import IMPORTANCE
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.candidates import QUESTION_MARKS, Candidate, Pool
from hebbflow_agents.recall.question import mentions
from hebbflow_agents.recall.spreading import Activation

LEADERS = 5
LENGTH = 4
"""The entry of the context that tells the question's length."""
STATIC_TRUST = 0.3
"""The static encoder's readings are far less sure, so what they call a disclosure counts for less."""
_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|second|third)\b")

Columns = Iterator[tuple[str, Sequence[float] | Array]]


class Features(NamedTuple):
    signals: list[str]
    """The signal that each column belongs to, by which it is switched and explained."""
    rows: Array
    """One for each candidate."""
    context: Array
    """Of the question and of its candidates as a whole."""


class Likeness(NamedTuple):
    """What the embedder has to say of the candidates, in their order."""

    vectors: Array
    """Zeros where there is none."""
    words: Array
    """For each of the question's words and each candidate, the cosine of the nearest word that it has."""
    word_weights: Array
    static: bool


def features_of(
    pool: Pool, candidates: Sequence[Candidate], activation: Activation, likeness: Likeness
) -> Features:
    meaning = np.array([pool.above_background(c.cosine) for c in candidates])
    keyword = np.array([c.keyword for c in candidates])
    cover = np.array([pool.covered(c.held) for c in candidates])
    wording = likeness.word_weights @ likeness.words
    match = np.array([c.match for c in candidates])
    columns = [
        *_of_the_match(pool, candidates, meaning, keyword, cover, wording),
        *_of_the_voice(pool, candidates),
        *_of_the_surroundings(pool, candidates, activation, likeness, match, meaning),
        *_of_the_leaders(pool, candidates, activation, likeness.vectors, match),
    ]
    rows = np.array([values for _, values in columns], np.float32).T
    signals = [signal for signal, _ in columns]
    if likeness.static:
        rows[:, np.equal(signals, "disclosure")] *= STATIC_TRUST
    context = _of_the_question(pool, candidates, meaning, cover, wording, likeness.static)
    return Features(signals, rows, np.array(context, np.float32))


def _share(values: Array, least: float) -> Array:
    return values / max(float(values.max()), least)


def _closeness(values: Array) -> Array:
    """1 for the highest, and falling with the number that are higher."""
    higher = len(values) - np.sort(values).searchsorted(values + 1e-6)
    return np.where(values > 0, 1 / np.sqrt(1 + higher), 0)


def _of_the_match(
    pool: Pool, candidates: Sequence[Candidate], meaning: Array, keyword: Array, cover: Array, wording: Array
) -> Columns:
    yield "match", [c.match for c in candidates]
    yield "match", _share(keyword, 1)
    yield "match", _closeness(keyword)
    yield "match", cover
    yield "match", [log1p(len(c.held)) for c in candidates]
    yield "match", [max(map(pool.rarity.__getitem__, c.held), default=0) / 5 for c in candidates]
    yield "meaning", meaning
    yield "meaning", [c.cosine for c in candidates]
    yield "meaning", _share(meaning, 0.1)
    yield "lead", _closeness(meaning)
    yield "wording", wording
    yield "wording", _share(wording - np.median(wording), 0.05)
    question = pool.question
    yield "date", [c.date_fit for c in candidates]
    yield "answer_type", [question.when and bool(c.memory.periods) for c in candidates]
    yield "answer_type", [question.quantity and bool(_NUMBER.search(c.text)) for c in candidates]
    yield "names", [bool(set(c.memory.names).difference(question.speakers)) for c in candidates]


def _of_the_voice(pool: Pool, candidates: Sequence[Candidate]) -> Columns:
    question, subjects = pool.question, pool.question.intent.subjects
    named, lasting = bool(question.speakers), []
    for c in candidates:
        lasting.append(c.memory.lasting[c.passage] if c.memory.lasting else float(c.memory.kind != "turn"))
    stated = [[clause for clause in c.clauses if clause.memory] for c in candidates]
    yield "speaker", [c.by_subject for c in candidates]
    yield "speaker", [named and not c.by_subject for c in candidates]
    yield "mention", [named and mentions(c.text, question) for c in candidates]
    yield "assistant", [c.memory.role == "assistant" and not question.of_the_assistant for c in candidates]
    yield "assistant", [c.memory.role == "assistant" and question.of_the_assistant for c in candidates]
    yield "personal", [c.memory.personal[c.passage] if c.memory.personal else 0 for c in candidates]
    yield "personal", [bool(c.memory.periods) for c in candidates]
    yield "disclosure", lasting
    yield "disclosure", [max((IMPORTANCE.get(s.subject, 0) for s in own), default=0) for own in stated]
    yield "disclosure", [any(s.act == "rule" for s in own) for own in stated]
    yield "disclosure", [any(s.subject in ("taste", "goal", "belief") for s in own) for own in stated]
    yield (
        "disclosure",
        [
            sum(s.end - s.start for s in own) / max(len(c.text), 1)
            for c, own in zip(candidates, stated, strict=True)
        ],
    )
    yield "stated", [max((subjects.get(s.subject, 0) for s in own), default=0) for own in stated]
    yield "question", [c.text.endswith(QUESTION_MARKS) for c in candidates]
    yield "length", [log1p(len(c.text.encode())) - 5 for c in candidates]
    yield "length", [c.passage > 0 for c in candidates]


def _of_the_surroundings(
    pool: Pool,
    candidates: Sequence[Candidate],
    activation: Activation,
    likeness: Likeness,
    match: Array,
    meaning: Array,
) -> Columns:
    best: dict[str | None, int] = {candidates[n].memory.ref: n for n in match.argsort(kind="stable").tolist()}
    refs = [c.memory.ref for c in candidates]
    before, after = activation.previous.get, activation.following.get

    def rows(turns: Iterator[str | None]) -> Array:
        return np.array([best.get(ref, -1) for ref in turns])

    def at(values: Array, neighbours: Array) -> Array:
        return np.where(neighbours >= 0, values[..., neighbours], 0)

    previous, earlier = rows(map(before, refs)), rows(before(before(ref, "")) for ref in refs)
    following, later = rows(map(after, refs)), rows(after(after(ref, "")) for ref in refs)
    for neighbours in (previous, earlier, following, later):
        yield "sequence", at(match, neighbours)
    yield "sequence", at(meaning, previous)
    asks = np.array([c.asks for c in candidates])
    yield "reply", at(match * asks, previous)

    held = [c.held for c in candidates] + [frozenset[str]()]
    windows = zip(held, previous.tolist(), earlier.tolist(), following.tolist(), strict=False)
    covers = np.array(
        [(pool.covered(own | held[a] | held[b]), pool.covered(own | held[c])) for own, a, b, c in windows]
    )
    yield "window", _share(covers[:, 0], 0.3)
    yield "window", _share(covers[:, 1], 0.3)
    together = likeness.word_weights @ np.maximum(likeness.words, at(likeness.words, previous))
    yield "window", _share(together - np.median(together), 0.05)

    conversations, words = defaultdict(list), defaultdict[str, frozenset[str]](frozenset)
    for c in candidates:
        conversations[c.memory.conversation_id].append(c.match)
        words[c.memory.conversation_id] |= c.held
    leading = {name: sorted(matches)[-3:] for name, matches in conversations.items()}
    covered = {name: pool.covered(terms) for name, terms in words.items()}
    yield "conversation", [leading[c.memory.conversation_id][-1] for c in candidates]
    yield "conversation", [sum(leading[c.memory.conversation_id]) / 3 for c in candidates]
    yield "conversation", [covered[c.memory.conversation_id] for c in candidates]
    yield "conversation", match[rows(iter(refs))]


def _of_the_leaders(
    pool: Pool, candidates: Sequence[Candidate], activation: Activation, vectors: Array, match: Array
) -> Columns:
    """The best matches put the question's subject in the user's own words, and lead to more like them."""
    promise = match + [0.2 * c.by_subject - 0.5 * (c.memory.role == "assistant") for c in candidates]
    leaders = np.argsort(-promise, kind="stable")[:LEADERS]
    cosines = vectors @ vectors[leaders].T
    cosines[leaders, np.arange(len(leaders))] = 0
    theme = cosines @ match[leaders] / LEADERS
    yield "theme", _share(theme - np.median(theme), 0.05)
    yield "theme", cosines.max(axis=1)

    holders = defaultdict(set)
    for c in candidates:
        for name in set(c.memory.names).difference(pool.question.speakers):
            holders[name].add(c.memory.ref)
    for seed in (candidates[n] for n in leaders[:3]):
        for refs in (holders[name] for name in seed.memory.names if 1 < len(holders[name]) <= 4):
            for ref in refs - {seed.memory.ref}:
                activation.raise_to("entity", ref, seed.match / (len(refs) - 1), seed.memory.ref)
    yield "entity", [activation.levels["entity"].get(c.memory.ref, 0) for c in candidates]


def _of_the_question(
    pool: Pool, candidates: Sequence[Candidate], meaning: Array, cover: Array, wording: Array, static: bool
) -> list[float]:
    question, acts = pool.question, pool.question.intent.acts
    known = len(pool.rarity) / max(len(question.terms), 1)
    stated = (question.intent.subjects.get(s.subject, 0) * c.match for c in candidates for s in c.clauses)
    return [
        static,
        max(acts["ask"], acts["askpast"]),
        max(acts["fact"] + acts["change"], acts["passing"], acts["maybe"]),
        question.text.rstrip().endswith(QUESTION_MARKS),
        log1p(len(question.text.encode())) - 4,
        bool(question.speakers),
        max(c.date_fit for c in candidates),
        question.when,
        question.of_the_assistant,
        known,
        known * cover.max(),
        meaning.max(),
        max(c.cosine for c in candidates),
        wording.max(),
        max(stated, default=0),
    ]
