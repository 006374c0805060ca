"""What every log under the journal must do."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hebbflow.journal import CATALOG, Journal, Outgoing, Stored
from hebbflow.journal.signing import Keyring
from hebbflow.journal.sqlite import SqliteLog
from hebbflow.settings import Settings


@pytest.fixture(scope="module", params=["sqlite", pytest.param("kafka", marks=pytest.mark.servers)])
def log(request, tmp_path_factory):
    if request.param == "sqlite":
        with closing(SqliteLog(tmp_path_factory.mktemp("log") / "journal.db")) as log:
            yield log
        return
    from hebbflow.journal.broker.kafka import KafkaBroker
    from hebbflow.journal.kafka import KafkaLog

    kafka = {"servers": request.getfixturevalue("kafka").address, "partitions": 2}
    settings = Settings(prefix="test" + secrets.token_hex(4), kafka=kafka)
    with closing(KafkaBroker(settings)) as broker, closing(KafkaLog(broker)) as log:
        yield log


def fresh(partition, value=b"\x00\xff"):
    return Outgoing(partition, secrets.token_hex(16), value)


def read(log, partition, start):
    batches = Journal(log, Keyring(["key"])).batches(partition, start, log.end(partition))
    return [stored for batch in batches for stored in batch]


def test_each_partition_and_the_catalog_keep_their_own_order(log):
    partitions = [CATALOG, *range(log.partitions)]
    starts = {partition: log.end(partition) for partition in partitions}
    sent = [fresh(partition, bytes([n])) for n in range(3) for partition in partitions]
    offsets = log.append(sent)
    for partition, start in starts.items():
        mine = [
            Stored(at, r.key, r.value)
            for r, at in zip(sent, offsets, strict=True)
            if r.partition == partition
        ]
        assert read(log, partition, start) == mine
        assert log.end(partition) == mine[-1].offset + 1 == start + 3


def test_a_read_keeps_within_its_range_and_its_limit(log):
    offsets = log.append([fresh(0) for _ in range(6)])
    assert [stored.offset for stored in log.read(0, offsets[1], offsets[4], 10)] == offsets[1:4]
    assert [stored.offset for stored in log.read(0, offsets[0], offsets[5], 2)] == offsets[:2]
    assert log.read(0, log.end(0), log.end(0), 10) == []


def test_a_tombstone_is_read_as_no_value_and_never_frees_an_offset(log):
    record = fresh(0)
    (first,) = log.append([record])
    (second,) = log.append([record._replace(value=None)])
    assert second == first + 1
    assert read(log, 0, first)[-1] == Stored(second, record.key, None)
    if log.scrub():
        assert len(read(log, 0, first)) == 1


def test_the_largest_turn_fits_with_its_vectors(log):
    record = fresh(0, secrets.token_bytes(3 * 2**20))
    (offset,) = log.append([record])
    assert read(log, 0, offset) == [Stored(offset, record.key, record.value)]


def test_concurrent_appends_get_distinct_offsets_that_name_their_records(log):
    start, batches = log.end(0), [[fresh(0) for _ in range(5)] for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        offsets = list(pool.map(log.append, batches))
    keys = {stored.offset: stored.key for stored in read(log, 0, start)}
    assert [[keys[at] for at in each] for each in offsets] == [[r.key for r in batch] for batch in batches]
    assert all(each == sorted(each) for each in offsets)
