"""Traffic that touches every metric, and the dashboards' queries put to a Prometheus."""

import json
import math

import httpx

from infra.grafana.boards import FOLDER
from infra.grafana.panels import WINDOW

QUERIES = {
    f"{file.stem}: {panel['title']} {target['refId']}": target["expr"]
    for file in sorted(FOLDER.iterdir())
    for panel in json.loads(file.read_text())["panels"]
    for target in panel["targets"]
}


def converse(memory, user):
    turn_ids = [memory.add(user, text) for text in ("I moved to Lisbon.", "My sister lives in Porto.")]
    recalled = memory.recall(user, "Who lives in Lisbon or Porto?")
    memory.feedback(user, turn_ids, recall_id=recalled.recall_id)
    memory.sleep(user)


def series(prometheus_url, query):
    answer = httpx.post(f"{prometheus_url}/api/v1/query", data={"query": query}, timeout=60).json()
    assert answer["status"] == "success", answer
    return answer["data"]["result"]


def panels_without_data(prometheus_url, window):
    """NaN is what a quantile or a share of nothing gives, and Grafana draws it as no data."""

    def has_data(query):
        found = series(prometheus_url, query.replace(WINDOW, window))
        return any(math.isfinite(float(each["value"][1])) for each in found)

    return [name for name, query in QUERIES.items() if not has_data(query)]
