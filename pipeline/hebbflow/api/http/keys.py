"""API keys. The file holds only their hashes, and is read again when it changes."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from hebbflow_schemas.errors import InvalidInput, Misconfigured
from hebbflow_schemas.fields import Id
from hebbflow_schemas.operations import Right
from hebbflow_schemas.parsing import describe


class Key(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Id
    sha256: str
    """A key is 256 random bits, so a slow hash would add nothing."""
    tenant: Id | None
    """None is an operator's key, for any tenant."""
    rights: frozenset[Right]
    user_id: Id | None = None
    """Confines the key to one user."""
    per_second: float = Field(100, gt=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _bounds_can_hold(self) -> Self:
        if "operate" in self.rights and self.tenant is not None:
            raise ValueError("the right to operate spans tenants, so its key cannot be bound to one")
        if self.user_id is not None and self.tenant is None:
            raise ValueError("a key that is bound to a user needs a tenant, so it cannot be an operator's")
        return self


_KEYS = TypeAdapter(list[Key])


class KeyFile:
    def __init__(self, path: Path) -> None:
        self._path = path.expanduser()
        self._stamp: tuple[int, int, int] | None = None
        self._keys: dict[str, Key] = {}

    def all(self) -> list[Key]:
        return list(self._current().values())

    def find(self, secret: str) -> Key | None:
        return self._current().get(_hashed(secret))

    def create(
        self, name: str, tenant: str | None, rights: set[str], user_id: str | None, per_second: float
    ) -> str:
        """Returns the key, which cannot be had again."""
        secret = "hbf_" + secrets.token_urlsafe(32)
        fields = {"name": name, "tenant": tenant, "rights": rights, "user_id": user_id}
        try:
            new = Key.model_validate(fields | {"per_second": per_second, "sha256": _hashed(secret)})
        except ValidationError as error:
            raise InvalidInput(describe(error)) from None
        with self._editing() as keys:
            if name in keys:
                raise InvalidInput(f"there is already a key named {name!r}")
            keys[name] = new
        return secret

    def revoke(self, name: str) -> None:
        with self._editing() as keys:
            if keys.pop(name, None) is None:
                raise InvalidInput(f"there is no key named {name!r}")

    def _current(self) -> dict[str, Key]:
        try:
            status = self._path.stat()
            if (stamp := (status.st_mtime_ns, status.st_ino, status.st_size)) != self._stamp:
                self._keys = {key.sha256: key for key in _KEYS.validate_json(self._path.read_bytes())}
                self._stamp = stamp
        except FileNotFoundError:
            return {}
        except (OSError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else describe(error)
            raise Misconfigured(f"cannot read the keys file: {cause}") from None
        return self._keys

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Key]]:
        """Under a lock, or making one key could undo the revoking of another."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._path}.lock"):
                self._stamp = None
                keys = {key.name: key for key in self.all()}
                yield keys
                draft = Path(f"{self._path}.new")
                draft.write_bytes(_KEYS.dump_json(list(keys.values()), indent=2))
                draft.replace(self._path)
        except OSError as error:
            raise Misconfigured(f"cannot write the keys file {self._path}: {error.strerror}") from None


def _hashed(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
