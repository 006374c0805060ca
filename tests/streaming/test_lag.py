"""A partition with no worker shows in the log, in readiness, in `doctor` and in its users' recalls."""

import json

import pytest

from hebbflow.api.doctor import workers
from hebbflow.api.http.health import readiness
from hebbflow.runners.workers import lag
from hebbflow_schemas.errors import Unavailable
from tests.streaming.twin import USERS, twin  # noqa: F401


@pytest.fixture
def site(twin):  # noqa: F811
    site = twin()
    site.memory = site.replica()
    site.served = site.memory._backend.runtime
    site.watch = lag.LagWatch(site.served)
    return site


def say(site, text):
    site.memory.add_turns([{"user_id": user, "text": text} for user in USERS.values()], wait=False)


def degraded(site):
    return [site.memory.recall(USERS[partition], "kayak").degraded for partition in (0, 1)]


def no_worker(site):
    return json.loads(readiness(site.served)[2])["no_worker"]


def test_only_the_partition_without_a_worker_is_reported_until_it_gets_one(site, caplog):
    say(site, "My kayak is red.")
    site.watch.look(0)
    assert degraded(site) == [[], []]
    site.drain(worker := site.worker([0]))
    site.watch.look(lag.ROUND_SECONDS)
    assert (degraded(site), no_worker(site)) == ([[], ["behind"]], [])
    site.watch.look(lag.STILL_SECONDS)
    assert no_worker(site) == [f"{site.topics.journal.name}/1"] and "no worker" in caplog.text
    site.assign(worker, [0, 1])
    site.drain(worker)
    site.watch.look(2 * lag.STILL_SECONDS)
    assert (degraded(site), no_worker(site)) == ([[], []], [])


def test_a_worker_that_keeps_up_with_a_steady_stream_is_not_behind(site):
    worker = site.worker()
    for number in range(3):
        say(site, f"Kayak number {number}.")
        site.watch.look(number * lag.STILL_SECONDS)
        assert (degraded(site), no_worker(site)) == ([[], []], [])
        site.drain(worker)


def test_input_that_nobody_takes_makes_every_recall_behind_and_it_still_learns(site):
    say(site, "My kayak is red.")
    site.drain(site.worker())
    site.produce("turns", {"user_id": USERS[1], "text": "I sold the kayak."})
    site.watch.look(0)
    site.watch.look(lag.STILL_SECONDS)
    assert (degraded(site), no_worker(site)) == ([["behind"]] * 2, [f"{site.topics.turns.name}/0"])
    before = site.served.journal.log.end(0)
    site.served.send_deferred()
    assert site.served.journal.log.end(0) > before


def test_doctor_names_the_partitions_whose_lag_does_not_move(site, monkeypatch):
    monkeypatch.setattr(lag, "STILL_SECONDS", 0)
    say(site, "My kayak is red.")
    site.drain(site.worker([0]))
    with pytest.raises(Unavailable, match=f"in {site.topics.journal.name}/1$"):
        workers.at_work(site.broker, site.settings)
    site.drain(site.worker())
    assert workers.at_work(site.broker, site.settings) == "no partition is left waiting"
