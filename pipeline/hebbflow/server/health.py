"""Liveness, readiness and metrics."""

import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hebbflow import metrics
from hebbflow.runtime import Runtime
from hebbflow_schemas.errors import HebbflowError

Stalled = Callable[[], list[str]]
Answer = tuple[int, str, bytes]


def liveness(stalled: Stalled) -> Answer:
    stages = stalled()
    return (
        503 if stages else 200,
        "application/json",
        dumps({"alive": not stages, "stalled": stages}).encode(),
    )


def readiness(runtime: Runtime) -> Answer:
    """Recall needs only the graph, so without the others the server is degraded but still ready."""
    partitions = range(min(len(runtime.generations.graphs), runtime.journal.log.partitions))
    probes: dict[str, Callable[[], object]] = {
        "graph": lambda: [
            runtime.generations.reading(partition).graph.watermark() for partition in partitions
        ],
        "vectors": lambda: runtime.generations.reading(0).vectors.watermark(0),
    }
    down = [] if runtime.journal_answers else ["journal"]
    for name, probe in probes.items():
        try:
            probe()
        except HebbflowError:
            down.append(name)
    ready = "graph" not in down
    return 200 if ready else 503, "application/json", dumps({"ready": ready, "down": down}).encode()


def exposition() -> Answer:
    return 200, CONTENT_TYPE_LATEST, generate_latest(metrics.REGISTRY)


def serve_metrics(runtime: Runtime, stalled: Stalled, host: str, port: int) -> ThreadingHTTPServer:
    """A port for Prometheus and for probes. It shows no user's data, so it asks for no key."""
    routes: dict[str, Callable[[], Answer]] = {
        "/metrics": exposition,
        "/healthz": lambda: liveness(stalled),
        "/readyz": lambda: readiness(runtime),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, kind, body = routes.get(self.path, lambda: (404, "text/plain", b""))()
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer((host, port), Handler)
    threading.Thread(target=server.serve_forever, name="hebbflow-metrics", daemon=True).start()
    return server
