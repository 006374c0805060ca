"""How near the words of a question come to those of each passage, by the static embedder's vectors."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise

import numpy as np

from hebbflow.models.embedders import Matrix, unit_rows
from hebbflow.models.embedders.static import encoded, static_model
from hebbflow_agents.recall.features import Likeness
from hebbflow_agents.recall.table import Words

WIDTH = 128
"""The vectors were trained so that their first numbers alone will do."""
MOST_ASKED = 24
TELLING = 7.0
"""A token's vector is as long as the token is telling. Those of "the" and "you" are shorter than this."""


@cache
def _vectors() -> tuple[Matrix, Matrix]:
    """Each token's direction, and its length."""
    weights = static_model()[1]
    return unit_rows(weights[:, :WIDTH].copy()), np.linalg.norm(weights, axis=1)


def words_of(texts: Sequence[str]) -> Words:
    (directions, lengths), gists = _vectors(), np.empty((len(texts), WIDTH), np.float32)
    own = [sorted(set(each.ids)) for each in encoded([text.lower() or " " for text in texts], offsets=False)]
    tokens, sizes = np.fromiter(chain.from_iterable(own), np.intp), np.array(list(map(len, own)), np.intp)
    ends, weights = sizes.cumsum(), lengths[tokens]
    for row, (start, end) in enumerate(pairwise([0, *ends.tolist()])):
        np.dot(weights[start:end], directions.take(tokens[start:end], axis=0), out=gists[row])
    least = np.minimum(np.maximum.reduceat(weights, ends - sizes), TELLING)
    telling = weights >= least.repeat(sizes)
    return Words(tokens[telling].astype(np.uint16), np.add.reduceat(telling, ends - sizes), unit_rows(gists))


def likeness_of(question: str, said: Words) -> Likeness:
    (directions, lengths), own = _vectors(), words_of([question])
    asked = own.tokens[(-lengths[own.tokens]).argsort(kind="stable")[:MOST_ASKED]]

    # Each distinct token is compared once.
    tokens, columns = said.tokens.astype(np.intp), np.empty(len(lengths), np.int32)
    columns[tokens] = numbers = np.arange(len(tokens), dtype=np.int32)
    distinct = tokens[columns[tokens] == numbers]
    columns[distinct] = numbers[: len(distinct)]
    cosines = (directions[asked] @ directions.take(distinct, axis=0).T).take(columns[tokens], axis=1)
    return Likeness(
        words=np.maximum.reduceat(cosines, said.sizes.cumsum() - said.sizes, axis=1),
        word_weights=lengths[asked] / lengths[asked].sum(),
        gists=said.gists,
        gist=own.gists[0],
    )
