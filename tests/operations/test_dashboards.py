"""The dashboards and alerts, as files."""

import re
import shutil
import subprocess
from pathlib import Path

from hebbflow.telemetry import metrics
from infra.grafana.boards import FOLDER, rendered
from tests.servers import needs

ROOT = Path(__file__).parents[2]
PROMETHEUS = ROOT / "infra/prometheus"
RULES = (PROMETHEUS / "alerts.yml").read_text()
ALERTS = re.findall(r"alert: (\w+)", RULES)


def test_the_committed_dashboards_are_what_the_generator_makes():
    committed = {file.name: file.read_text() for file in FOLDER.iterdir()}
    assert committed == rendered(), "run `python -m infra.grafana`"


def test_every_metric_is_on_a_dashboard_and_every_one_queried_exists():
    def named_in(text):
        return set(re.findall(r"(hebbflow_\w+?)(?:_total|_bucket|_sum|_count)?\b", text))

    declared = {family.name for family in metrics.REGISTRY.collect() if family.name.startswith("hebbflow_")}
    assert named_in("".join(rendered().values())) == declared
    assert named_in(RULES) <= declared


def test_every_alert_has_a_runbook_entry_and_a_test():
    assert re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M) == ALERTS
    assert re.findall(r"runbook: docs/runbook.md#(\w+)", RULES) == [alert.lower() for alert in ALERTS]
    tested = re.findall(r'alertname(?:: |=")(\w+)', (PROMETHEUS / "alerts.test.yml").read_text())
    assert set(tested) == set(ALERTS)


def test_promtool_accepts_the_configuration_and_the_alerts_pass_their_tests():
    needs(None if shutil.which("promtool") else "promtool is not installed; it comes with Prometheus")
    for arguments in ("check config prometheus.yml", "test rules alerts.test.yml"):
        command = ["promtool", *arguments.split()]
        done = subprocess.run(command, cwd=PROMETHEUS, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
