import secrets

import httpx
import pytest

from hebbflow import Memory
from infra.servers import Api


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    settings = {
        "HEBBFLOW_EMBEDDER": "static",
        "HEBBFLOW_READER__MODEL": "static",
        "HEBBFLOW_LOG_LEVEL": "debug",
    }
    with Api(tmp_path_factory.mktemp("server"), settings) as api:
        yield api


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(params=["folder", "url"])
def anywhere(request):
    """An empty memory, first in a folder and then behind a URL: the two must behave alike."""
    location = (
        request.getfixturevalue("folder")
        if request.param == "folder"
        else request.getfixturevalue("server").url
    )
    with Memory(location, tenant=secrets.token_hex(4)) as memory:
        yield memory
