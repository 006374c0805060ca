"""Embedders. Each loads its model on first use, so opening a memory or rebuilding one loads none."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hebbflow.settings import Settings
from hebbflow_schemas.errors import Unavailable

Matrix = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def dimensions(self) -> int: ...

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One row of unit length for each text."""


class SameWidth:
    """The model behind a name can be swapped, and no store could take its vectors from the journal."""

    def __init__(self, embedder: Embedder, stored_width: Callable[[], int | None]) -> None:
        self._embedder, self._stored_width = embedder, stored_width

    @property
    def dimensions(self) -> int:
        return self._embedder.dimensions

    def embed(self, texts: Sequence[str]) -> Matrix:
        matrix = self._embedder.embed(texts)
        if (stored := self._stored_width()) not in (None, matrix.shape[1]):
            raise Unavailable(
                f"the embedder gives vectors of {matrix.shape[1]} numbers, and this memory's have {stored}. "
                "Put the old model back, or rename the new one and run `hebbflow rebuild --embedder`."
            )
        return matrix


def embedder_id(name: str, settings: Settings) -> str:
    """What the journal calls an embedder. Vectors of two ids are never compared."""
    return f"openai:{settings.openai.model}" if name == "openai" else name


def open_embedder(identifier: str, settings: Settings) -> Embedder:
    if identifier == "static":
        from hebbflow.models.embedders.static import StaticEmbedder

        return StaticEmbedder()
    if identifier.startswith("openai:"):
        from hebbflow.models.embedders.openai import OpenAIEmbedder

        return OpenAIEmbedder(
            settings.openai.model_copy(update={"model": identifier.removeprefix("openai:")})
        )
    from hebbflow.models.embedders.onnx import OnnxEmbedder

    return OnnxEmbedder(identifier, settings.threads)


def unit_rows(matrix: Matrix) -> Matrix:
    unit: Matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), np.float32(1e-9))
    return unit
