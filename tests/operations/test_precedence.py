"""Background work gives way to recalls. The clock and the wait are stand-ins."""

from types import SimpleNamespace

import pytest

from hebbflow import precedence


@pytest.fixture
def time(monkeypatch):
    time = SimpleNamespace(now=100.0, waited=0.0)

    def wait_for(done, seconds):
        time.now += seconds
        time.waited += seconds

    monkeypatch.setattr(precedence, "time", SimpleNamespace(monotonic=lambda: time.now))
    monkeypatch.setattr(precedence, "_mine", SimpleNamespace())
    monkeypatch.setattr(precedence._changed, "wait_for", wait_for)
    return time


def test_work_waits_only_while_a_recall_runs_even_one_that_fails(time):
    with pytest.raises(KeyError), precedence.going_first():
        raise KeyError
    precedence.give_way()
    assert time.waited == 0
    with precedence.going_first():
        precedence.give_way()
    assert time.waited > 0


def test_recalls_that_never_stop_leave_the_stream_half_of_the_time(time):
    with precedence.going_first():
        for _ in range(20_000):
            precedence.give_way()
            time.now += 0.001
    assert time.waited / (time.now - 100) == pytest.approx(precedence.SHARE, abs=0.02)
