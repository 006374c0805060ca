"""Counting tokens with a real tokenizer, where one is named."""

from hebbflow_agents.recall.context import CountTokens
from hebbflow_agents.text.tokens import estimate_tokens


def token_counter(model: str | None) -> CountTokens:
    if model is None:
        return estimate_tokens
    from tokenizers import Tokenizer

    from hebbflow.models.transformer.files import model_file

    tokenizer = Tokenizer.from_file(model_file(model, ["tokenizer.json"]))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: len(tokenizer.encode(text + "\n", add_special_tokens=False))
