"""The heads on the frozen encoder. Training runs this same `forward`, on arrays that it can differentiate."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebbflow_agents.reader.clauses import Clause, clauses_of
from hebbflow_schemas.readings import Span

Array = NDArray[Any]
Weights = Mapping[str, Any]

GRAMS = 2**15
"""Rows of the table that tokens, and pairs of tokens, are hashed into. It catches what meaning does not:
"lol", "from now on", a quotation mark."""


class Tokens(NamedTuple):
    """What an encoder makes of one passage."""

    ids: Array
    ends: Array
    """Where each token ends in the passage."""
    states: Array


class Encoded(NamedTuple):
    """A turn, or as many of its passages as are to be read. Each comes with its span in the text."""

    text: str
    passages: Sequence[tuple[Span, Tokens]]
    by_assistant: bool = False


class Batch(NamedTuple):
    """Turns laid end to end. Tokens belong to clauses, and clauses to turns."""

    states: Array
    grams: Array
    clause_of_token: Array
    turn_of_clause: Array
    previous: Array
    """The clause before each one in its turn, or itself."""
    marks: Array
    """For each clause: whether it is the assistant's, is first, is last, and opens a sentence."""


class Scores(NamedTuple):
    """A row for each clause. The first three are logits."""

    act: Array
    subject: Array
    language: Array
    gist: Array
    ends: Array


def batch_of(turns: Sequence[Encoded]) -> tuple[Batch, list[list[Clause]]]:
    """Also gives each turn's clauses. One that truncation left without tokens is dropped."""
    read = [tokens for turn in turns for _, tokens in turn.passages]
    sizes: list[int] = []
    clauses: list[list[Clause]] = []
    for turn in turns:
        clauses.append([])
        for span, tokens in turn.passages:
            own = clauses_of(turn.text, span)
            cuts = [0, *tokens.ends.searchsorted([c.end - span[0] for c in own[:-1]], "right").tolist()]
            for clause, start, end in zip(own, cuts, [*cuts[1:], len(tokens.ids)], strict=True):
                if end > start:
                    clauses[-1].append(clause)
                    sizes.append(end - start)
    marks = np.array(
        [
            (turn.by_assistant, n == 0, n == len(own) - 1, clause.opens_sentence)
            for turn, own in zip(turns, clauses, strict=True)
            for n, clause in enumerate(own)
        ],
        np.float32,
    )
    ids = np.concatenate([tokens.ids for tokens in read]).astype(np.int64)
    before = np.concatenate([ids[-1:], ids[:-1]])
    before[np.cumsum([len(tokens.ids) for tokens in read]) % len(ids)] = 0
    numbers = np.arange(len(sizes))
    batch = Batch(
        states=np.concatenate([tokens.states for tokens in read]),
        grams=np.stack([ids, (before + 1) * 40_503 + ids * 9_973], axis=1) % GRAMS,
        clause_of_token=numbers.repeat(sizes),
        turn_of_clause=np.arange(len(turns)).repeat([len(own) for own in clauses]),
        previous=numbers - (marks[:, 1] == 0),
        marks=marks,
    )
    return batch, clauses


def _pooled(how: np.ufunc, rows: Array, owners: Array) -> Array:
    """A row for each run of owners, which count up from 0. `reduceat` is far slower down columns."""
    ends = owners.searchsorted(np.arange(owners[-1] + 2)).tolist()
    return np.array([how.reduce(rows[start:end]) for start, end in pairwise(ends)])


class Maths(NamedTuple):
    """The operations that numpy and a training library spell differently. `mean` and `most` pool runs."""

    xp: Any = np
    mean: Callable[[Array, Array], Array] = lambda rows, owners: (
        _pooled(np.add, rows, owners) / np.bincount(owners).astype(np.float32)[:, None]
    )
    most: Callable[[Array, Array], Array] = lambda rows, owners: _pooled(np.maximum, rows, owners)
    dropout: Callable[[Array], Array] = lambda rows: rows
    settled: Callable[[Array], Array] = lambda rows: rows
    """Passes no gradient back."""


def forward(weights: Weights, batch: Batch, maths: Maths = Maths(), *, pairs: bool = True) -> Scores:  # noqa: B008
    """Without `pairs`, which only statements need, `gist` and `ends` are empty."""
    xp, drop = maths.xp, maths.dropout

    def layer(name: str, *inputs: Array) -> Any:
        return drop(xp.concatenate(inputs, axis=1)) @ weights[name] + weights[f"{name}_bias"]

    states = batch.states * maths.settled(weights["scale"])
    grams = weights["grams"][batch.grams].reshape(len(batch.grams), 2 * weights["grams"].shape[1])
    tokens = xp.maximum(layer("token", states, grams), 0)
    meaning = maths.mean(states, batch.clause_of_token)
    mean, most = maths.mean(tokens, batch.clause_of_token), maths.most(tokens, batch.clause_of_token)
    whole_turn = maths.most(most, batch.turn_of_clause)[batch.turn_of_clause]
    before = most[batch.previous] * (1 - batch.marks[:, 1:2])
    around = maths.mean(meaning, batch.turn_of_clause)[batch.turn_of_clause]
    hidden = xp.maximum(layer("clause", meaning, around, mean, most, whole_turn, before, batch.marks), 0)
    act, subject = layer("act", hidden, meaning, around), layer("subject", hidden, meaning, around)
    if not pairs:
        return Scores(act, subject, layer("language", mean), gist=act[:, :0], ends=act[:, :0])

    # A statement ends another if it is of a sort that ends that sort, and close enough to it in topic. The
    # sort comes from the labels alone: given more to go by, this head learns its pairs by heart.
    labels = maths.settled(xp.concatenate([chances(act, xp), chances(subject, xp)], axis=1))
    pair = xp.tanh(labels @ weights["pair"] + weights["pair_bias"])
    sort = (pair.shape[1] - 1) // 2
    topic = meaning @ weights["topic"] + weights["topic_bias"]
    topic = 2 * topic / xp.sqrt((topic * topic).sum(axis=1, keepdims=True) + 1e-6)
    return Scores(
        act=act,
        subject=subject,
        language=layer("language", mean),
        gist=xp.concatenate([pair[:, :sort], topic], axis=1),
        ends=xp.concatenate([pair[:, sort:-1], topic * (1 + pair[:, -1:])], axis=1),
    )


def chances(logits: Array, xp: Any = np) -> Array:
    odds = xp.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
