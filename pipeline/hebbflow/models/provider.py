"""The one way that hebbflow calls a language model: any OpenAI-compatible chat endpoint."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from hebbflow.settings import ModelSettings
from hebbflow.telemetry import metrics
from hebbflow_schemas.errors import HebbflowError, Unavailable
from hebbflow_schemas.fields import mend

_SENTENCE_END = re.compile(r"""(?:(?<!\d)\.|[!?…।؟])["'”’)*]*(?=\s|\Z)|[。！？]""")
"""A point after a digit may be inside a number, or open an item of a list."""


class Provider:
    def __init__(self, settings: ModelSettings) -> None:
        from hebbflow.models.endpoint import Endpoint  # OpenAI's client is slow to import

        self._endpoint, self._max_tokens = Endpoint(settings), settings.max_tokens

    def complete(self, messages: Sequence[Mapping[str, str]], purpose: str, **options: Any) -> str:
        """The reply, or `Unavailable`. One that reaches `max_tokens` ends with its last whole sentence."""
        try:
            body = {"messages": list(messages), "max_tokens": self._max_tokens, **options}
            reply = _reply_in(self._endpoint.post("chat/completions", body), purpose)
        except HebbflowError as error:  # whatever the cause, callers do without the model
            metrics.MODEL_CALLS.labels(purpose, "failed").inc()
            raise Unavailable(str(error)) from error
        metrics.MODEL_CALLS.labels(purpose, "answered").inc()
        return reply

    def close(self) -> None:
        self._endpoint.close()


def _reply_in(answer: Any, purpose: str) -> str:
    try:
        choice = answer["choices"][0]
        reply, ending = mend(choice["message"]["content"]).strip(), choice.get("finish_reason")
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unavailable("the model's answer held no reply") from error
    with suppress(AttributeError, LookupError, TypeError, ValueError):  # an odd count costs no reply
        for side in ("prompt", "completion"):
            metrics.MODEL_TOKENS.labels(purpose, side).inc(answer["usage"][f"{side}_tokens"])
    if ending == "length":
        return _whole_sentences(reply)
    if not reply or ending in ("error", "content_filter", "abort"):
        raise Unavailable("the model broke off its reply")
    return reply


def _whole_sentences(reply: str) -> str:
    """Half a sentence can say the opposite of the whole, and would be remembered as said."""
    if ends := [end.end() for end in _SENTENCE_END.finditer(reply)]:
        return reply[: ends[-1]]
    raise Unavailable("the model ran out of tokens before it ended a sentence; raise model.max_tokens")
