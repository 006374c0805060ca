"""Running a model on texts, in batches of like length, on all cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hebbflow.models.transformer.files import model_file, optional_file
from hebbflow_schemas.errors import Misconfigured

T = TypeVar("T")
Outputs = list[NDArray[np.float32]]

ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
BATCH_TOKENS = 640
"""Small batches are fastest, as their states stay in the processor's cache."""


class Transformer:
    def __init__(self, model: str, threads: int, longest: int = 256, *, convert: bool = False) -> None:
        """With `convert`, a published ONNX file is passed over, since it has no output for a middle layer."""
        self._model, self._longest, self._convert = model, longest, convert
        self._threads = threads or _cores()
        self._bulk = threading.Semaphore(self._threads)
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def run(
        self, inputs: Sequence[str | tuple[str, str]], reduce: Callable[[int, Outputs, Any], T]
    ) -> list[T]:
        """For each input, `reduce` of its number, the model's outputs for it, and its tokens.

        Each batch has a core to itself, which is faster than sharing every batch out among the cores.
        """
        tokenizer, session = self._load()
        encodings = tokenizer.encode_batch(list(inputs))
        wanted = {port.name for port in session.get_inputs()}
        results: dict[int, T] = {}

        def run_batch(rows: list[int]) -> None:
            ids, types, mask, positions = np.zeros((4, len(rows), len(encodings[rows[0]])), np.int64)
            positions += np.arange(ids.shape[1])
            for line, encoding in enumerate(encodings[row] for row in rows):
                size = len(encoding)
                ids[line, :size], types[line, :size], mask[line, :size] = encoding.ids, encoding.type_ids, 1
            feed = {
                "input_ids": ids,
                "token_type_ids": types,
                "attention_mask": mask,
                "position_ids": positions,
            }
            outputs = session.run(None, {name: feed[name] for name in wanted})
            for line, row in enumerate(rows):
                own = [
                    each[line, : len(encodings[row])] if each.ndim == 3 else each[line] for each in outputs
                ]
                results[row] = reduce(row, own, encodings[row])

        def run_in_turn(rows: list[int]) -> None:
            with self._bulk:
                run_batch(rows)

        batches = list(_of_like_length([len(encoding) for encoding in encodings]))
        if len(batches) == 1:  # such as a question, which waits for no large write
            run_batch(batches[0])
        else:
            with ThreadPoolExecutor(self._threads) as cores:  # its own, so that large calls take turns
                list(cores.map(run_in_turn, batches))
        return [results[row] for row in range(len(inputs))]

    def _load(self) -> tuple[Any, Any]:
        with self._lock:
            if self._loaded is None:
                try:
                    self._loaded = self._open()
                except Misconfigured:
                    raise
                except Exception as error:  # none of the libraries has an error class of its own to catch
                    raise Misconfigured(f"the model {self._model!r} cannot be loaded: {error}") from None
            return self._loaded

    def _open(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(model_file(self._model, ["tokenizer.json"]))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._longest)
        if self._convert or not (graph := optional_file(self._model, ONNX_FILES)):
            from hebbflow.models.transformer.conversion import converted

            graph = converted(self._model)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        gpu = [name for name in onnxruntime.get_available_providers() if name == "CUDAExecutionProvider"]
        return tokenizer, onnxruntime.InferenceSession(graph, options, [*gpu, "CPUExecutionProvider"])


def _of_like_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    waiting, start = sorted(range(len(lengths)), key=lambda row: -lengths[row]), 0
    while start < len(waiting):
        size = max(BATCH_TOKENS // lengths[waiting[start]], 1)
        yield waiting[start : start + size]
        start += size


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
