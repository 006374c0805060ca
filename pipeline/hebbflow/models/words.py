"""How near each word of a question comes to the words of each passage, by the static embedder's vectors."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from hebbflow.models.embedders import Matrix, unit_rows
from hebbflow.models.embedders.static import static_model

MOST_WORDS = 48


@cache
def _directions() -> tuple[Matrix, Matrix]:
    """A token's vector is as long as the token is telling."""
    weights = static_model()[1]
    return unit_rows(weights), np.linalg.norm(weights, axis=1)


def nearest_words(question: str, passages: Sequence[str]) -> tuple[Matrix, Matrix]:
    """A row for each of the question's tokens and a column for each passage, and a weight for each row."""
    (directions, lengths), texts = _directions(), [text.lower() or " " for text in (question, *passages)]
    asked, *said = (each.ids for each in static_model()[0].encode_batch_fast(texts, add_special_tokens=False))
    asked = sorted(set(asked), key=lambda token: (-lengths[token], token))[:MOST_WORDS]
    tokens, columns = np.unique(np.concatenate(said), return_inverse=True)
    cosines = (directions[asked] @ directions[tokens].T)[:, columns]
    starts = np.cumsum([0, *map(len, said[:-1])])
    return np.maximum.reduceat(cosines, starts, axis=1), lengths[asked] / lengths[asked].sum()
