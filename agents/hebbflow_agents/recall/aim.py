"""A message's vector lies near messages like it. Its aim lies near what would answer it, or bear on it."""

from typing import Any

import numpy as np

from hebbflow_agents.reader.network import Array, Weights

AIMED = ("multilingual", "minilm")
"""The embedders for which an aim has been fitted. Any other searches with the message's own vector."""


def aim_of(weights: Weights, vectors: Array, xp: Any = np) -> Any:
    """Of unit length. Only the message's side moves, so stored vectors stay as they are."""
    moved = vectors + vectors @ weights["turn"] + weights["shift"]
    return moved / xp.linalg.norm(moved, axis=-1, keepdims=True)
