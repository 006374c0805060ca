"""An optional cross-encoder, which reads the question and a passage together."""

import os
from collections.abc import Sequence
from functools import cache

from hebbflow.models.transformer.session import Transformer
from hebbflow.telemetry import metrics


class Reranker:
    def __init__(self, model: str, threads: int) -> None:
        self._model = Transformer(model, threads)

    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        with metrics.STAGE_SECONDS.labels("rerank").time():
            pairs = [(question, passage) for passage in passages]
            return self._model.run(pairs, lambda row, outputs, tokens: float(outputs[0][0]))


reranker = cache(Reranker)

if hasattr(os, "register_at_fork"):  # its locks may be held by threads that a child lacks
    os.register_at_fork(after_in_child=reranker.cache_clear)
