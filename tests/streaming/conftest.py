from contextlib import ExitStack

import pytest

from tests.streaming.twin import Twin


@pytest.fixture
def twin(tmp_path, monkeypatch):
    """`twin(**settings)` gives a deployment with no servers, in which every step begins a new round."""
    monkeypatch.setattr("hebbflow.runners.workers.stage.ROUND_SECONDS", 0)
    monkeypatch.setattr("hebbflow.runners.upkeep.TICK_SECONDS", 3600)
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Twin(tmp_path, **settings))
