"""Any endpoint that speaks OpenAI's embeddings protocol."""

import hashlib
import json
import threading
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from hebbflow.models.embedders import Matrix, unit_rows
from hebbflow.models.endpoint import Endpoint
from hebbflow.settings import EmbeddingSettings
from hebbflow_schemas.errors import HebbflowError, InvalidInput, Misconfigured, Unavailable

LONGEST_INPUT = 8000
"""In bytes, so that a long question stays under OpenAI's 8,192 tokens in any script."""
MOST_KEPT = 8192
"""Vectors of failed calls that wait in memory for the next attempt."""


class OpenAIEmbedder:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._endpoint, self._batch = Endpoint(settings), settings.batch
        self._paid_for: dict[bytes, Matrix] = {}
        """The finished batches of calls that then failed, by their digests. Each is used once."""
        self._keeping = threading.Lock()

    @cached_property
    def dimensions(self) -> int:
        try:
            return int(self.embed(["probe"]).shape[1])
        except InvalidInput as error:  # no caller's input is to blame
            raise Misconfigured(f"check openai.url and openai.model: for a single word, {error}") from error

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Matrix:
        done: list[tuple[bytes, Matrix]] = []
        try:
            for start in range(0, len(texts), self._batch):
                batch = list(texts[start : start + self._batch])
                digest = hashlib.sha256(json.dumps(batch).encode()).digest()
                with self._keeping:
                    kept = self._paid_for.pop(digest, None)
                done.append((digest, self._request(batch, questions) if kept is None else kept))
        except HebbflowError:
            with self._keeping:
                newest_first = (dict(done) | self._paid_for).items()
                self._paid_for = dict(islice(newest_first, MOST_KEPT // self._batch))
            raise
        return unit_rows(np.concatenate([matrix for _, matrix in done]))

    def _request(self, texts: Sequence[str], questions: bool) -> Matrix:
        inputs = [text.encode()[:LONGEST_INPUT].decode(errors="ignore").strip() or "-" for text in texts]
        # Someone is waiting for a question's answer, and a recall can do without its vector.
        answer = self._endpoint.post("embeddings", {"input": inputs}, patient=not questions)
        try:
            rows = sorted(answer["data"], key=lambda row: row.get("index", 0))
            matrix = np.array([row["embedding"] for row in rows], np.float32)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Unavailable("the embeddings endpoint answered with something other than vectors") from error
        if matrix.ndim != 2 or len(matrix) != len(texts) or not matrix.size or not np.isfinite(matrix).all():
            raise Unavailable(f"the embeddings endpoint did not give {len(texts)} finite vectors")
        return matrix
