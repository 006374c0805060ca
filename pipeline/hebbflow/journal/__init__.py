"""The journal: the source of truth. A log keeps its bytes; this signs and checks them."""

import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import msgspec

from hebbflow.journal.signing import Damaged, Keyring
from hebbflow_agents.ingest.records import reaches_every_partition
from hebbflow_schemas.names import partition_of
from hebbflow_schemas.records import Entry, Record
from hebbflow_schemas.upcasting import from_journal

CATALOG = -1
"""The partition that holds no user's data, only the records that fix each generation."""

_ENCODER = msgspec.msgpack.Encoder()


class Stored(NamedTuple):
    offset: int
    key: str
    value: bytes | None


class Outgoing(NamedTuple):
    partition: int
    key: str
    value: bytes | None


class Unreadable(NamedTuple):
    """A value that no holder of a signing key wrote. A signed one that cannot be read raises instead."""

    offset: int
    key: str
    cause: str


class Log(Protocol):
    """Ordered, durable bytes. A value of None is a tombstone, which in time removes its key's record."""

    partitions: int

    def append(self, records: Sequence[Outgoing]) -> list[int]:
        """Returns the offsets once all are durable. If it raises, any of them may have been written."""

    def read(self, partition: int, start: int, end: int, most: int) -> list[Stored]:
        """The first records in `[start, end)`. Only an empty range gives none."""

    def end(self, partition: int) -> int: ...

    def scrub(self) -> bool:
        """Remove the bytes of tombstoned records now, if the log can. False means it happens later."""

    def close(self) -> None: ...


class Appended(NamedTuple):
    record: Record
    partition: int
    key: str
    offset: int


def fresh_keys(count: int) -> list[str]:
    return secrets.token_bytes(16 * count).hex(" ", 16).split()


class Journal:
    def __init__(self, log: Log, keyring: Keyring) -> None:
        self.log = log
        self.keyring = keyring
        self.tombstones = 0
        """How many this process has set out to write."""

    def partition_of(self, owner: str) -> int:
        return partition_of(owner, self.log.partitions)

    def append(self, records: Sequence[Record], partition: int | None = None) -> list[Appended]:
        """Every attempt takes fresh keys: with a repeated key, compaction would reorder history."""
        copies = [(record, home) for record in records for home in self._homes(record, partition)]
        outgoing = [
            Outgoing(home, key, self.keyring.sign(key, _ENCODER.encode(record)))
            for (record, home), key in zip(copies, fresh_keys(len(copies)), strict=True)
        ]
        offsets = self.log.append(outgoing) if outgoing else []
        return [
            Appended(record, home, sent.key, offset)
            for (record, home), sent, offset in zip(copies, outgoing, offsets, strict=True)
        ]

    def sealed(self, partition: int, body: bytes, by: str | None = None) -> Outgoing:
        (key,) = fresh_keys(1)
        return Outgoing(partition, key, self.keyring.sign(key, body, by))

    def tombstone(self, partition: int, keys: Sequence[str]) -> int:
        """Returns the offset after the last tombstone."""
        self.tombstones += len(keys)
        return self.log.append([Outgoing(partition, key, None) for key in keys])[-1] + 1

    def batches(self, partition: int, start: int, end: int, size: int = 500) -> Iterator[list[Stored]]:
        while start < end and (batch := self.log.read(partition, start, end, size)):
            yield batch
            start = batch[-1].offset + 1

    def entries(self, partition: int, start: int, end: int) -> Iterator[Entry | Unreadable]:
        for batch in self.batches(partition, start, end):
            yield from map(self.opened, batch)

    def opened(self, stored: Stored) -> Entry | Unreadable:
        if stored.value is None:
            return Entry(stored.offset, stored.key)
        try:
            body, signature = self.keyring.open(stored.key, stored.value)
            return Entry(stored.offset, stored.key, from_journal(body), signature)
        except Damaged as error:
            return Unreadable(stored.offset, stored.key, str(error))

    def _homes(self, record: Record, partition: int | None) -> Sequence[int]:
        if partition is not None:
            return [partition]
        if reaches_every_partition(record):
            return range(self.log.partitions)
        return [self.partition_of(record.owner)]
