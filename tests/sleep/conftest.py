import pytest

from hebbflow import Memory
from tests.sleep.scripted import LEARNED, stand_in_for_the_static_reader


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    stand_in_for_the_static_reader(monkeypatch)


@pytest.fixture
def learned(folder):
    """A memory with the default reader. Every other memory here has the scripted one."""
    with Memory(folder, reader=LEARNED) as memory:
        yield memory
