"""An ONNX graph for a BERT-like encoder that is published only as safetensors. It needs no torch."""

import os
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from filelock import FileLock
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

from hebbflow.models.transformer.files import model_file, model_json
from hebbflow_schemas.errors import Misconfigured

FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2, "mpnet": 2}
"""The architectures that can be converted, and the row of the position table that each starts at."""
_MPNET_NAMES = {
    "attention.attn.q": "attention.self.query",
    "attention.attn.k": "attention.self.key",
    "attention.attn.v": "attention.self.value",
    "attention.attn.o": "attention.output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}
_FUSED = "com.microsoft"


def converted(model: str) -> str:
    """The path of the model as 8-bit ONNX, made once. Its outputs are its last layer and its middle one."""
    config, weights = model_json(model, "config.json"), Path(model_file(model, ["model.safetensors"]))
    if config.get("model_type") not in FIRST_POSITION or config.get("hidden_act", "gelu") != "gelu":
        raise Misconfigured(
            f"the model {model!r} has no ONNX file, and only {', '.join(FIRST_POSITION)} encoders can be "
            "converted. Export it with `optimum-cli export onnx`, and name that folder."
        )
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hebbflow", "onnx")
    source = f"{weights.resolve()} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    target = folder / f"{sha256(source.encode()).hexdigest()[:24]}.onnx"
    if not target.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")), TemporaryDirectory(dir=folder) as scratch:
            if not target.exists():
                _quantise(_Encoder(config, load_file(weights)).model(), draft := Path(scratch, "model.onnx"))
                draft.replace(target)
    return str(target)


def _quantise(model: onnx.ModelProto, target: Path) -> None:
    """Weights get seven bits: with eight, sums overflow on processors without VNNI, and spoil some models."""
    quantize_dynamic(
        model,
        target,
        ["MatMul", "Gather"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
        nodes_to_exclude=["positions", "distances"],
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )


class _Encoder:
    def __init__(self, config: dict[str, Any], weights: dict[str, Any]) -> None:
        self._config, self._weights = config, {}
        for name, weight in weights.items():
            for theirs, ours in _MPNET_NAMES.items():
                name = name.replace(theirs, ours)
            self._weights[name.removeprefix("bert.").removeprefix("roberta.")] = weight.astype(np.float32)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        states, bias = [self._embeddings()], self._distance_bias()
        mask = self._node("Cast", "attention_mask", to=TensorProto.INT32)
        for layer in range(self._config["num_hidden_layers"]):
            states.append(self._layer(states[-1], f"encoder.layer.{layer}", mask, bias))
        shape, width = ["batch", "tokens"], self._config["hidden_size"]
        inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, shape) for n in _INPUTS]
        kept = (states[-1], states[len(states) // 2])
        outputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, [*shape, width]) for n in kept]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _embeddings(self) -> str:
        first = FIRST_POSITION[self._config["model_type"]]
        positions = self._weights["embeddings.position_embeddings.weight"][first:]
        positions = positions + self._weights.get("embeddings.token_type_embeddings.weight", [0])[0]
        words = self._node("Gather", self._weights["embeddings.word_embeddings.weight"], "input_ids")
        placed = self._node("Add", words, self._node("Gather", positions, "position_ids", name="positions"))
        return self._node("LayerNormalization", placed, *self._pair("embeddings.LayerNorm"), **self._epsilon)

    def _distance_bias(self) -> str:
        """MPNet adds to each attention score a learned number for how far apart the two tokens are."""
        table = self._weights.get("encoder.relative_attention_bias.weight")
        if table is None:
            return ""
        reach = self._config["max_position_embeddings"]
        ahead = np.arange(-reach, reach + 1)
        far = 8 + (np.log(np.maximum(abs(ahead), 8) / 8) / np.log(16) * 8).astype(int)
        buckets = np.where(abs(ahead) < 8, abs(ahead), np.minimum(far, 15)) + 16 * (ahead > 0)
        keys = self._node("Unsqueeze", "position_ids", np.array([1]))
        queries = self._node("Unsqueeze", "position_ids", np.array([2]))
        rows = self._node("Add", self._node("Sub", keys, queries), np.array(reach))
        return self._node(
            "Transpose", self._node("Gather", table[buckets], rows, name="distances"), perm=[0, 3, 1, 2]
        )

    def _layer(self, state: str, name: str, mask: str, bias: str) -> str:
        parts = [self._linear(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, "", mask, bias, num_heads=heads, domain=_FUSED)
        state = self._residual(attended, state, f"{name}.attention.output")
        inner = self._node("Gelu", self._linear(state, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._residual(inner, state, f"{name}.output")

    def _residual(self, inner: str, state: str, name: str) -> str:
        summed = self._node("Add", self._linear(inner, f"{name}.dense"), state)
        return self._node("LayerNormalization", summed, *self._pair(f"{name}.LayerNorm"), **self._epsilon)

    def _linear(self, state: str, name: str) -> str:
        weight, bias = self._pair(name)
        return self._node("Add", self._node("MatMul", state, weight.T), bias)

    def _pair(self, name: str) -> tuple[Any, Any]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    @property
    def _epsilon(self) -> dict[str, float]:
        return {"epsilon": self._config["layer_norm_eps"]}

    def _node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is a name, or an array to make a constant of."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **{"name": output, **attributes}))
        return output


_INPUTS = ("input_ids", "position_ids", "attention_mask")
