"""What is particular to a Qdrant server. Unless a real one is named, this runs against the stand-in."""

import os
import secrets
from contextlib import closing

import httpx
import numpy as np
import pytest
from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from hebbflow.api.doctor import servers
from hebbflow.settings import QdrantSettings
from hebbflow.stores.vectors import DENSE, SPARSE
from hebbflow.stores.vectors.qdrant import QdrantVectors
from hebbflow.stores.vectors.qdrant_server import connect, translating_errors
from hebbflow_schemas.errors import Misconfigured, Unavailable
from hebbflow_schemas.queries import Point, Search


@pytest.fixture
def client(qdrant_url):
    settings = QdrantSettings(
        url=qdrant_url, api_key=os.environ.get("HEBBFLOW_TEST_QDRANT_KEY"), timeout_seconds=120
    )
    with closing(connect(settings)) as client:
        yield client


@pytest.fixture
def name(client):
    yield (name := "test" + secrets.token_hex(4))
    client.delete_collection(name)


def create(client, name, shards=1, **limits):
    client.create_collection(
        name,
        {DENSE: models.VectorParams(size=2, distance=models.Distance.DOT)},
        sparse_vectors_config={SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)},
        shard_number=shards,
        strict_mode_config=models.StrictModeConfig(
            enabled=True, unindexed_filtering_retrieve=False, **limits
        ),
    )


def point(n, dense):
    return Point(f"{n:032x}", "ana", n, n, [], np.array(dense, "<f2").tobytes(), {n: 1.0})


def test_strict_mode_refuses_a_filter_that_no_index_serves_and_says_which(client, name):
    create(client, name, max_query_limit=20)
    client.create_payload_index(name, "at", models.IntegerIndexParams(type="integer", range=False))
    for key in ("offset", "at"):
        where = models.Filter(must=[models.FieldCondition(key=key, range=models.Range(lt=1))])
        with pytest.raises(Misconfigured, match=f'400.*Index required.*"{key}"'), translating_errors():
            client.scroll(name, where)
    with pytest.raises(Misconfigured, match="Limit exceeded 21 > 20"), translating_errors():
        client.scroll(name, limit=21)


def test_strict_modes_limits_change_no_answer(client, name):
    create(client, name, max_query_limit=3, upsert_max_batchsize=4, search_max_batchsize=2)
    QdrantVectors(client, name, 2).apply(0, [point(n, [n, 0]) for n in range(10)], [], 10)
    reader = QdrantVectors(client, name, 2)
    found = reader.search([Search(scope="ana", limit=limit, dense=[1.0, 0.0]) for limit in (8, 1, 4)])
    assert [[match.score for match in each] for each in found] == [[*range(9, 1, -1)], [9], [9, 8, 7, 6]]
    assert all(reader.rarities("ana", range(5)))
    assert sum(map(len, reader.ids(0, 9))) == 9


def test_points_that_outweigh_one_request_are_sent_in_several(client, name):
    store, wide = QdrantVectors(client, name, 3072), [-0.0123] * 3072
    store.apply(0, [point(n, wide) for n in range(600)], [], 600)
    assert (sum(map(len, store.ids(0, 600))), store.watermark(0)) == (600, 600)
    heavy = models.PointStruct(id=1, vector={}, payload={"filler": "x" * 2**25})
    with pytest.raises(Misconfigured, match="larger than allowed"), translating_errors():
        client.upsert(name, [heavy])


def test_a_collection_of_several_shards_is_refused_by_name_and_can_be_dropped(client, name):
    create(client, name, shards=2)
    store = QdrantVectors(client, name, 2)
    for call in (lambda: store.watermark(0), lambda: store.rarities("ana", [1])):
        with pytest.raises(Misconfigured, match=f"{name} has several shards"):
            call()
    store.drop()
    assert store.watermark(0) == 0


def test_a_worker_that_loses_the_race_to_create_uses_the_winners_collection(client, name, monkeypatch):
    create(client, name)
    answers = iter([False, True])
    monkeypatch.setattr(client, "collection_exists", lambda _: next(answers))
    assert QdrantVectors(client, name, 2).watermark(0) == 0


@pytest.mark.parametrize(
    ("status", "kind"),
    [*((n, Unavailable) for n in (408, 429, 500, 503)), *((n, Misconfigured) for n in (400, 401, 404, 422))],
)
def test_only_an_outage_is_unavailable(status, kind):
    with pytest.raises(kind, match=str(status)), translating_errors():
        raise UnexpectedResponse(status, "", b"", httpx.Headers())


@pytest.mark.parametrize(("url", "port"), [("https://127.0.0.1", 6333), ("https://127.0.0.1:443", 443)])
def test_doctor_asks_and_names_the_port_that_the_client_uses(monkeypatch, url, port):
    asked = []

    def unplugged(_client, request):
        asked.append(request.url.port or 443)
        raise httpx.ConnectError("a stand-in for the network")

    monkeypatch.setattr("qdrant_client.http.api_client.Client.send", unplugged)
    with pytest.raises(Unavailable, match=f"127.0.0.1:{port}"):
        servers.qdrant(QdrantSettings(url=url))
    with pytest.raises(Unavailable), translating_errors():
        QdrantClient(url, check_compatibility=False).info()
    assert asked == [port, port]
