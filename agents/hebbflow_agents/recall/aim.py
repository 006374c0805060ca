"""A message's vector lies near messages like it. Its aim lies near what would answer it, or bear on it."""

from typing import Any

import numpy as np

from hebbflow_agents.reader.network import Array, Weights

AIMED = ("multilingual", "minilm")
"""The embedders for which an aim has been fitted. Any other searches with the message's own vector."""
OWN_SHARE = 0.3
"""Of the message itself. In work chats, what a question needs is mostly just like it."""


def aim_of(weights: Weights, vector: Array) -> Array:
    """Only the message's side moves, so stored vectors stay as they are."""
    aim: Array = _unit(OWN_SHARE * vector + (1 - OWN_SHARE) * turned(weights, vector), np)
    return aim


def turned(weights: Weights, vectors: Array, xp: Any = np) -> Any:
    """Training runs this too."""
    return _unit(vectors + vectors @ weights["turn"] + weights["shift"], xp)


def _unit(vectors: Array, xp: Any) -> Any:
    return vectors / xp.linalg.norm(vectors, axis=-1, keepdims=True)
