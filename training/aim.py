"""Fit an embedder's aim on the linked lines: `python -m training.aim multilingual`."""

import argparse
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from safetensors.numpy import save_file

from hebbflow.models.embedders import Embedder, open_embedder
from hebbflow.models.fitted import fitted_file
from hebbflow.settings import Settings
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.aim import AIMED, turned
from training import corpus

SEED, STEPS, RATE = 1, 600, 2e-3
PAIRS, BYSTANDERS = 384, 1024
"""In one step. Bystanders are everyday messages, which no message should bring back."""
SHARPNESS, DROPOUT = 10, 0.1
RESTRAINT = 0.008
"""Keeps an aim near its message, so that what is simply alike is still found."""
_EVERYDAY = {"passing", "once", "chat", "warm", "cold", "ask"}


def loss(weights: Any, later: Array, candidates: Array, siblings: Array, key: Any) -> Any:
    """Each later message should find its own earlier one, which has its place among the candidates."""
    kept = jax.random.bernoulli(key, 1 - DROPOUT, (len(weights["turn"]), 1)) / (1 - DROPOUT)
    cosines = turned(weights | {"turn": weights["turn"] * kept}, later, jnp) @ candidates.T
    found = jax.nn.log_softmax(jnp.where(siblings, -1e3, SHARPNESS * cosines)).diagonal()
    return RESTRAINT * (weights["turn"] ** 2).sum() - found.mean()


def fit(embedder: Embedder) -> dict[str, Array]:
    links, dice = corpus.links(), np.random.default_rng(SEED)
    everyday = [m.text for m in corpus.messages() if {mark.act for mark in m.marks} <= _EVERYDAY]
    later, bystanders = embedder.embed([link.later for link in links]), embedder.embed(everyday[::2])
    earlier = embedder.embed([text for link in links for text in link.earlier])
    link_of = np.arange(len(links)).repeat([len(link.earlier) for link in links])
    chance = np.bincount(link_of)[link_of] ** -0.5
    optimiser = optax.adam(optax.cosine_decay_schedule(RATE, STEPS))

    @jax.jit
    def learn(weights: Any, state: Any, *batch: Any) -> Any:
        updates, state = optimiser.update(jax.grad(loss)(weights, *batch), state)
        return optax.apply_updates(weights, updates), state

    weights = {"turn": jnp.zeros((embedder.dimensions,) * 2), "shift": jnp.zeros(embedder.dimensions)}
    state = optimiser.init(weights)
    for key in jax.random.split(jax.random.key(SEED), STEPS):
        drawn = dice.choice(len(earlier), PAIRS, p=chance / chance.sum())
        siblings = (link_of[drawn, None] == link_of[drawn]) & ~np.eye(PAIRS, dtype=bool)
        candidates = np.concatenate([earlier[drawn], dice.choice(bystanders, BYSTANDERS)])
        batch = later[link_of[drawn]], candidates, np.pad(siblings, ((0, 0), (0, BYSTANDERS)))
        weights, state = learn(weights, state, *batch, key)
    return {name: np.asarray(value, np.float16) for name, value in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embedder", choices=AIMED)
    name = parser.parse_args().embedder
    save_file(fit(open_embedder(name, Settings())), fitted_file(f"aim-{name}"))


if __name__ == "__main__":
    main()
