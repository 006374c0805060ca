"""A real worker and API under a real Prometheus. Only addresses, waits and one threshold are changed."""

import shutil
from itertools import count
from pathlib import Path

import pytest
import yaml

from infra.servers import HOST, Server
from tests.operations.watching import converse, panels_without_data, series
from tests.servers import needs
from tests.serving import eventually

SHIPPED = Path(__file__).parents[2] / "infra/prometheus"
LAG_THRESHOLD = 10


class Prometheus(Server):
    ready_line = "Server is ready to receive web requests"

    def __init__(self, folder, ports):
        super().__init__(folder)
        self.url, self._ports = f"http://{HOST}:{self.port}", ports

    def prepare(self):
        config = yaml.safe_load((SHIPPED / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        for job in config["scrape_configs"]:
            del job["dns_sd_configs"]
            job["static_configs"] = [{"targets": [f"{HOST}:{self._ports[job['job_name']]}"]}]
        rules = yaml.safe_load((SHIPPED / "alerts.yml").read_text())
        for rule in rules["groups"][0]["rules"]:
            if rule["alert"] in ("LagHigh", "NoWorkers"):
                rule |= {"for": "1s", "expr": rule["expr"].replace("> 1000", f"> {LAG_THRESHOLD}")}
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        (self.folder / "alerts.yml").write_text(yaml.safe_dump(rules))
        return [
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={HOST}:{self.port}",
        ]

    def firing(self):
        alerts = (each["metric"] for each in series(self.url, 'ALERTS{alertstate="firing"}'))
        return {(alert["alertname"], alert.get("stage")) for alert in alerts}


@pytest.mark.slow
def test_every_panel_has_data_and_stopping_the_projector_fires_the_lag_alert(deployment, tmp_path):
    needs(None if shutil.which("prometheus") else "Prometheus is not installed")
    deployment.start(workers=1)
    memory, (worker,) = deployment.memory, deployment.workers
    ports = {"hebbflow-api": deployment.api.port, "hebbflow-worker": worker.port}
    prometheus = deployment.enter_context(Prometheus(tmp_path / "prometheus", ports))

    deployment.produce("turns", b"not JSON")
    for round_ in count():
        converse(memory, f"user-{round_}")
        if not (empty := panels_without_data(prometheus.url, "5m")):
            break
        assert round_ < 100, empty
    eventually(lambda: ("DeadLetters", None) in prometheus.firing())
    assert not {"LagHigh", "NoWorkers"} & {name for name, _ in prometheus.firing()}

    worker.stop()
    turns = [{"user_id": f"late-{n}", "text": "I am waiting."} for n in range(2 * LAG_THRESHOLD)]
    memory.add_turns(turns, wait=False)
    deployment.produce("turns", *turns)
    expected = {("LagHigh", "projector"), ("LagHigh", "intake"), ("NoWorkers", None)}
    eventually(lambda: expected <= prometheus.firing())

    worker.start()
    eventually(lambda: not expected & prometheus.firing())
