"""Readings come from the journal, so a reader matters only when it writes there."""

import pytest

from hebbflow import Memory
from hebbflow.ingest import catching_up
from hebbflow.runtime.models import Models
from tests.proof.story import tell


def test_a_rebuild_calls_no_reader_and_no_embedder(faults, folder, monkeypatch):
    with Memory(folder, reader={"model": "multilingual"}) as memory:
        tell(memory)
        before = memory.digest("ana"), memory.profile("ana")
    assert before[1].facts and before[1].instructions
    monkeypatch.setattr(Models, "reader", property(lambda _: pytest.fail("the reader was asked for")))
    monkeypatch.setattr(Models, "_embedder", lambda *_: pytest.fail("the embedder was asked for"))
    with Memory(folder, reader={"model": "multilingual"}) as memory:
        assert memory.rebuild().done
        assert (memory.digest("ana"), memory.profile("ana")) == before
        assert memory.verify().findings == []


def test_another_reader_changes_no_digest_until_its_readings_are_journalled(faults, folder):
    """`faults` stops the background thread, which would have the turns read again at a time of its own."""
    with Memory(folder) as memory:
        tell(memory)
        before = memory.digest("ana")
    with Memory(folder, reader={"model": "multilingual"}) as memory:
        runtime = memory._backend.runtime
        memory.rebuild()
        assert memory.digest("ana") == before
        while catching_up.catch_up(runtime, runtime.generations.writing(0)):
            runtime.fold(0)
        after = memory.digest("ana")
    assert after != before
    with Memory(folder) as memory:
        memory.rebuild()
        assert memory.digest("ana") == after
        assert memory.verify().findings == []
