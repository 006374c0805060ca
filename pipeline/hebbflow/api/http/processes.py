"""The two long-running processes: `hebbflow serve` and `hebbflow worker`. SIGTERM drains either."""

import gc
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from hebbflow.api.http.health import Stalled, serve_metrics
from hebbflow.runners.scheduler import Scheduler
from hebbflow.runners.wiring import open_runtime
from hebbflow.runtime import Runtime
from hebbflow.settings import Settings
from hebbflow.telemetry import metrics
from hebbflow.telemetry.logs import log, log_as_json, surviving
from hebbflow_schemas.errors import Misconfigured

YOUNG_OBJECTS = 20_000
"""A batch makes many objects and few cycles, so the default of 700 has the collector run for nothing."""
SWITCH_SECONDS = 0.001
"""A recall gives up the interpreter at each store call, and by default waits 5 ms to get it back."""


def serve(settings: Settings) -> None:
    from hebbflow.api.http.access import Access
    from hebbflow.api.http.app import create_app
    from hebbflow.api.http.server import Server

    access = Access(settings)
    with listening(settings) as listener, answering(settings) as (runtime, stalled):
        server = Server(create_app(runtime, access, stalled), settings)
        log.info("serving", url=f"http://{settings.server.host}:{listener.getsockname()[1]}")
        server.run([listener])


def work(settings: Settings) -> None:
    if not (settings.kafka.servers and settings.qdrant.url):
        raise Misconfigured(
            "a worker needs HEBBFLOW_KAFKA__SERVERS and HEBBFLOW_QDRANT__URL. Without a Qdrant server, "
            "run `hebbflow serve`, which then hosts the workers itself."
        )
    with running(settings, work=True):
        log.info("working")
        threading.Event().wait()


@contextmanager
def answering(settings: Settings) -> Iterator[tuple[Runtime, Stalled]]:
    """A runtime that answers calls. Qdrant Edge allows one process, so with it the workers live here too."""
    with running(settings, work=not settings.qdrant.url) as (runtime, stalled), ExitStack() as watching:
        if not runtime.embedded:
            from hebbflow.runners.workers.lag import exporting_lag

            watching.enter_context(exporting_lag(runtime))
        yield runtime, stalled


def exit_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))


@contextmanager
def running(settings: Settings, *, work: bool) -> Iterator[tuple[Runtime, Stalled]]:
    log_as_json(settings.log_level)
    sys.setswitchinterval(SWITCH_SECONDS)
    for name, rate in settings.rates:
        metrics.RATE_CARD.labels(name).set(rate)
    exit_on_signals()
    with ExitStack() as stack:
        runtime = stack.enter_context(closing(open_runtime(settings)))
        with surviving("start"):  # so that the first request does not wait for the model
            runtime.models.embedder(runtime.catalog.generations[0].embedder).embed(["ready"])
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)
        stalled: Stalled = list
        if runtime.broker is None:
            runtime.in_background("scheduler", Scheduler(runtime).keep_running)
        elif work:
            from hebbflow.runners.workers.faust_app import FaustWorker

            worker = FaustWorker(runtime, runtime.broker)
            runtime.in_background("faust", worker.run)
            stalled = worker.stalled
        if (port := settings.server.metrics_port) is not None:
            try:
                stack.callback(serve_metrics(runtime, stalled, settings.server.host, port).shutdown)
            except OSError as error:
                raise Misconfigured(
                    f"cannot listen on server.metrics_port {port}: {error.strerror}"
                ) from None
        yield runtime, stalled


def listening(settings: Settings) -> socket.socket:
    host, port = settings.server.host, settings.server.port
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Misconfigured(
            f"cannot listen on {host}:{port}: {error.strerror}. Choose another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
