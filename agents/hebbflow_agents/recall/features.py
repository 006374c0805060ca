"""What the ranker knows of a question and of each candidate. No feature tells a conversation's length."""

from collections.abc import Iterator
from math import log1p
from typing import NamedTuple

import numpy as np

from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.pool import Pool, highest
from hebbflow_agents.recall.spreading import Activation, along_names
from hebbflow_agents.recall.traits import QUESTION_MARKS

LEADERS = 5
LENGTH = 4
"""The entry of the context that tells the question's length."""
STATIC_TRUST = 0.3
"""The static encoder's readings are far less sure, so what they call a disclosure counts for less."""

Columns = Iterator[tuple[str, Array]]


class Features(NamedTuple):
    signals: tuple[str, ...]
    """The signal that each column belongs to, by which it is switched and explained."""
    rows: Array
    """One for each passage."""
    context: Array
    """Of the question and of its candidates as a whole."""


class Likeness(NamedTuple):
    """What the static embedder's word vectors say of the passages, in their order."""

    words: Array
    """For each of the question's words and each passage, the cosine of the nearest word that it has."""
    word_weights: Array
    gists: Array
    gist: Array
    """The question's."""


def features_of(pool: Pool, activation: Activation, likeness: Likeness, *, static: bool) -> Features:
    cover, wording = pool.shares @ pool.held, likeness.word_weights @ likeness.words
    asked = np.array([*pool.question.intent.subjects.values(), 0])
    subjects = pool.traits.first_subject, pool.traits.last_subject, pool.traits.episode_subject
    first, last, episode = asked[np.array(subjects, np.intp)]
    stated = np.maximum(first, last)
    signals, columns = zip(
        *_of_the_match(pool, likeness, cover, wording),
        *_of_the_voice(pool, STATIC_TRUST if static else 1),
        ("stated", stated),
        ("stated", episode),
        *_of_the_neighbours(pool, activation, likeness),
        *_of_the_conversation(pool),
        *_of_the_leaders(pool, activation, likeness.gists),
        *_of_sleep(pool, activation),
        strict=True,
    )
    context = _of_the_question(pool, cover, wording, stated, static)
    return Features(signals, np.array(columns, np.float32).T, np.array(context, np.float32))


def _share(values: Array, least: float) -> Array:
    return values / max(highest(values), least)


def _lead(values: Array) -> Array:
    """Counted from the mean, as a share of the highest."""
    return _share(values - np.add.reduce(values) / len(values), 0.05)


def _closeness(values: Array) -> Array:
    """1 for the highest, and falling with the number that are higher."""
    higher = len(values) - np.sort(values).searchsorted(values + 1e-6)
    closeness: Array = (values > 0) / np.sqrt(1 + higher)
    return closeness


def _of_the_match(pool: Pool, likeness: Likeness, cover: Array, wording: Array) -> Columns:
    question, traits, names = pool.question, pool.traits, pool.table.names
    others = np.bincount(names.rows, minlength=names.size)[pool.rows]
    rarities = np.array(list(pool.rarity.values()))[:, None]
    yield "match", pool.match
    yield "match", _share(pool.keyword, 1)
    yield "match", _closeness(pool.keyword)
    yield "match", cover
    yield "match", np.log1p(np.add.reduce(pool.held))
    yield "match", (pool.held * rarities).max(axis=0, initial=0) / 5
    yield "meaning", pool.meaning
    yield "meaning", pool.cosine
    yield "meaning", _share(pool.meaning, 0.1)
    yield "lead", _closeness(pool.meaning)
    yield "wording", wording
    yield "wording", _lead(wording)
    yield "wording", _lead(likeness.gists @ likeness.gist)
    yield "date", pool.date_fit
    yield "answer_type", traits.dated * question.when
    yield "answer_type", traits.counts * question.quantity
    yield "names", others > np.add.reduce(pool.having(names, question.speakers) > 0)


def _of_the_voice(pool: Pool, trust: float) -> Columns:
    traits, of_the_assistant = pool.traits, pool.question.of_the_assistant
    yield "speaker", pool.by_subject
    yield "speaker", ~pool.fits
    yield "mention", pool.mentions
    yield "assistant", traits.assistant * (not of_the_assistant)
    yield "assistant", traits.assistant * of_the_assistant
    yield "personal", traits.personal
    yield "personal", traits.dated
    for trait in (traits.lasting, traits.importance, traits.rule, traits.taste, traits.disclosed):
        yield "disclosure", trait * trust
    yield "question", traits.ends_asking
    yield "length", traits.length
    yield "length", traits.number > 0


def _of_the_neighbours(pool: Pool, activation: Activation, likeness: Likeness) -> Columns:
    """A neighbour that is not in the pool counts as 0."""
    beside = pool.best[activation.threads.beside(pool.memory)]
    present, previous = beside < pool.size, beside[0]
    for match in pool.match.take(beside, mode="clip") * present:
        yield "sequence", match
    yield "sequence", pool.meaning.take(previous, mode="clip") * present[0]
    yield "reply", (pool.match * pool.traits.asks).take(previous, mode="clip") * present[0]
    held = pool.held.take(beside, axis=1, mode="clip") & present
    yield "window", _share(pool.shares @ (pool.held | held[:, 0] | held[:, 1]), 0.3)
    yield "window", _share(pool.shares @ (pool.held | held[:, 2]), 0.3)
    together = np.maximum(likeness.words, likeness.words.take(previous, axis=1, mode="clip") * present[0])
    yield "window", _lead(likeness.word_weights @ together)


def _of_the_conversation(pool: Pool) -> Columns:
    order = np.lexsort((-pool.match, pool.traits.conversation))
    names, match = pool.traits.conversation[order], pool.match[order]
    begins = np.concatenate([[True], names[1:] != names[:-1]])
    starts, group = begins.nonzero()[0], begins.cumsum() - 1
    own = np.empty_like(group)
    own[order] = group
    leading = np.arange(len(order)) - starts[group] < 3
    yield "conversation", match[starts][own]
    yield "conversation", np.bincount(group, match * leading)[own] / 3
    yield "conversation", (pool.shares @ np.logical_or.reduceat(pool.held[:, order], starts, axis=1))[own]
    yield "conversation", pool.match[pool.best[pool.memory]]


def _of_the_leaders(pool: Pool, activation: Activation, gists: Array) -> Columns:
    """The best matches put the question's subject in the user's own words, and lead to more like them."""
    promise = pool.match + 0.2 * pool.by_subject - 0.5 * pool.traits.assistant
    leaders = np.argsort(-promise, kind="stable")[:LEADERS]
    cosines = gists[leaders] @ gists.T
    cosines[np.arange(len(leaders)), leaders] = 0
    yield "theme", _lead(pool.match[leaders] @ cosines / LEADERS)
    yield "theme", cosines.max(axis=0)
    along_names(activation, leaders[:3].tolist())
    yield "entity", activation.of("entity")


def _of_sleep(pool: Pool, activation: Activation) -> Columns:
    distilled = activation.of("distilled")
    yield "distilled", _share(distilled, 0.1)
    yield "distilled", _closeness(distilled)
    yield "subject", _share(activation.of("subject"), 0.1)


def _of_the_question(pool: Pool, cover: Array, wording: Array, stated: Array, static: bool) -> list[float]:
    question, acts = pool.question, pool.question.intent.acts
    known = len(pool.rarity) / max(len(question.terms), 1)
    return [
        static,
        max(acts["ask"], acts["askpast"]),
        max(acts["fact"] + acts["change"], acts["passing"], acts["maybe"]),
        question.text.rstrip().endswith(QUESTION_MARKS),
        log1p(len(question.text.encode())) - 4,
        bool(question.speakers),
        highest(pool.date_fit),
        question.when,
        question.of_the_assistant,
        known,
        known * highest(cover),
        highest(pool.meaning),
        highest(pool.cosine),
        highest(wording),
        highest(stated * pool.match),
    ]
