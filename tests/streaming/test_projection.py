"""The projector stage by itself. The broker, Faust and the stores are stand-ins."""

from types import SimpleNamespace

import pytest

from hebbflow.settings import Settings
from hebbflow.streaming.projection import Projection
from hebbflow.streaming.topics import Topics
from hebbflow_schemas.errors import Unavailable

SETTINGS = Settings(batch=10)
JOURNAL = Topics(SETTINGS).journal.name


@pytest.fixture
def stage():
    ends, broken, tried = {0: 25, 1: 25}, set(), []

    def projector(partition):
        def advance(end, after):
            tried.append(partition)
            if partition in broken:
                raise Unavailable("its Neo4j is away")
            return min(stage.positions.get((JOURNAL, partition), 0) + SETTINGS.batch, end)

        return SimpleNamespace(advance=advance)

    broker = SimpleNamespace(
        topics=Topics(SETTINGS),
        ends=lambda places: {place: ends[place[1]] for place in places},
        await_records=lambda starts, seconds: None,
    )
    stage = Projection(
        SimpleNamespace(settings=SETTINGS, generations=SimpleNamespace(writing=projector)),
        SimpleNamespace(broker=broker, place=lambda partition: (JOURNAL, partition)),
        SimpleNamespace(assigned={(JOURNAL, 0), (JOURNAL, 1)}, share=len),
    )
    stage.ends, stage.broken, stage.tried = ends, broken, tried
    return stage


def test_a_partition_whose_store_fails_holds_up_no_other(stage):
    stage.broken.add(0)
    for _ in range(3):
        stage.step(looking=False)
    assert stage.positions == {(JOURNAL, 1): 25}
    assert stage.tried.count(0) == 1


def test_there_is_time_for_a_backfill_only_while_less_than_a_batch_waits(stage):
    answers = []
    for _ in range(3):
        stage.step(looking=False)
        answers.append(stage.has_time())
    assert answers == [False, False, True]
    stage.ends[1] += SETTINGS.batch
    assert not stage.has_time()
