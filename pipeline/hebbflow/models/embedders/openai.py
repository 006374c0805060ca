"""Any endpoint that speaks OpenAI's embeddings protocol."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hebbflow.models.embedders import Matrix, unit_rows
from hebbflow.models.endpoint import Endpoint
from hebbflow.settings import EmbeddingSettings
from hebbflow_schemas.errors import Unavailable

LONGEST_INPUT = 8000
"""In bytes, so that a long question stays under OpenAI's 8,192 tokens in any script."""


class OpenAIEmbedder:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._endpoint, self._batch = Endpoint(settings), settings.batch

    @cached_property
    def dimensions(self) -> int:
        return int(self.embed(["probe"]).shape[1])

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Matrix:
        batches = [texts[start : start + self._batch] for start in range(0, len(texts), self._batch)]
        return unit_rows(np.concatenate([self._request(batch) for batch in batches]))

    def _request(self, texts: Sequence[str]) -> Matrix:
        inputs = [text.encode()[:LONGEST_INPUT].decode(errors="ignore").strip() or "-" for text in texts]
        answer = self._endpoint.post("embeddings", {"input": inputs})
        try:
            rows = sorted(answer["data"], key=lambda row: row.get("index", 0))
            matrix = np.array([row["embedding"] for row in rows], np.float32)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Unavailable("the embeddings endpoint answered with something other than vectors") from error
        if matrix.ndim != 2 or len(matrix) != len(texts) or not matrix.size or not np.isfinite(matrix).all():
            raise Unavailable(f"the embeddings endpoint did not give {len(texts)} finite vectors")
        return matrix
