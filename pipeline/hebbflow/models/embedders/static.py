"""WordLlama's token vectors, averaged. They come in its wheel, so nothing is downloaded."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

from hebbflow.models.embedders import Matrix, unit_rows
from hebbflow_agents.reader.network import Tokens


@cache
def static_model() -> tuple[Tokenizer, Matrix]:
    folder = distribution("wordllama").locate_file("wordllama")  # importing it would reconfigure logging
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizers/l2_supercat_tokenizer_config.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(2048)
    weights = load_file(f"{folder}/weights/l2_supercat_256.safetensors")["embedding.weight"]
    return tokenizer, weights.astype(np.float32)


def encoded(texts: Sequence[str], *, offsets: bool) -> list[Encoding]:
    """A lone text stays on this thread: waking the tokenizer's own takes longer than the work."""
    tokenizer = static_model()[0]
    if len(texts) == 1:
        return [tokenizer.encode(texts[0], add_special_tokens=False)]
    encode = tokenizer.encode_batch if offsets else tokenizer.encode_batch_fast
    return list(encode(list(texts), add_special_tokens=False))


class StaticEmbedder:
    dimensions = 256

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Matrix:
        _, weights = static_model()
        sums = np.empty((len(texts), self.dimensions), np.float32)
        for row, encoding in enumerate(encoded(texts, offsets=False)):
            weights[encoding.ids].sum(axis=0, out=sums[row])
        return unit_rows(sums)

    def encode(self, texts: Sequence[str]) -> tuple[Matrix, list[Tokens]]:
        (_, weights), read = static_model(), []
        for encoding in encoded([text or " " for text in texts], offsets=True):
            ids = np.array(encoding.ids)
            read.append(Tokens(ids, np.array([end for _, end in encoding.offsets]), weights[ids]))
        return unit_rows(np.stack([tokens.states.sum(axis=0) for tokens in read])), read
