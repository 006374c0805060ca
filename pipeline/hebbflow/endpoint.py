"""An OpenAI-compatible endpoint, with time-outs and back-off."""

from typing import Any

import httpx
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from hebbflow.settings import EndpointSettings
from hebbflow_schemas.errors import Unavailable


class _Passing(Unavailable):
    """A fault that another attempt may not meet."""


class Endpoint:
    def __init__(self, settings: EndpointSettings) -> None:
        key = settings.api_key.get_secret_value() if settings.api_key else None
        self._settings = settings
        self._client = httpx.Client(
            base_url=settings.url or "",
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

    def _attempt(self, path: str, body: dict[str, Any]) -> Any:
        who = f"the model {self._settings.model!r} at {self._client.base_url.host}"
        try:
            response = self._client.post(path, json=body)
        except httpx.HTTPError as error:
            raise _Passing(f"{who} did not answer ({type(error).__name__})") from error
        if response.is_error:  # the body is left out: it can repeat the user's text
            passing = response.status_code in (408, 429) or response.is_server_error
            raise (_Passing if passing else Unavailable)(f"{who} answered {response.status_code}")
        try:
            return response.json()
        except ValueError as error:
            raise Unavailable(f"{who} did not answer in JSON") from error
