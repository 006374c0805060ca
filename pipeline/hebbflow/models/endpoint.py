"""An OpenAI-compatible endpoint, through the official client, which backs off and honours Retry-After."""

import json
import time
from contextlib import suppress
from typing import Any

import httpx
import openai

from hebbflow.settings import EndpointSettings
from hebbflow_schemas.errors import HebbflowError, InvalidInput, Misconfigured, Unavailable

LONGEST_PAUSE_SECONDS = 600
"""A Retry-After beyond this is cut to it, so that one wrong header cannot stop a process for good."""

_REFUSALS: dict[int, tuple[type[HebbflowError], str]] = {
    400: (InvalidInput, "the input may be longer than its window"),
    401: (Misconfigured, "check its api_key"),
    403: (Misconfigured, "check its api_key"),
    404: (Misconfigured, "check the model's name, and that the url ends in /v1"),
    413: (InvalidInput, "the input is too large"),
    422: (InvalidInput, "the input may be longer than its window"),
}
_STAND_INS = {"max_tokens": "max_completion_tokens", "temperature": None}
"""Options that reasoning models refuse, and what is sent instead. Many other servers know only these."""


class Endpoint:
    def __init__(self, settings: EndpointSettings) -> None:
        key = settings.api_key.get_secret_value().strip() if settings.api_key else None
        if key and not (key.isascii() and key.isprintable()):
            raise Misconfigured(
                f"the api_key of the model {settings.model!r} has a character that no key has"
            )
        url = _base_url(settings)
        self._settings, self._who = settings, f"the model {settings.model!r} at {url.host}"
        self._client = openai.OpenAI(
            base_url=str(url),
            api_key=key or "none",
            timeout=settings.timeout_seconds,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        # Left alone, the client would send the environment's OpenAI account to whatever server `url` names.
        self._headers: dict[str, str | openai.Omit] = {
            "Authorization": f"Bearer {key}" if key else openai.omit,
            "OpenAI-Organization": openai.omit,
            "OpenAI-Project": openai.omit,
        }
        self._refused_options: frozenset[str] = frozenset()
        self._paused_until = 0.0

    def post(self, path: str, body: dict[str, Any], *, patient: bool = True) -> Any:
        """Unless `patient`, it tries once: a pause between attempts can last minutes."""
        if time.monotonic() < self._paused_until:
            raise Unavailable(f"{self._who} asked for a pause with Retry-After, which is not over")
        sent = _without(self._refused_options, {"model": self._settings.model, **body})
        retries = self._settings.attempts - 1 if patient else 0
        try:
            answer = self._client.post(
                path, body=sent, cast_to=bytes, options={"headers": self._headers, "max_retries": retries}
            )
        except openai.APIStatusError as error:
            if option := _unsupported_option(error, sent):
                self._refused_options |= {option}
                return self.post(path, body, patient=patient)
            self._paused_until = max(self._paused_until, time.monotonic() + _pause_asked_by(error))
            raise self._meaning_of(error.status_code) from None  # its message can repeat the user's text
        except openai.APIError as error:
            raise Unavailable(f"{self._who} did not answer ({type(error).__name__})") from error
        try:
            return json.loads(answer)
        except ValueError:
            raise Unavailable(f"{self._who} did not answer in JSON") from None

    def close(self) -> None:
        self._client.close()

    def _meaning_of(self, status: int) -> HebbflowError:
        if status in (408, 409, 429) or status >= 500:
            return Unavailable(f"{self._who} answered {status}")
        kind, advice = _REFUSALS.get(status, (Misconfigured, "check its url and its account"))
        return kind(f"{self._who} answered {status}: {advice}")


def _without(refused: frozenset[str], body: dict[str, Any]) -> dict[str, Any]:
    renamed = {_STAND_INS[name] if name in refused else name: value for name, value in body.items()}
    return {name: value for name, value in renamed.items() if name}


def _unsupported_option(error: openai.APIStatusError, sent: dict[str, Any]) -> str | None:
    """Read from the message, because gateways pass that on and often drop the error's `param`."""
    if error.status_code != 400 or "unsupported" not in error.message.lower():
        return None
    words = error.message.replace("\\", "")
    return next((name for name in _STAND_INS if name in sent and f"'{name}'" in words), None)


def _pause_asked_by(error: openai.APIStatusError) -> float:
    """In seconds. The client waits between its own attempts, and this holds back the calls after them."""
    seconds = error.response.headers.get("retry-after", "")
    return min(float(seconds), LONGEST_PAUSE_SECONDS) if seconds.replace(".", "", 1).isdecimal() else 0


def _base_url(settings: EndpointSettings) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(settings.url or "")).scheme in ("http", "https") and url.host:
            return url
    raise Misconfigured(f"the url of the model {settings.model!r} should look like http://127.0.0.1:8000/v1")
