"""HEBBFLOW_TEST_SEEDS picks the seeds: `17` for one, or `0-500` for a long run."""

import os

import pytest

from hebbflow.stores.graph.sqlite import SqliteGraph
from tests.proof.simulation import simulated

FIRST, _, LAST = os.environ.get("HEBBFLOW_TEST_SEEDS", "0-7").partition("-")


def run(seed, folder):
    with simulated(seed, folder) as world:
        for _ in range(2):
            world.play(50)
            world.check()
        assert world.faults.struck


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_any_history_with_faults_ends_as_a_plain_fold_a_model_and_a_rebuild_say(seed, folder):
    run(seed, folder)


def test_the_simulation_fails_and_names_its_seed_if_the_watermark_moves_apart_from_its_writes(
    tmp_path, monkeypatch
):
    commit = SqliteGraph.commit

    def watermark_first(store, space, writes, expected, offset):
        commit(store, space, [], expected, offset)
        world.faults.step("commit")
        commit(store, space, writes, offset, offset)

    with pytest.raises(AssertionError) as failure:
        for seed in range(10):
            with simulated(seed, tmp_path / str(seed) / "data") as world, monkeypatch.context() as patch:
                patch.setattr(SqliteGraph, "commit", watermark_first)
                world.play(50)
                world.check()
    assert f"HEBBFLOW_TEST_SEEDS={seed}." in failure.value.__notes__[0]
