"""Against a running docker-compose.yml. HEBBFLOW_TEST_COMPOSE_KEY is the key that first-start printed."""

import json
import os
import re
import secrets
import subprocess
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from hebbflow import Memory
from hebbflow.journal.broker import Outbound
from hebbflow.journal.broker.kafka import KafkaBroker
from hebbflow.settings import Settings
from hebbflow_schemas.errors import Unauthorized
from tests.operations.watching import converse, panels_without_data, series
from tests.serving import eventually

ROOT = Path(__file__).parents[2]
KEY = os.environ.get("HEBBFLOW_TEST_COMPOSE_KEY")
API, QDRANT, PROMETHEUS, GRAFANA = (f"http://127.0.0.1:{port}" for port in (8080, 6333, 9090, 3000))

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not KEY, reason="needs docker compose to be up, and HEBBFLOW_TEST_COMPOSE_KEY"),
]


def compose(*arguments):
    return subprocess.check_output(["docker", "compose", *arguments], cwd=ROOT, text=True)


def produce(turn):
    with closing(KafkaBroker(Settings(kafka={"servers": "127.0.0.1:9092"}), create=False)) as broker:
        broker.send([Outbound(broker.topics.turns.name, None, None, json.dumps(turn).encode())])


@pytest.fixture
def memory():
    with Memory(API, api_key=KEY) as memory:
        yield memory


@pytest.fixture
def user():
    return secrets.token_hex(8)


def test_the_doctor_finds_no_fault_and_does_not_run_as_root():
    assert json.loads(compose("exec", "-T", "api", "hebbflow", "doctor", "--json"))["ok"]
    assert compose("exec", "-T", "api", "id", "-u").strip() != "0"


def test_the_api_qdrant_and_grafana_refuse_a_caller_without_credentials():
    with Memory(API) as memory, pytest.raises(Unauthorized):
        memory.recall("ana", "Anything?")
    for url in (f"{QDRANT}/collections", f"{GRAFANA}/api/search"):
        assert httpx.get(url).status_code in (401, 403)


def test_a_turn_produced_to_kafka_is_recalled_and_then_erased(memory, user):
    produce({"user_id": user, "text": "I moved to Lisbon."})
    recalled = eventually(lambda: (found := memory.recall(user, "Where did I move?")).hits and found)
    assert "Lisbon" in recalled.context
    assert recalled.degraded == []
    memory.erase(user)
    assert list(memory.memories(user)) == []


def test_a_rebuild_gives_the_same_digest(memory, user):
    converse(memory, user)
    before = memory.digest(user)
    memory.rebuild()
    assert memory.digest(user) == before
    assert memory.verify().ok


def test_prometheus_finds_every_replica_and_every_panel_has_data(memory, user):
    eventually(lambda: len(series(PROMETHEUS, "up == 1")) == 3)
    produce({"user_id": user, "text": "Hello."})

    def all_have_data():
        converse(memory, secrets.token_hex(8))
        return not panels_without_data(PROMETHEUS, "5m")

    eventually(all_have_data, pause=2)


def test_grafana_has_the_dashboards_and_reaches_prometheus():
    password = re.search(r"^GRAFANA_PASSWORD=(.+)$", (ROOT / ".env").read_text(), re.M)[1]
    with httpx.Client(base_url=GRAFANA, auth=("admin", password)) as grafana:
        for name in ("pipeline", "recall", "value"):
            assert grafana.get(f"/api/dashboards/uid/hebbflow-{name}").is_success
        assert grafana.get("/api/datasources/uid/prometheus/health").json()["status"] == "OK"


def test_memory_and_telemetry_outlive_their_containers(memory, user):
    memory.add(user, "I moved to Lisbon.")
    turns = memory.analytics().total.turns
    compose("down")
    compose("up", "--detach", "--wait")
    assert "Lisbon" in memory.recall(user, "Where did I move?").context
    assert memory.analytics().total.turns == turns
