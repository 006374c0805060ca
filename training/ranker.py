"""Fit the ranker: `python -m training.ranker SET...`. With `--check`, score it across users instead.

Each set is remembered with both built-in encoders, and each of its questions gives a list of candidates.
"""

import argparse
import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
import optax
from safetensors.numpy import save_file

from benchmarks.labelled import LabelledSet, load
from hebbflow import Memory
from hebbflow.api.client.local import Local
from hebbflow.models.embedders import ENCODERS
from hebbflow.models.fitted import fitted_file
from hebbflow.recall import retrieval
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall import ranker
from hebbflow_agents.recall.features import LENGTH, Features, features_of
from hebbflow_agents.recall.pool import Pool
from training.ranking_sets import (
    RETURNING,
    from_the_lines,
    with_returning_messages,
    without_short_conversations,
)

SEED, FOLDS = 1, 5
WIDTH, GATE_WIDTH, MEMBERS = 32, 8, 4
"""The ranker is the mean of `MEMBERS` small networks, which is one network as wide as all of them."""
STEPS, LISTS, RATE, DECAY, DROPOUT = 2500, 48, 8e-3, 0.15, 0.1
CANDIDATES, EVIDENCE = 256, 8
EMPHASIS = {"lines": 0.3, "locomo-dev": 5, "beam-dev": 3}
"""The reader has learned the lines, which flatters its readings there. Plain questions are the main use,
and one small set stands for all work chats."""
LEAST_SLOPES = {"match": 0.3, "date": 3.5, "meaning": 0.0, "wording": 0.0}
"""A score must rise with these signals, so that a plain match counts in a message unlike any seen here."""
LOOKUP_SLOPES = LEAST_SLOPES | {"match": 1.2, "mention": 5.0}
"""The same for a message of under 20 bytes, which has little but its words to go by."""


class Asked(NamedTuple):
    set: str
    encoder: str
    user: str
    signals: tuple[str, ...]
    rows: Array
    context: Array
    turns: list[str]
    """The turn of each row."""
    evidence: frozenset[str]
    slept: bool
    kind: str


def asked_of(labelled: LabelledSet, encoder: str, folder: Path) -> list[Asked]:
    """The features of each question's candidates, as a recall works them out, before sleep and after it."""
    found, seen = [], []

    def note(pool: Pool, *given: Any, **named: Any) -> Features:
        features = features_of(pool, *given, **named)
        seen.append((*features, [passage.memory.id for passage in pool.table.passages[pool.rows]]))
        return features

    with Memory(folder, embedder=encoder) as memory, patch.object(retrieval, "features_of", note):
        memory.add_turns(labelled.turns)
        for slept in (False, True):
            for user in labelled.users if slept else ():
                memory.sleep(user)
            for q in sorted(labelled.questions, key=lambda question: question.user_id):
                until, name = (q.at, RETURNING) if q.kind == RETURNING else (None, labelled.name)
                memory.recall(q.user_id, q.text, at=q.at, until=until, limit=0, learn=False)
                if seen:
                    found.append(Asked(name, encoder, q.user_id, *seen.pop(), q.evidence, slept, q.kind))
                warm(memory)
    return found


def warm(memory: Memory) -> None:
    """Load working sets now, not in the background: the features are the same, and come far faster."""
    local = memory._backend
    assert isinstance(local, Local)
    local.runtime.working_sets.tend()


def padded(lists: Sequence[Asked]) -> dict[str, Array]:
    rows = np.zeros((len(lists), CANDIDATES, lists[0].rows.shape[1]), np.float32)
    right, wrong = (
        np.zeros((len(lists), EVIDENCE, CANDIDATES), bool),
        np.zeros((len(lists), CANDIDATES), bool),
    )
    for n, each in enumerate(lists):
        kept = np.argsort(-each.rows[:, 0], kind="stable")[:CANDIDATES]
        turns = np.array(each.turns)[kept]
        rows[n, : len(kept)], wrong[n, : len(kept)] = each.rows[kept], ~np.isin(turns, list(each.evidence))
        for slot, turn in enumerate(sorted(each.evidence.intersection(turns))[:EVIDENCE]):
            right[n, slot, : len(kept)] = turns == turn
    return {
        "rows": rows,
        "context": np.stack([each.context for each in lists]),
        "right": right,
        "wrong": wrong,
    }


def list_loss(signals: Sequence[str], weights: Any, batch: Any, key: Any) -> Any:
    """Each turn of the evidence should beat all that is not evidence, by its best passage."""
    kept = jax.random.bernoulli(key, 1 - DROPOUT, (LISTS, 1, batch["rows"].shape[2])) / (1 - DROPOUT)
    scores = ranker.scores(weights, batch["rows"] * kept, batch["context"], jnp)
    right = jax.nn.logsumexp(jnp.where(batch["right"], scores[:, None], -1e4), axis=2)
    wrong = jax.nn.logsumexp(jnp.where(batch["wrong"], scores, -1e4), axis=1, keepdims=True)
    present = batch["right"].any(axis=2)
    # The logarithm tempers the pull of evidence that is hopelessly far down.
    missed = 4 * jnp.log1p(jax.nn.softplus(wrong - right) / 4)
    slopes = ranker.slopes(weights, batch["rows"][:, :32], batch["context"], jnp)
    usual, lookup = (np.array([of.get(s, -100) for s in signals]) for of in (LEAST_SLOPES, LOOKUP_SLOPES))
    least = jnp.where(batch["context"][:, LENGTH, None, None] < -1, lookup, usual)
    too_flat = jax.nn.relu(least - slopes).sum(axis=-1).mean()
    return ((missed * present).sum(axis=1) / jnp.maximum(present.sum(axis=1), 1)).mean() + too_flat / 4


def descend(weights: Any, loss: Any, batches: Any, decay: float) -> dict[str, Array]:
    optimiser = optax.adamw(optax.cosine_decay_schedule(RATE, STEPS), weight_decay=decay)

    @jax.jit
    def learn(weights: Any, state: Any, batch: Any, key: Any) -> Any:
        updates, state = optimiser.update(jax.grad(loss)(weights, batch, key), state, weights)
        return optax.apply_updates(weights, updates), state

    state = optimiser.init(weights)
    for key, batch in zip(jax.random.split(jax.random.key(SEED), STEPS), batches, strict=False):
        weights, state = learn(weights, state, batch, key)
    return {name: np.asarray(value) for name, value in weights.items()}


def shares(lists: Sequence[Asked]) -> Array:
    """A set counts by the square root of its size, and the default encoder twice."""
    sizes = Counter((each.set, each.encoder) for each in lists)
    weights = np.array([sizes[a.set, a.encoder] ** -0.5 * (1 if a.encoder == "static" else 2) for a in lists])
    return weights / weights.sum()  # type: ignore[no-any-return]


def fit(lists: Sequence[Asked], members: int = MEMBERS) -> dict[str, Array]:
    dice, answerable = np.random.default_rng(SEED), [each for each in lists if each.evidence]
    chance = shares(answerable) * [EMPHASIS.get(each.set, 1) for each in answerable]
    data, chance = padded(answerable), chance / chance.sum()
    features, facts = data["rows"].shape[2], data["context"].shape[1]

    def start(**shapes: Any) -> dict[str, Array]:
        return {name: dice.normal(0, 0.15, shape).astype(np.float32) for name, shape in shapes.items()}

    loss = partial(list_loss, lists[0].signals)
    fits = []
    for _ in range(members):
        drawn = dice.choice(len(answerable), (STEPS, LISTS), p=chance)
        first = start(
            rows=(features, WIDTH), context=(facts, WIDTH), bias=WIDTH, score=WIDTH, direct=features
        )
        fits.append(descend(first, loss, ({k: v[rows] for k, v in data.items()} for rows in drawn), DECAY))
    weights = {name: np.concatenate([each[name] for each in fits], axis=-1) for name in fits[0]}
    weights["score"], weights["direct"] = (
        weights["score"] / members,
        np.mean([f["direct"] for f in fits], axis=0),
    )

    contexts, labels = np.stack([each.context for each in lists]), np.array([bool(a.evidence) for a in lists])

    def gate_loss(gate: Any, batch: Any, key: Any) -> Any:
        return optax.sigmoid_binary_cross_entropy(ranker.answered(gate, contexts, jnp), labels) @ shares(
            lists
        )

    first = start(gate=(facts, GATE_WIDTH), gate_bias=GATE_WIDTH, answered=GATE_WIDTH)
    weights |= descend(jax.tree.map(lambda w: 3 * w, first), gate_loss, range(STEPS), 0.0)
    return weights | {"calibration": calibration(weights, data)}


def calibration(weights: Any, data: dict[str, Array]) -> Array:
    """Platt's scaling of each candidate's share of its list."""
    right = np.asarray(data["right"].any(axis=1))
    present = right | data["wrong"]
    logits = jax.nn.log_softmax(
        np.where(present, ranker.scores(weights, data["rows"], data["context"]), -1e4)
    )
    logs, labels = np.asarray(logits)[present], right[present]

    def loss(line: Any, batch: Any, key: Any) -> Any:
        return optax.sigmoid_binary_cross_entropy(line["line"][0] * logs + line["line"][1], labels).mean()

    return descend({"line": np.array([1.0, 1.0], np.float32)}, loss, range(STEPS), 0.0)["line"]


def check(lists: Sequence[Asked], members: int) -> None:
    """Each user is scored by a ranker that was fitted without them. Sets that share talk share its fold."""
    fold: dict[str, int] = {}
    for name in sorted({each.set for each in lists}):
        users = sorted({each.user.removesuffix("-idle") for each in lists if each.set == name})
        fold = {user: n % FOLDS for n, user in enumerate(users)} | fold
    found, confident = defaultdict(list), []
    for held_out in range(FOLDS):
        sides = [fold[each.user.removesuffix("-idle")] == held_out for each in lists]
        weights = fit([each for each, out in zip(lists, sides, strict=True) if not out], members)
        for each in (each for each, out in zip(lists, sides, strict=True) if out):
            scores, chance = (
                ranker.scores(weights, each.rows, each.context),
                jax.nn.sigmoid(ranker.answered(weights, each.context)),
            )
            turns = list(dict.fromkeys(each.turns[row] for row in np.argsort(-scores)))
            shares = [
                len(each.evidence.intersection(turns[:n])) / max(len(each.evidence), 1)
                for n in (10, 25, None)
            ]
            found[each.encoder, each.set, each.slept, bool(each.evidence)].append(
                [*shares, *(float(chance) >= at for at in (0.3, 0.5, 0.7))]
            )
            confident.append(
                (ranker.confidences(weights, scores, float(chance)).max(), turns[0] in each.evidence)
            )
    print("encoder, set, slept, answerable: recall at 10, at 25, among candidates; answered at 0.3, 0.5, 0.7")
    for group, rows in sorted(found.items()):
        print(*group, *np.mean(rows, axis=0).round(3))
    said, was = np.array(confident).T
    fifths = (said * 5).astype(int)
    print(
        "first hits, by confidence:",
        {f"{n / 5:.1f}": f"{was[fifths == n].mean():.2f}" for n in np.unique(fifths)},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders with turns.jsonl and questions.jsonl")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--members", type=int, default=MEMBERS)
    parser.add_argument("--keep", type=Path, help="keep the features here, for the next run")
    arguments, lists = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        public = (with_returning_messages(without_short_conversations(load(s))) for s in arguments.sets)
        for labelled in (from_the_lines(), *public):
            for encoder in ENCODERS:
                folder = Path(scratch, f"{labelled.name}-{encoder}")
                if not (kept := Path(arguments.keep or scratch, f"{folder.name}.pickle")).exists():
                    rows = list(map(tuple, asked_of(labelled, encoder, folder)))
                    kept.write_bytes(pickle.dumps(rows))
                lists += [Asked(*each) for each in pickle.loads(kept.read_bytes())]
    if arguments.check:
        check(lists, arguments.members)
    else:
        save_file(
            {k: np.ascontiguousarray(v, np.float32) for k, v in fit(lists, arguments.members).items()},
            fitted_file("ranker"),
        )


if __name__ == "__main__":
    main()
