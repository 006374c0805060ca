"""A recall's id carries what feedback needs to know of it, so any replica or worker learns the same.

It is encrypted and signed with the journal's key. To its holder it is only an id.
"""

import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hebbflow.journal.signing import Damaged, Keyring
from hebbflow.models.embedders import Matrix
from hebbflow_schemas.names import REF_WIDTH

MOST_SHOWN = 5
MOST_ASSOCIATED = 2
MOST_BYTES = 112
"""For the question's vector, so that an id stays within 256 characters."""

_HEAD = struct.Struct(">QBBH")
_REF_BYTES = REF_WIDTH // 2
_LEVELS = {1: np.array([-1.0, 1.0]), 2: np.array([-1.51, -0.45, 0.45, 1.51])}
"""The best values for normally distributed numbers that are kept in one bit, or in two."""


class Recollected(NamedTuple):
    at: int
    """On the server's clock."""
    generation: int
    shown: list[str]
    """The refs of the first hits, best first."""
    associated: list[str]
    """The refs of hits that only learned edges had found."""
    question: bytes
    """A `sketch` of its vector."""


def recall_id(keyring: Keyring, owner: str, recall: Recollected) -> str:
    shown, associated = recall.shown[:MOST_SHOWN], recall.associated[:MOST_ASSOCIATED]
    head = _HEAD.pack(recall.at, len(shown), len(associated), recall.generation)
    sealed = keyring.seal(owner, head + bytes.fromhex("".join(shown + associated)) + recall.question)
    return "r" + urlsafe_b64encode(sealed).decode().rstrip("=")


def recalled_in(keyring: Keyring, owner: str, identifier: str | None) -> Recollected | None:
    """None for an id that the platform made up, or that is another user's."""
    with suppress(Damaged, ValueError):
        data = keyring.unseal(owner, urlsafe_b64decode((identifier or "")[1:] + "==="))
        at, shown, associated, generation = _HEAD.unpack_from(data)
        end = _HEAD.size + (shown + associated) * _REF_BYTES
        refs = data[_HEAD.size : end].hex(" ", _REF_BYTES).split()
        return Recollected(at, generation, refs[:shown], refs[shown:], data[end:])
    return None


def sketch(vector: Matrix) -> bytes:
    """A unit vector in two bits a number, or in one if it is long. Two bits keep a cosine of about 0.94."""
    bits = _bits(len(vector))
    kept = vector[: MOST_BYTES * 8 // bits] * np.sqrt(len(vector))
    levels = abs(kept[:, None] - _LEVELS[bits]).argmin(axis=1).astype(np.uint8)
    return np.packbits(np.unpackbits(levels[:, None], axis=1)[:, -bits:]).tobytes()


def vector_of(sketched: bytes, dimensions: int) -> Matrix:
    bits = _bits(dimensions)
    levels = np.unpackbits(np.frombuffer(sketched, np.uint8)).reshape(-1, bits) @ 2 ** np.arange(bits)[::-1]
    vector = np.pad(_LEVELS[bits][levels], (0, dimensions))[:dimensions]
    return (vector / np.linalg.norm(vector)).astype(np.float32)  # type: ignore[no-any-return]


def _bits(dimensions: int) -> int:
    return 2 if dimensions <= MOST_BYTES * 4 else 1
