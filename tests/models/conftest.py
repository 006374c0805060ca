import pytest

from infra.models import LARGER, SMALL, Llama, missing
from tests.servers import needs


def served(model, tmp_path_factory):
    """Yields the `model` settings that reach it."""
    needs(missing())
    with Llama(model, tmp_path_factory.mktemp("llama")) as server:
        yield {"url": server.url, "model": model, "timeout_seconds": 600, "attempts": 1}


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    yield from served(SMALL, tmp_path_factory)


@pytest.fixture(scope="session")
def larger(tmp_path_factory):
    yield from served(LARGER, tmp_path_factory)
