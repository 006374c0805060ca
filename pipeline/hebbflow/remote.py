"""A memory whose operations run in `hebbflow serve`."""

from collections.abc import Mapping
from typing import Any

import httpx

from hebbflow.batching import encode
from hebbflow_schemas import errors
from hebbflow_schemas.operations import In, Operation, Out

TIMEOUT = httpx.Timeout(300, connect=5)
_ERRORS = {
    kind.status: kind for kind in vars(errors).values() if isinstance(kind, type) and hasattr(kind, "status")
}


class Remote:
    def __init__(self, url: str, api_key: str | None) -> None:
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {api_key}"} if api_key else {}
        )
        self._client = httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT)

    def call(self, operation: Operation[In, Out], fields: Mapping[str, Any]) -> Out:
        if self._client.is_closed:
            raise errors.HebbflowError("this memory is closed")
        timeout = httpx.Timeout(None, connect=5) if operation.right == "operate" else TIMEOUT
        where = f"hebbflow at {self._client.base_url.host}:{self._client.base_url.port}"
        try:
            response = self._client.post(operation.path, content=encode(fields), timeout=timeout)
            if response.is_success:
                return operation.result.model_validate_json(response.content)
            cause = response.json()["error"]
        except httpx.HTTPError as error:
            raise errors.Unavailable(f"{where} did not answer ({type(error).__name__})") from error
        except (KeyError, TypeError, ValueError) as error:
            if isinstance(error, errors.InvalidInput):
                raise
            raise errors.Unavailable(
                f"{where} gave an answer that is not hebbflow's ({response.status_code})"
            ) from None
        raise _ERRORS.get(response.status_code, errors.HebbflowError)(cause)

    def close(self) -> None:
        self._client.close()
