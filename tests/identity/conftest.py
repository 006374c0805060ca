import pytest


@pytest.fixture
def multilingual(clean_settings, monkeypatch):
    """The default reader, for tests that depend on how a sentence is understood. Ask for it first."""
    monkeypatch.setenv("HEBBFLOW_READER__MODEL", "multilingual")
