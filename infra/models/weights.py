"""A SmolLM2 model from its publisher's safetensors, as the 8-bit GGUF file that llama.cpp reads.

llama.cpp's own converter needs torch. One architecture needs only this.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import deserialize

from infra.models.cache import made_once, place_of

_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
_EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


def gguf_of(model: str) -> Path:
    """Downloaded and converted on first use."""
    path = place_of(f"{model.replace('/', '--')}.q8_0.gguf")
    return made_once(path, lambda: _convert(Path(snapshot_download(model, allow_patterns=_FILES)), path))


def _convert(source: Path, path: Path) -> None:
    config, partial = _json(source / "config.json"), path.with_suffix(".partial")
    if (config["model_type"], config["torch_dtype"], config["vocab_size"]) != ("llama", "bfloat16", 49152):
        raise ValueError(f"{source} is not a SmolLM2 model. Use llama.cpp's convert_hf_to_gguf.py for it.")
    writer = gguf.GGUFWriter(partial, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, source, config)
    _add_tensors(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.rename(path)


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = _json(source / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(source / "tokenizer_config.json")["chat_template"])


def _add_tensors(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = deserialize((source / "model.safetensors").read_bytes())  # type: ignore[no-untyped-call]
    for name, tensor in sorted(tensors):
        # A bfloat16 is the upper half of a float32.
        weights = (
            (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
        )
        if count := heads.get(
            name.split(".")[-2]
        ):  # llama.cpp rotates adjacent pairs, not a head's two halves
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        known_as = str(names.get_name(name, try_suffixes=(".weight",)))
        if weights.ndim == 1:
            writer.add_tensor(known_as, weights)
        else:
            writer.add_tensor(known_as, gguf.quantize(weights, _EIGHT_BITS), raw_dtype=_EIGHT_BITS)


def _json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))
