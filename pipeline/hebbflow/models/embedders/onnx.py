"""Transformer models on ONNX Runtime, from a model hub or a folder."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from hebbflow.models.embedders import Matrix, unit_rows
from hebbflow_schemas.errors import Misconfigured

MINILM = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
LONGEST_INPUT = 256
BATCH_TOKENS = 640
"""Small batches of like length are fastest."""


def model_file(model: str, names: Sequence[str]) -> str:
    """The first of these files that a model has, from its folder, the local cache, or else the hub."""
    if Path(model).is_dir():
        if found := [str(Path(model, name)) for name in names if Path(model, name).is_file()]:
            return found[0]
        raise Misconfigured(f"the model folder {model} has none of {', '.join(names)}")
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        raise Misconfigured(
            f"the model {model!r} is neither a folder nor a hub name such as {MINILM}. "
            "The built-in embedders are minilm, static and openai."
        )
    from huggingface_hub import hf_hub_download

    cause: Exception | None = None
    for cached in (True, False):
        for name in names:
            try:
                return hf_hub_download(model, name, local_files_only=cached)
            except Exception as error:  # the hub's errors share no base class
                cause = error
    raise Misconfigured(
        f"could not get {names[0]} of the model {model!r} ({type(cause).__name__}). Name a hub model or a "
        "folder that has it, or set HEBBFLOW_EMBEDDER=static, which needs no download."
    ) from cause


class OnnxModel:
    def __init__(self, model: str, threads: int) -> None:
        self._model, self._threads = model, threads or _cores()
        self._bulk = threading.Semaphore(self._threads)
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def run(self, inputs: Sequence[str | tuple[str, str]]) -> Iterator[tuple[list[int], Matrix, Any]]:
        """For each batch: which inputs it held, the model's output, and the attention mask.

        Each batch has a core to itself, which is faster than sharing them all out among the cores.
        """
        tokenizer, session = self._load()
        encodings = tokenizer.encode_batch_fast(list(inputs))
        wanted = {port.name for port in session.get_inputs()}

        def run_batch(rows: list[int]) -> tuple[list[int], Matrix, Any]:
            ids, types, mask = np.zeros((3, len(rows), len(encodings[rows[0]])), np.int64)
            for line, encoding in enumerate(encodings[row] for row in rows):
                size = len(encoding)
                ids[line, :size], types[line, :size], mask[line, :size] = encoding.ids, encoding.type_ids, 1
            feed = {"input_ids": ids, "token_type_ids": types, "attention_mask": mask}
            return rows, session.run(None, {name: feed[name] for name in wanted})[0], mask

        def run_in_turn(rows: list[int]) -> tuple[list[int], Matrix, Any]:
            with self._bulk:
                return run_batch(rows)

        batches = list(_of_like_length([len(encoding) for encoding in encodings]))
        if len(batches) <= 1:  # such as a question, which waits for no large write
            yield from map(run_batch, batches)
            return
        with ThreadPoolExecutor(self._threads) as cores:  # its own, so that large calls take turns
            yield from cores.map(run_in_turn, batches)

    def _load(self) -> tuple[Any, Any]:
        with self._lock:
            if self._loaded is None:
                files = model_file(self._model, ["tokenizer.json"]), model_file(self._model, MODEL_FILES)
                try:
                    self._loaded = self._open(*files)
                except Exception as error:  # neither library has an error class of its own to catch
                    raise Misconfigured(f"the model {self._model!r} cannot be loaded: {error}") from None
            return self._loaded

    def _open(self, tokenizer_file: str, onnx_file: str) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.no_padding()
        tokenizer.enable_truncation(LONGEST_INPUT)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return tokenizer, onnxruntime.InferenceSession(onnx_file, options, ["CPUExecutionProvider"])


def _of_like_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    waiting, start = sorted(range(len(lengths)), key=lambda row: -lengths[row]), 0
    while start < len(waiting):
        size = max(BATCH_TOKENS // lengths[waiting[start]], 1)
        yield waiting[start : start + size]
        start += size


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxEmbedder:
    def __init__(self, name: str, threads: int) -> None:
        self._name = name
        self._model = OnnxModel(MINILM if name == "minilm" else name, threads)

    @property
    def dimensions(self) -> int:
        return 384 if self._name == "minilm" else int(self.embed(["probe"]).shape[1])

    def embed(self, texts: Sequence[str]) -> Matrix:
        vectors: dict[int, Matrix] = {}
        for rows, output, mask in self._model.run(texts):
            pooled = output if output.ndim == 2 else np.einsum("btd,bt->bd", output, mask.astype(np.float32))
            vectors.update(zip(rows, pooled, strict=True))
        return unit_rows(np.stack([vectors[row] for row in range(len(texts))]))
