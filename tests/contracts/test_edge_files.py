"""What Qdrant Edge leaves in its files, and what it does when they cannot grow."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from hebbflow.stores.vectors.edge import EdgeVectors
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import Point

WIDTH = 64


def point(number):
    dense = np.random.default_rng(number).normal(size=WIDTH).astype("<f2").tobytes()
    return Point(id=f"{number:032x}", scope="s", at=1, tags=[1], offset=1, dense=dense, sparse={1: 1.0})


def free_space(monkeypatch, *sizes):
    """A STAND-IN for a disk that fills: each look gives the next size, and the last one stays."""
    usage, left = shutil.disk_usage("."), list(sizes)
    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: usage._replace(free=left.pop(0) if left[1:] else left[0])
    )


def test_an_erased_dense_vector_is_in_no_file(tmp_path):
    with closing(EdgeVectors(tmp_path, WIDTH)) as store:
        store.apply(0, [point(1), point(2)], [], 2)
        store.flush()
        store.apply(0, [], [point(1).id, point(3).id], 3)
        store.flush()
        files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert [any(point(number).dense in file for file in files) for number in (1, 2)] == [False, True]


def test_no_shard_is_made_or_loaded_without_room_and_none_is_lost(tmp_path, monkeypatch):
    with closing(EdgeVectors(tmp_path / "old", WIDTH)) as store:
        store.apply(0, [point(1)], [], 2)
    for name, watermark in (("new", 0), ("old", 2)):
        with closing(EdgeVectors(tmp_path / name, WIDTH)) as store:
            with monkeypatch.context() as patch, pytest.raises(Unavailable, match="disk is full"):
                free_space(patch, 2**20)
                store.watermark(0)
            assert store.watermark(0) == watermark


def test_a_disk_that_fills_during_a_batch_stops_it(tmp_path, monkeypatch):
    with closing(EdgeVectors(tmp_path, WIDTH)) as store:
        store.watermark(0)
        free_space(monkeypatch, 2**40, 2**40, 0)
        with pytest.raises(Unavailable, match="disk is full"):
            store.apply(0, [point(number) for number in range(100)], [], 2)
