"""Sentence-transformers models, each run with its own pooling, prefixes and length."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from hebbflow.models.embedders import Matrix, unit_rows
from hebbflow.models.transformer.files import model_file, model_json
from hebbflow.models.transformer.session import Outputs, Transformer
from hebbflow_agents.reader.network import Tokens
from hebbflow_schemas.errors import Misconfigured

BUILT_IN = {
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "minilm": "Xenova/all-MiniLM-L6-v2",
}
BUILT_IN_WIDTH = 384

_POOLINGS = {
    "mean": lambda states: states.mean(axis=0),
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "lasttoken": lambda states: states[-1],
}


@dataclass(frozen=True)
class Recipe:
    """How a model's authors say that it is to be run."""

    pooling: str = "mean"
    longest: int = 256
    question_prefix: str = ""
    passage_prefix: str = ""
    dense: tuple[tuple[Matrix, Any, bool], ...] = ()
    """Layers after the pooling: weight, bias, and whether tanh follows."""


def recipe_of(model: str) -> Recipe:
    modules = [(m["type"].rpartition(".")[2], m["path"]) for m in model_json(model, "modules.json")]
    pooling: dict[str, Any] = next(
        (model_json(model, f"{path}/config.json") for kind, path in modules if kind == "Pooling"), {}
    )
    modes = [key.split("_")[2] for key, on in pooling.items() if key.startswith("pooling_mode_") and on]
    modes = modes or [pooling.get("pooling_mode", "mean")]
    if len(modes) > 1 or modes[0] not in _POOLINGS:
        raise Misconfigured(f"the model {model!r} pools by {' and '.join(modes)}, which hebbflow cannot do")
    prompts = _customary_prompts(model) | {
        name: prompt
        for name, prompt in model_json(model, "config_sentence_transformers.json").get("prompts", {}).items()
        if prompt
    }
    return Recipe(
        pooling=modes[0],
        longest=model_json(model, "sentence_bert_config.json").get("max_seq_length") or Recipe.longest,
        question_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("document") or prompts.get("passage", ""),
        dense=tuple(_dense(model, path) for kind, path in modules if kind == "Dense"),
    )


def _customary_prompts(model: str) -> dict[str, str]:
    """E5 and the English BGE models were trained with prefixes that only their model cards mention."""
    words = model.rstrip("/").rpartition("/")[2].lower().split("-")
    if "e5" in words and "instruct" not in words:
        return {"query": "query: ", "passage": "passage: "}
    if "bge" in words and "en" in words:
        return {"query": "Represent this sentence for searching relevant passages: "}
    return {}


def _dense(model: str, path: str) -> tuple[Matrix, Any, bool]:
    weights = load_file(model_file(model, [f"{path}/model.safetensors"]))
    activation = model_json(model, f"{path}/config.json").get("activation_function", "")
    return weights["linear.weight"], weights.get("linear.bias", 0), activation.endswith("Tanh")


class TransformerEmbedder:
    def __init__(self, name: str, threads: int, *, plain: bool = False) -> None:
        """A `plain` model is mean-pooled with no prefix, whatever its files say."""
        self._name, self._threads, self._plain = name, threads, plain or name in BUILT_IN

    @property
    def dimensions(self) -> int:
        return BUILT_IN_WIDTH if self._name in BUILT_IN else int(self.embed(["probe"]).shape[1])

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Matrix:
        recipe = self._recipe
        prefix = recipe.question_prefix if questions else recipe.passage_prefix

        def pooled(row: int, outputs: Outputs, encoding: Any) -> Matrix:
            return outputs[0] if outputs[0].ndim == 1 else _POOLINGS[recipe.pooling](outputs[0])

        matrix = np.stack(self._transformer.run([prefix + text for text in texts], pooled))
        for weight, bias, squashed in recipe.dense:
            matrix = matrix @ weight.T + bias
            matrix = np.tanh(matrix) if squashed else matrix
        return unit_rows(matrix)

    def encode(self, texts: Sequence[str]) -> tuple[Matrix, list[Tokens]]:
        """The vectors that `embed` would give a plain model's texts, and each token's states for a reader."""

        def tokens(row: int, outputs: Outputs, encoding: Any) -> Tokens:
            ends = np.maximum.accumulate([end for _, end in encoding.offsets])
            return Tokens(np.array(encoding.ids), ends, np.concatenate(outputs, axis=1))

        read = self._transformer.run(texts, tokens)
        return unit_rows(np.stack([each.states[:, :BUILT_IN_WIDTH].mean(axis=0) for each in read])), read

    @cached_property
    def _recipe(self) -> Recipe:
        return Recipe() if self._plain else recipe_of(self._name)

    @cached_property
    def _transformer(self) -> Transformer:
        model, convert = BUILT_IN.get(self._name, self._name), self._name == "multilingual"
        return Transformer(model, self._threads, self._recipe.longest, convert=convert)
