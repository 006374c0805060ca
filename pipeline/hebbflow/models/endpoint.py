"""An OpenAI-compatible endpoint, with time-outs and back-off."""

from contextlib import suppress
from typing import Any

import httpx
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from hebbflow.settings import EndpointSettings
from hebbflow_schemas.errors import Misconfigured, Unavailable

_ADVICE = {
    400: "the prompt may be longer than its window",
    401: "check its api_key",
    403: "check its api_key",
    404: "check the model's name, and that the url ends in /v1",
}


class _Passing(Unavailable):
    """A fault that another attempt may not meet."""


class Endpoint:
    def __init__(self, settings: EndpointSettings) -> None:
        key = settings.api_key.get_secret_value().strip() if settings.api_key else None
        if key and not (key.isascii() and key.isprintable()):
            raise Misconfigured(
                f"the api_key of the model {settings.model!r} has a character that no key has"
            )
        self._settings = settings
        self._client = httpx.Client(
            base_url=_base_url(settings),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=settings.timeout_seconds,
        )

    def post(self, path: str, body: dict[str, Any]) -> Any:
        retrying = Retrying(
            retry=retry_if_exception_type(_Passing),
            stop=stop_after_attempt(self._settings.attempts),
            wait=wait_random_exponential(multiplier=0.25, max=8),
            reraise=True,
        )
        return retrying(self._attempt, path, {"model": self._settings.model, **body})

    def close(self) -> None:
        self._client.close()

    def _attempt(self, path: str, body: dict[str, Any]) -> Any:
        who = f"the model {self._settings.model!r} at {self._client.base_url.host}"
        try:
            response = self._client.post(path, json=body)
        except httpx.HTTPError as error:
            raise _Passing(f"{who} did not answer ({type(error).__name__})") from error
        if not response.is_success:  # the body is left out: it can repeat the user's text
            passing = response.status_code in (408, 429) or response.is_server_error
            advice = f": {_ADVICE[response.status_code]}" if response.status_code in _ADVICE else ""
            raise (_Passing if passing else Unavailable)(f"{who} answered {response.status_code}{advice}")
        try:
            return response.json()
        except ValueError as error:
            raise Unavailable(f"{who} did not answer in JSON") from error


def _base_url(settings: EndpointSettings) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(settings.url or "")).scheme in ("http", "https") and url.host:
            return url
    raise Misconfigured(f"the url of the model {settings.model!r} should look like http://127.0.0.1:8000/v1")
