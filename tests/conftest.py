import os

import pytest

from hebbflow import Memory

pytest_plugins = ["tests.servers", "tests.serving", "tests.streaming.twin"]


@pytest.fixture(autouse=True)
def clean_settings(monkeypatch):
    """No test sees the developer's own settings, and none downloads a model unless it asks for one."""
    for name in list(os.environ):
        if name.startswith("HEBBFLOW_") and not name.startswith("HEBBFLOW_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HEBBFLOW_EMBEDDER", "static")
    monkeypatch.setenv("HEBBFLOW_READER__MODEL", "static")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def memory(folder):
    with Memory(folder) as memory:
        yield memory


@pytest.fixture
def runtime(memory):
    return memory._backend.runtime
