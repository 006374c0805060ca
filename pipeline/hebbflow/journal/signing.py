"""A journal value is: format (1 byte), key id (4), HMAC-SHA256 (32), body.

The signature covers the format, the journal key and the body.
"""

import hmac
from collections.abc import Callable, Collection, Sequence
from hashlib import sha256, shake_256

from hebbflow_schemas import versions
from hebbflow_schemas.errors import Misconfigured

TAG_BYTES = 10


class Damaged(Exception):
    """The value was not written by a holder of a signing key, or has changed since."""


def key_id(secret: bytes) -> bytes:
    return sha256(b"hebbflow key id" + secret).digest()[:4]


class Keyring:
    """Signs with the first key and accepts any of them, which is how a key is rotated."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._secrets = {key_id(key.encode()): hmac.new(key.encode(), digestmod="sha256") for key in keys}
        self.current = key_id(keys[0].encode())
        self.announced: Callable[[], Collection[str]] = frozenset
        """The ids of the keys that the catalog says are in use."""

    def holds(self, identifier: str) -> bool:
        return bytes.fromhex(identifier) in self._secrets

    def sign(self, key: str, body: bytes, by: str | None = None) -> bytes:
        head = bytes([versions.FORMAT]) + (bytes.fromhex(by) if by else self.current)
        return head + _mac(self._secrets[head[1:]], head, key, body) + body

    def open(self, key: str, value: bytes) -> tuple[bytes, str]:
        """The body, and enough of the signature to recognise the record by."""
        head, mac, body = value[:5], value[5:37], value[37:]
        secret = self._secrets.get(head[1:])
        if secret is None and head[1:].hex() in self.announced():
            # Skipping these as forgeries would drop real records, so the reader stops instead.
            raise Misconfigured(f"the journal is signed with key {head[1:].hex()}; add it to signing_keys")
        if secret is None or not hmac.compare_digest(mac, _mac(secret, head, key, body)):
            raise Damaged("its signature does not match")
        versions.refuse_newer("a journal record", head[0])
        return body, mac[:8].hex()

    def keyed(self, by: str, text: str) -> str:
        """A hash that only a holder of the key `by` can work out."""
        return _mac(self._secrets[bytes.fromhex(by)], b"name", "", text.encode())[:12].hex()

    def seal(self, purpose: str, plain: bytes) -> bytes:
        """Encrypt a short value that is never sealed twice. Its signature is also what seeds the cipher."""
        secret = self._secrets[self.current]
        tag = _mac(secret, b"seal", purpose, plain)[:TAG_BYTES]
        return tag + _masked(secret, tag, plain)

    def unseal(self, purpose: str, sealed: bytes) -> bytes:
        tag = sealed[:TAG_BYTES]
        for secret in self._secrets.values():
            plain = _masked(secret, tag, sealed[TAG_BYTES:])
            if hmac.compare_digest(tag, _mac(secret, b"seal", purpose, plain)[:TAG_BYTES]):
                return plain
        raise Damaged("its signature does not match")


def _masked(secret: hmac.HMAC, tag: bytes, data: bytes) -> bytes:
    stream = shake_256(_mac(secret, b"mask", "", tag)).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def _mac(secret: hmac.HMAC, head: bytes, key: str, body: bytes) -> bytes:
    """Not `hmac.digest`, which would hand the interpreter to another thread for each record."""
    mac = secret.copy()
    mac.update(head + key.encode() + body)
    return mac.digest()
