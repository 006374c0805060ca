"""The one way that hebbflow calls a language model: any OpenAI-compatible chat endpoint."""

from collections.abc import Mapping, Sequence
from typing import Any

from hebbflow import metrics
from hebbflow.endpoint import Endpoint
from hebbflow.settings import ModelSettings
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.fields import mend


class Provider:
    def __init__(self, settings: ModelSettings) -> None:
        self._endpoint, self._max_tokens = Endpoint(settings), settings.max_tokens

    def complete(self, messages: Sequence[Mapping[str, str]], purpose: str, **options: Any) -> str:
        """The whole reply, or `Unavailable`: never a part of one."""
        try:
            body = {"messages": list(messages), "max_tokens": self._max_tokens, **options}
            reply = _reply_in(self._endpoint.post("chat/completions", body), purpose)
        except Unavailable:
            metrics.MODEL_CALLS.labels(purpose, "failed").inc()
            raise
        metrics.MODEL_CALLS.labels(purpose, "answered").inc()
        return reply


def _reply_in(answer: Any, purpose: str) -> str:
    try:
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        reply = mend(choice["message"]["content"]).strip()
        for side in ("prompt", "completion"):
            metrics.MODEL_TOKENS.labels(purpose, side).inc(usage.get(f"{side}_tokens") or 0)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unavailable("the model's answer held no reply") from error
    if not reply or choice.get("finish_reason") in ("error", "content_filter", "abort"):
        raise Unavailable("the model broke off its reply")
    return reply
