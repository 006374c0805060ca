"""API keys. The file holds only their hashes, and is read again when it changes."""

import secrets
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from hebbflow_schemas.errors import InvalidInput, Misconfigured
from hebbflow_schemas.operations import Right
from hebbflow_schemas.parsing import describe


class Key(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    sha256: str
    """A key is 256 random bits, so a slow hash would add nothing."""
    tenant: str | None
    """None is an operator's key, for any tenant."""
    rights: frozenset[Right]
    user_id: str | None = None
    """Confines the key to one user."""
    per_second: float = Field(100, gt=0)


_KEYS = TypeAdapter(list[Key])


class KeyFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: tuple[int, int] | None = None
        self._keys: dict[str, Key] = {}

    def all(self) -> list[Key]:
        return list(self._current().values())

    def find(self, secret: str) -> Key | None:
        return self._current().get(_hashed(secret))

    def create(
        self, name: str, tenant: str | None, rights: set[str], user_id: str | None, per_second: float
    ) -> str:
        """Returns the key, which cannot be had again."""
        secret, existing = "hbf_" + secrets.token_urlsafe(32), self.all()
        if any(key.name == name for key in existing):
            raise InvalidInput(f"there is already a key named {name!r}")
        if "operate" in rights and tenant is not None:
            raise InvalidInput("the right to operate spans tenants, so its key cannot be bound to one")
        fields = {
            "name": name,
            "tenant": tenant,
            "rights": rights,
            "user_id": user_id,
            "per_second": per_second,
        }
        try:
            self._save([*existing, Key.model_validate(fields | {"sha256": _hashed(secret)})])
        except ValidationError as error:
            raise InvalidInput(describe(error)) from None
        return secret

    def revoke(self, name: str) -> None:
        kept = [key for key in self.all() if key.name != name]
        if len(kept) == len(self.all()):
            raise InvalidInput(f"there is no key named {name!r}")
        self._save(kept)

    def _current(self) -> dict[str, Key]:
        try:
            status = self._path.stat()
            if (stamp := (status.st_mtime_ns, status.st_ino)) != self._stamp:
                self._keys = {key.sha256: key for key in _KEYS.validate_json(self._path.read_bytes())}
                self._stamp = stamp
        except FileNotFoundError:
            return {}
        except (OSError, ValidationError) as error:
            raise Misconfigured(f"cannot read the keys file: {type(error).__name__}") from None
        return self._keys

    def _save(self, keys: list[Key]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        draft = self._path.with_name(self._path.name + ".new")
        draft.write_bytes(_KEYS.dump_json(keys, indent=2))
        draft.replace(self._path)


def _hashed(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
