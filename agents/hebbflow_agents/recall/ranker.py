"""The fitted ranker: one hidden layer over the features. Training runs these same functions."""

from typing import Any, NamedTuple

import numpy as np

from hebbflow_agents.reader.network import Array, Weights
from hebbflow_agents.recall.features import Features


class Judgement(NamedTuple):
    parts: Array
    """For each candidate and each feature, what it adds to the score."""
    base: Array
    """For each candidate, the rest of its score."""
    answered: float
    """The chance that some candidate bears on the question."""


def hidden(weights: Weights, rows: Array, context: Array, xp: Any = np) -> Any:
    of_the_question = context @ weights["context"] + weights["bias"]
    return xp.maximum(rows @ weights["rows"] + of_the_question[..., None, :], 0)


def scores(weights: Weights, rows: Array, context: Array, xp: Any = np) -> Any:
    return hidden(weights, rows, context, xp) @ weights["score"] + rows @ weights["direct"]


def slopes(weights: Weights, rows: Array, context: Array, xp: Any = np) -> Any:
    """For each candidate, how fast its score grows with each feature."""
    active = hidden(weights, rows, context, xp) > 0
    return (active * weights["score"]) @ weights["rows"].T + weights["direct"]


def answered(weights: Weights, context: Array, xp: Any = np) -> Any:
    """A logit."""
    return xp.tanh(context @ weights["gate"] + weights["gate_bias"]) @ weights["answered"]


def judge(weights: Weights, features: Features) -> Judgement:
    """Around any one input the network is linear, so a score splits exactly into a part per feature."""
    rows, context = features.rows, features.context
    parts, total = rows * slopes(weights, rows, context), scores(weights, rows, context)
    return Judgement(parts, total - parts.sum(axis=1), float(_chance(answered(weights, context))))


def confidences(weights: Weights, totals: Array, answered: float) -> Array:
    """The chance that each candidate bears on the question. It rises with its share of the softmax."""
    top = totals.max()
    shares = totals - top - np.log(np.exp(totals - top).sum())
    slope, offset = weights["calibration"]
    return answered * _chance(slope * shares + offset)


def _chance(logits: Any) -> Array:
    chance: Array = 0.5 + 0.5 * np.tanh(logits / 2)
    return chance
