"""Who may do what. With keys, a key decides. Without, only this machine's own pages and programs get in."""

import ipaddress
import json
import threading
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from logging import LogRecord
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hebbflow.logs import log
from hebbflow.server.keys import Key, KeyFile
from hebbflow.settings import Settings
from hebbflow_schemas import operations as op
from hebbflow_schemas.errors import Forbidden, Misconfigured, RateLimited, Unauthorized
from hebbflow_schemas.names import owner_of
from hebbflow_schemas.operations import Operation, Right
from hebbflow_schemas.requests import Request

_ERASURES = (op.FORGET, op.ERASE, op.UNPIN)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, settings: Settings) -> None:
        server = settings.server
        self._keys = KeyFile(server.keys_file) if server.keys_file else None
        if self._keys and not self._keys.all():
            raise Misconfigured(f"{server.keys_file} holds no key; make one with `hebbflow keys create`")
        if self._keys is None and not is_loopback(server.host):
            raise Misconfigured(
                f"{server.host} is not a loopback address, so it needs API keys. "
                "Set HEBBFLOW_SERVER__KEYS_FILE and run `hebbflow keys create`."
            )
        self._lock = threading.Lock()
        self._allowances: dict[str, tuple[float, float]] = {}
        self._audit = RotatingFileHandler(Path(settings.data, "audit.jsonl"), "a", 32 * 2**20, 8, delay=True)

    def refuse_foreigners(self, headers: Mapping[str, str]) -> None:
        """Without keys, a web page elsewhere could reach the server through its visitor's browser."""
        if self._keys:
            return
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            local = is_loopback(urlsplit(f"//{host}").hostname) and (
                origin is None or urlsplit(origin).netloc == host
            )
        except ValueError:
            local = False
        if not local:
            raise Forbidden("without API keys, only requests from this machine's own address are served")

    def admit(self, headers: Mapping[str, str], right: Right | None) -> Key | None:
        """Judged on the headers alone, before any of the body is read."""
        if self._keys is None:
            return None
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        key = self._keys.find(secret.strip()) if scheme.lower() == "bearer" else None
        if key is None:
            raise Unauthorized("send a valid API key as `Authorization: Bearer KEY`")
        self._spend(key)
        if right is not None and right not in key.rights:
            raise Forbidden(f"this key lacks the right to {right}")
        return key

    def confine(self, key: Key | None, operation: Operation[Any, Any], fields: Any) -> Any:
        """A request's fields, held to what its key allows."""
        if key is None or not isinstance(fields, dict):
            return fields
        if operation.right not in key.rights:
            raise Forbidden(f"this key lacks the right to {operation.right}")
        if key.tenant is not None:
            if (
                fields.get("tenant", key.tenant) != key.tenant
                or fields.get("all_tenants", False) is not False
            ):
                raise Forbidden("this key is bound to another tenant")
            fields = fields | {"tenant": key.tenant}
        if key.user_id is not None:
            turns = fields.get("turns") if operation is op.ADD_TURNS else [fields]
            if not isinstance(turns, list) or any(
                not isinstance(t, dict) or t.get("user_id") != key.user_id for t in turns
            ):
                raise Forbidden("this key is bound to one user")
        return fields | {"learn": False} if operation is op.RECALL and "write" not in key.rights else fields

    def audit(
        self, key: Key | None, operation: Operation[Any, Any], request: Request, trace: str | None
    ) -> None:
        """Erasures, and whatever an administrator reads. The user is named by hash, so the log outlives no id."""
        reads_as_admin = key is not None and "admin" in key.rights and operation.right == "read"
        if operation is op.REBUILD_PROGRESS or not (
            operation in _ERASURES or operation.right in ("admin", "operate") or reads_as_admin
        ):
            return
        user_id = getattr(request, "user_id", None)
        entry = {
            "key": key and key.name,
            "operation": operation.name,
            "tenant": request.tenant,
            "owner": user_id and owner_of(request.tenant, user_id),
            "trace": trace,
        }
        log.info("audit", **entry)
        Path(self._audit.baseFilename).parent.mkdir(parents=True, exist_ok=True)
        line = json.dumps({"at": datetime.now(UTC).isoformat(), **entry})
        self._audit.handle(LogRecord("audit", 20, "", 0, line, None, None))

    def _spend(self, key: Key) -> None:
        """A token bucket for each key and process, which holds one second's worth."""
        now, full = time.monotonic(), max(key.per_second, 1.0)
        with self._lock:
            tokens, then = self._allowances.get(key.sha256, (full, now))
            tokens = min(tokens + (now - then) * key.per_second, full)
            self._allowances[key.sha256] = (tokens - 1 if tokens >= 1 else tokens, now)
        if tokens < 1:
            raise RateLimited(f"this key may make {key.per_second:g} requests a second")
