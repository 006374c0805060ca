"""A record that hebbflow sends again carries where and when it first came, and so decodes as it did then.

The header is signed, or whoever may write turns could pass a record off as a command.
"""

from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

import msgspec

from hebbflow.journal.broker import Inbound
from hebbflow.journal.signing import Damaged, Keyring

HEADER = "hebbflow-origin"


class Origin(NamedTuple):
    topic: str
    partition: int
    offset: int
    millis: int
    received_at: int | None = None
    """The microsecond that intake gave it, if it got that far."""


def origin_header(
    origin: Origin, key: bytes | None, value: bytes | None, keyring: Keyring
) -> tuple[str, bytes]:
    return HEADER, keyring.sign(_name(key, value), msgspec.json.encode(origin))


def origin_of(inbound: Inbound, keyring: Keyring) -> Origin:
    for header in (value for name, value in inbound.headers if name == HEADER and value):
        with suppress(Damaged):
            return msgspec.json.decode(
                keyring.open(_name(inbound.key, inbound.value), header)[0], type=Origin
            )
    return Origin(inbound.topic, inbound.partition, inbound.offset, inbound.millis)


def _name(key: bytes | None, value: bytes | None) -> str:
    """Binds the header to its record. A mapping can read the user's id off the key."""
    return f"{HEADER}/{sha256(msgspec.msgpack.encode((key, value))).hexdigest()}"
