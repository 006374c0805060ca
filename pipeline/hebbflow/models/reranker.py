"""An optional cross-encoder, which reads the question and a passage together."""

from collections.abc import Sequence
from functools import cache

from hebbflow.models.embedders.onnx import OnnxModel
from hebbflow.telemetry import metrics


class Reranker:
    def __init__(self, model: str, threads: int) -> None:
        self._model = OnnxModel(model, threads)

    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        scores: dict[int, float] = {}
        with metrics.STAGE_SECONDS.labels("rerank").time():
            for rows, logits, _ in self._model.run([(question, passage) for passage in passages]):
                scores.update(zip(rows, logits[:, 0].tolist(), strict=True))
        return [scores[row] for row in range(len(passages))]


reranker = cache(Reranker)
