"""One simulated process: a real runtime, whose every call to a server passes through the cluster's faults."""

from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from hebbflow import Memory
from hebbflow.admin.migrate import take_over
from hebbflow.api.client.local import Local
from hebbflow.journal.kafka import KafkaLog
from hebbflow.projection.generations import is_outdated
from hebbflow.runners.wiring import wired
from hebbflow.runners.workers import Worker
from hebbflow_schemas.errors import Misconfigured
from tests.proof.faults import Crash


class Release(NamedTuple):
    """A STAND-IN for another version of hebbflow: the same code, with other version numbers."""

    format: int
    """It signs its records with this, and an older release cannot read them."""
    analyser: int
    """A higher one needs a migration."""


class Connection:
    """A process's way to one server. Closing it leaves the server running."""

    def __init__(self, process, name, server):
        self._process, self._name, self._server = process, name, server

    def __getattr__(self, name):
        found = getattr(self._server, name)
        if callable(found) and name != "places":
            return partial(self._process.call, f"{self._name}.{name}", found)
        return found

    def close(self):
        pass


class Process:
    """It lives from one start to one death. It is also its runtime's `closing` event."""

    def __init__(self, cluster, name, release):
        self.cluster, self.name, self.release = cluster, name, release
        self.runtime = self.memory = self.worker = None
        self.dead = self.frozen = self.halted = False
        self.busy, self.places = set(), set()

    def start(self):
        """As `open_streaming`, with no background thread."""
        cluster = self.cluster
        broker, graph = Connection(self, "broker", cluster.broker), Connection(self, "graph", cluster.graph)

        def vectors(number, dimensions):
            return Connection(self, "vectors", cluster.vectors[number])

        stores = (KafkaLog(broker), ["a key of some length"], [graph], vectors)
        runtime = wired(cluster.settings, cluster.folder, *stores, ExitStack(), False, broker)
        runtime.closing = self
        runtime.telemetry.close()
        memory = Memory._over(Local(runtime), cluster.settings.limits)
        if is_outdated(runtime.catalog.generations[0]) and self.name != "operator":
            try:
                take_over(runtime)
            except Misconfigured:  # it asks for a migration
                memory.migrate()
                take_over(runtime)
        self.runtime, self.memory = runtime, memory
        if self.name.startswith("worker"):
            self.worker = Worker(runtime, broker)

    def tasks(self):
        """What `faust_app` and `upkeep` would run, each on a thread of its own."""
        if not self.runtime:
            return {"start": self.start}
        tasks = {"upkeep": self._keep_up}
        if worker := self.worker:
            tasks |= {name: partial(self._take, live) for name, live in worker.inputs.items()}
            tasks |= {"project": worker.projection.step, "spare": worker.take_spare}
            tasks |= {"sleep": worker.sleep, "sweep": worker.sweep}
        return tasks

    def assign(self, places):
        self.places = places
        self.worker.assign(places)

    def call(self, name, method, *arguments, **keywords):
        return self.cluster.faults.call(self, name, method, arguments, keywords)

    def is_set(self):
        return False

    def wait(self, seconds):
        self.cluster.pass_time(seconds)
        if self.dead:
            raise Crash
        return False

    def _keep_up(self):
        self.runtime.send_deferred()
        self.runtime.catalog.refresh()

    def _take(self, live):
        live.take(self.cluster.faults.delivery(live))
