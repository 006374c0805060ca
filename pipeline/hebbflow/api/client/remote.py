"""A memory whose operations run in `hebbflow serve`."""

import time
from collections.abc import Mapping
from typing import Any

import httpx

from hebbflow.api.client.batching import encode
from hebbflow.api.client.forks import Opener
from hebbflow.settings.location import is_loopback
from hebbflow_schemas import errors
from hebbflow_schemas.operations import In, Operation, Out

TIMEOUT = httpx.Timeout(300, connect=5)
PAUSES = (0.05, 0.25, 1.0, 2.0)
"""Seconds before each new attempt after a 429, which says that nothing was done."""
_ERRORS = {
    kind.status: kind for kind in vars(errors).values() if isinstance(kind, type) and hasattr(kind, "status")
} | {408: errors.Unavailable}


class Remote:
    def __init__(self, url: str, api_key: str | None, interface: str = "http") -> None:
        headers = {"Content-Type": "application/json", "Hebbflow-Interface": interface}
        if api_key := (api_key or "").strip():
            if not (api_key.isascii() and api_key.isprintable()):
                raise errors.Misconfigured("the API key has a character that no key has")
            headers["Authorization"] = f"Bearer {api_key}"
        base, self._opener = _base_url(url), Opener(".")
        self._where = f"hebbflow at {base.netloc.decode()}"
        # A proxy named in the environment cannot reach this machine's loopback.
        self._client = httpx.Client(base_url=base, headers=headers, trust_env=not is_loopback(base.host))

    def call(self, operation: Operation[In, Out], fields: Mapping[str, Any]) -> Out:
        self._opener.refuse_others()  # two processes on one connection would get each other's answers
        body = encode(fields)
        response = self._post(operation, body)
        for pause in PAUSES:
            if response.status_code == errors.RateLimited.status:
                time.sleep(pause)
                response = self._post(operation, body)
        try:
            if response.is_success:
                return operation.result.model_validate_json(response.content)
            cause = response.json()["error"]
        except (KeyError, TypeError, ValueError):
            kind = errors.TooLarge if response.status_code == errors.TooLarge.status else errors.Unavailable
            raise kind(
                f"{self._where} gave an answer that is not hebbflow's ({response.status_code})"
            ) from None
        raise _ERRORS.get(response.status_code, errors.HebbflowError)(cause)

    def close(self) -> None:
        if self._opener.is_here:
            self._client.close()

    def _post(self, operation: Operation[Any, Any], body: bytes) -> httpx.Response:
        if self._client.is_closed:
            raise errors.HebbflowError("this memory is closed")
        timeout = httpx.Timeout(None, connect=5) if operation.right == "operate" else TIMEOUT
        try:
            return self._client.post(operation.path, content=body, timeout=timeout)
        except httpx.HTTPError as error:
            raise errors.Unavailable(f"{self._where} did not answer ({type(error).__name__})") from error


def _base_url(url: str) -> httpx.URL:
    """A closing `/v1` is dropped, because other APIs' base URLs have one and people add it from habit."""
    try:
        base = httpx.URL(url.strip().rstrip("/").removesuffix("/v1"))
    except httpx.InvalidURL:
        base = httpx.URL()
    if not base.host:
        raise errors.Misconfigured("the server's URL should look like http://127.0.0.1:8080")
    return base
