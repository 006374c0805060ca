import pytest

from tests.proof.faults import Faults


@pytest.fixture
def faults(monkeypatch):
    """Ask for this before `memory`. It also puts the plain stand-in in the place of Qdrant Edge."""
    return Faults(monkeypatch)
