"""Embedders. Each loads its model on first use, so opening a memory or rebuilding one loads none."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hebbflow.settings import Settings
from hebbflow_agents.reader.network import Tokens
from hebbflow_schemas.errors import Unavailable

Matrix = NDArray[np.float32]

DEFAULT = "multilingual"
ENCODERS = ("multilingual", "static")
AS_PUBLISHED = "st:"
"""Begins the id of a model that is run as its files say. Format 1's ids lack it, and are mean-pooled."""


class Embedder(Protocol):
    @property
    def dimensions(self) -> int: ...

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Matrix:
        """One row of unit length for each text. Some models embed `questions` in a way of their own."""


class Encoder(Embedder, Protocol):
    """An embedder that the reader has heads for."""

    def encode(self, texts: Sequence[str]) -> tuple[Matrix, list[Tokens]]:
        """The texts' vectors and their tokens' states, from one pass."""


class SameWidth:
    """The model behind a name can be swapped, and no store could take its vectors from the journal."""

    def __init__(self, embedder: Embedder, stored_width: Callable[[], int | None]) -> None:
        self._embedder, self._stored_width = embedder, stored_width

    @property
    def dimensions(self) -> int:
        return self._embedder.dimensions

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Matrix:
        matrix = self._embedder.embed(texts, questions=questions)
        if (stored := self._stored_width()) not in (None, matrix.shape[1]):
            raise Unavailable(
                f"the embedder gives vectors of {matrix.shape[1]} numbers, and this memory's have {stored}. "
                "Put the old model back, or rename the new one and run `hebbflow rebuild --embedder`."
            )
        return matrix


def embedder_id(name: str, settings: Settings) -> str:
    """What the journal calls an embedder. Vectors of two ids are never compared."""
    if name == "openai":
        return f"openai:{settings.openai.model}"
    return name if name in (*ENCODERS, "minilm") else AS_PUBLISHED + name


@cache
def open_encoder(name: str, threads: int) -> Encoder:
    """All memories of a process share one. It holds nothing of any user's."""
    if name == "static":
        from hebbflow.models.embedders.static import StaticEmbedder

        return StaticEmbedder()
    from hebbflow.models.embedders.transformer import TransformerEmbedder

    return TransformerEmbedder(name, threads)


if hasattr(os, "register_at_fork"):  # an encoder's locks may be held by threads that a child lacks
    os.register_at_fork(after_in_child=open_encoder.cache_clear)


def open_embedder(identifier: str, settings: Settings) -> Embedder:
    if identifier in ENCODERS:
        return open_encoder(identifier, threads=settings.threads)
    if identifier.startswith("openai:"):
        from hebbflow.models.embedders.openai import OpenAIEmbedder

        model = identifier.removeprefix("openai:")
        return OpenAIEmbedder(settings.openai.model_copy(update={"model": model}))
    from hebbflow.models.embedders.transformer import TransformerEmbedder

    name = identifier.removeprefix(AS_PUBLISHED)
    return TransformerEmbedder(name, settings.threads, plain=name == identifier)


def unit_rows(matrix: Matrix) -> Matrix:
    unit: Matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), np.float32(1e-9))
    return unit
