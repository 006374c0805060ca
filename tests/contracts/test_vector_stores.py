"""What every vector store must do."""

import math
import os
import secrets
from contextlib import closing

import numpy as np
import pytest
from qdrant_client import QdrantClient

from hebbflow.stores.vectors.edge import EdgeVectors
from hebbflow.stores.vectors.qdrant import QdrantVectors
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import Point, Search

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode performs")
EAST = [1.0, 0.0]
QDRANT_KEY = os.environ.get("HEBBFLOW_TEST_QDRANT_KEY")


@pytest.fixture(params=["edge", "local", "server"])
def reopen(request, tmp_path):
    if request.param == "edge":
        yield lambda: EdgeVectors(tmp_path / "vectors", 2)
        return
    location = ":memory:" if request.param == "local" else request.getfixturevalue("qdrant_url")
    name = "test" + secrets.token_hex(4)
    with closing(QdrantClient(location, api_key=QDRANT_KEY, check_compatibility=False)) as client:
        yield lambda: QdrantVectors(client, name, 2)
        client.delete_collection(name)


@pytest.fixture
def store(reopen):
    with closing(reopen()) as store:
        yield store


def name(n):
    return f"{n:032x}"


def point(n, dense=EAST, sparse=None, scope="ana", tags=()):
    return Point(name(n), scope, n, n, list(tags), dense and np.array(dense, "<f2").tobytes(), sparse or {})


def found(store, **search):
    (matches,) = store.search([Search(**{"scope": "ana", "limit": 10} | search)])
    return [int(match.point, 16) for match in matches]


def ids(store, partition=0, before=2**53):
    return sorted(int(identifier, 16) for page in store.ids(partition, before) for identifier, _ in page)


def test_a_missing_collection_is_an_outage_to_a_reader_and_is_made_again_by_a_projector(qdrant_url):
    collection = "test" + secrets.token_hex(4)
    with closing(QdrantClient(qdrant_url, api_key=QDRANT_KEY, check_compatibility=False)) as client:
        store = QdrantVectors(client, collection, 2)
        store.apply(0, [point(1)], [], 2)
        client.delete_collection(collection)
        with pytest.raises(Unavailable):
            found(store, dense=EAST)
        assert store.watermark(0) == 0
        store.drop()


def test_a_store_is_empty_when_a_projector_first_comes_to_it(store):
    assert store.watermark(0) == 0
    assert found(store, dense=EAST) == found(store, terms=[1]) == ids(store) == []
    assert store.rarities("ana", [1]) == [0.0]
    assert store.search([]) == []


def test_a_dense_search_gives_the_nearest_of_its_own_scope(store):
    store.apply(0, [point(1, [0.5, 0.5]), point(2), point(3, [0, 1]), point(4, scope="ben")], [], 5)
    (matches,) = store.search([Search(scope="ana", limit=2, dense=EAST)])
    assert [(match.point, match.score) for match in matches] == [(name(2), 1.0), (name(1), 0.5)]


def test_a_point_may_lack_either_vector(store):
    store.apply(0, [point(1, None, {2**32 - 1: 1.0, 7: 1.0}), point(2), point(3, None)], [], 4)
    assert found(store, terms=[2**32 - 1]) == [1]
    assert found(store, dense=EAST) == [2]
    assert found(store, terms=[]) == []
    assert ids(store) == [1, 2, 3]


def test_a_term_named_twice_counts_once(store):
    store.apply(0, [point(1, sparse={7: 1.0})], [], 2)
    once, twice = store.search([Search(scope="ana", limit=1, terms=terms) for terms in ([7], [7, 7])])
    assert once == twice


def test_rarity_counts_only_the_present_points_of_one_scope(store):
    mine = [point(1, sparse={8: 0.5, 7: 2.0}), point(2, sparse={8: 1.0}), point(3, sparse={7: 1.0})]
    store.apply(0, [*mine, *(point(n, sparse={7: 1.0}, scope="ben") for n in range(10, 20))], [], 20)
    store.apply(0, [], [name(3)], 21)
    expected = [math.log(1 + (2 - n + 0.5) / (n + 0.5)) for n in (1, 2)]
    assert store.rarities("ana", [7, 8, 9]) == pytest.approx([*expected, 0.0], rel=1e-5)


def test_a_search_needs_one_tag_of_each_list_and_a_time_within_its_bounds(store):
    a, b, x = 1, 2, 2**63 - 1
    store.apply(0, [point(1, tags=[a, x]), point(2, tags=[b, x]), point(3, tags=[a])], [], 4)
    assert sorted(found(store, dense=EAST, tags=[[a, b], [x]])) == [1, 2]
    assert found(store, dense=EAST, tags=[[x - 1]]) == found(store, dense=EAST, tags=[[]]) == []
    assert found(store, dense=EAST, since=2, until=2) == [2]


def test_times_are_compared_to_the_microsecond(store):
    now = 1_800_000_000_000_000
    store.apply(0, [point(now), point(now + 1)], [], 1)
    assert found(store, dense=EAST, until=now) == [now]


def test_applying_twice_is_applying_once(store):
    store.apply(0, [point(1)], [], 2)
    for _ in range(2):
        store.apply(0, [point(2)], [name(1), name(9)], 3)
    assert found(store, dense=EAST) == ids(store) == [2]


def test_ids_are_listed_by_partition_and_offset_across_pages(store):
    store.apply(0, [point(n) for n in range(2100)], [], 2100)
    store.apply(1, [point(5000)], [], 5001)
    assert ids(store, before=2050) == list(range(2050))
    assert ids(store, partition=1) == [5000]


def test_points_and_watermarks_survive_a_restart_even_when_wound_back(reopen):
    with closing(reopen()) as store:
        store.apply(0, [point(1)], [], 9)
        store.apply(1, [], [], 4)
        store.flush()
        store.apply(0, [], [], 7)
    with closing(reopen()) as store:
        assert [store.watermark(partition) for partition in range(3)] == [7, 4, 0]
        assert found(store, dense=EAST) == [1]


def test_a_dropped_store_leaves_nothing(reopen):
    store = reopen()
    store.apply(0, [point(1)], [], 2)
    store.drop()
    store.drop()
    with closing(reopen()) as store:
        assert (store.watermark(0), ids(store)) == (0, [])


def test_after_a_failed_write_edge_vouches_for_no_other_partitions_lost_points(tmp_path, monkeypatch):
    with closing(EdgeVectors(tmp_path / "vectors", 2)) as store:
        assert store.watermark(0) == store.watermark(1) == 0
        store.apply(1, [point(1)], [], 2)
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr("hebbflow.stores.vectors.edge.LEAST_FREE", 2**62)
            store.apply(0, [point(2)], [], 3)
        with pytest.raises(Unavailable):
            store.apply(1, [point(3)], [], 4)
        assert store.watermark(0) == store.watermark(1) == 0
        store.apply(0, [point(2)], [], 3)
        with pytest.raises(Unavailable):
            found(store, dense=EAST)
        store.apply(1, [point(1), point(3)], [], 4)
        assert sorted(found(store, dense=EAST)) == [1, 2, 3]
