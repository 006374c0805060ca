"""The real application, called in this process."""

import re
from contextlib import ExitStack, closing

import pytest
from fastapi.routing import iter_route_contexts
from starlette.testclient import TestClient

from hebbflow.api.http.access import Access
from hebbflow.api.http.app import create_app
from hebbflow.api.http.keys import KeyFile
from hebbflow.runners.wiring import open_runtime
from hebbflow.settings import load_settings
from tests.stand_ins.openai import OpenAIStandIn


class Site(ExitStack):
    def __init__(self, folder, *, keyed=True):
        super().__init__()
        self.keys_file, self.audit_file = folder / "keys.json", folder / "data" / "audit.jsonl"
        self.keys, self.model = KeyFile(self.keys_file), self.enter_context(OpenAIStandIn(lambda _: "Noted."))
        self.operator = self.key("read", "write", "admin", "operate", tenant=None)
        settings = load_settings(
            {
                "data": folder / "data",
                "embedder": "static",
                "model": {"url": self.model.url, "model": "stand-in", "reflect": False},
                "server": {"keys_file": self.keys_file} if keyed else {},
            }
        )
        self.app = create_app(self.enter_context(closing(open_runtime(settings))), Access(settings))
        self.client = self.enter_context(TestClient(self.app, "http://127.0.0.1:8080"))

    @property
    def paths(self):
        """One path for each route, with `index.html` for any parameter."""
        return {re.sub(r"{.*}", "index.html", route.path) for route in iter_route_contexts(self.app.routes)}

    def key(self, *rights, tenant="acme", user=None, per_second=1e6):
        return self.keys.create(f"key-{len(self.keys.all())}", tenant, set(rights), user, per_second)

    def request(self, key, method, path, **options):
        return self.client.request(method, path, headers={"Authorization": f"Bearer {key}"}, **options)

    def post(self, key, name, /, **body):
        return self.request(key, "POST", f"/v1/{name}", json=body)

    def ok(self, key, name, /, **body):
        response = self.post(key, name, **body)
        assert response.status_code == 200, response.text
        return response.json()


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


@pytest.fixture
def open_site(tmp_path):
    with Site(tmp_path, keyed=False) as site:
        yield site


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """A second server, to compare answers with."""
    with Site(tmp_path_factory.mktemp("elsewhere")) as site:
        yield site
