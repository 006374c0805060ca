"""Real Kafka and Neo4j, and one `hebbflow serve` that hosts the workers and Qdrant Edge."""

import re
import secrets
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

import httpx

from benchmarks.speed.corpus import Event
from benchmarks.speed.load import produce
from hebbflow import Memory
from hebbflow.journal.broker import Broker
from hebbflow.journal.broker.kafka import KafkaBroker
from hebbflow.settings import load_settings
from infra.servers import Api, Kafka, Neo4j


class Stack(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, key = folder, secrets.token_hex(32)
        self.polling = threading.Lock()
        self.kafka, self.neo4j = Kafka(folder / "kafka"), Neo4j(folder / "neo4j")
        self.variables = {
            "HEBBFLOW_EMBEDDER": "static",
            "HEBBFLOW_SIGNING_KEYS": key,
            "HEBBFLOW_KAFKA__SERVERS": self.kafka.address,
            "HEBBFLOW_KAFKA__PARTITIONS": "4",
            "HEBBFLOW_NEO4J__URLS": self.neo4j.url,
        }
        self.api = Api(folder / "api", self.variables)
        self.watched = self.api.url
        stores = {
            "kafka": {"servers": self.kafka.address, "partitions": 4},
            "neo4j": {"urls": [self.neo4j.url]},
        }
        self.settings = load_settings(
            {
                "embedder": "static",
                "signing_keys": [key],
                "data": self.api.settings["HEBBFLOW_DATA"],
                **stores,
            }
        )

    def start(self) -> None:
        for server in (self.kafka, self.neo4j):
            self.callback(server.stop)
            server.launch()
        for server in (self.kafka, self.neo4j):
            server.wait_ready()
        self.broker: Broker = self.enter_context(closing(KafkaBroker(self.settings)))
        self.enter_context(self.api)
        self.memory = self.enter_context(Memory(self.api.url))
        self._http = self.enter_context(httpx.Client(timeout=60))
        self.memory.add("warm", "up")

    def folded(self) -> int:
        """Turns and recalls, without what hebbflow journals of its own accord."""
        return self._counted('hebbflow_records_total{kind="(said|recalled)".*')

    def set_aside(self) -> int:
        return self._counted('hebbflow_inputs_total{.*"set_aside"}')

    def drain(self) -> None:
        before = -1
        while before < (before := self.folded()):
            time.sleep(2)

    def _counted(self, series: str) -> int:
        samples = (
            line.rpartition(" ") for line in self._http.get(f"{self.watched}/metrics").text.splitlines()
        )
        return int(sum(float(value) for name, _, value in samples if re.fullmatch(series, name)))

    def rate_of(self, events: Iterable[tuple[str, Event]]) -> float:
        """Events a second, from the first being produced to the last being recallable."""
        events = list(events)
        goal, started = self.folded() + len(events), time.perf_counter()
        produce(self.broker, "hebbflow", events)
        while self.folded() < goal:
            time.sleep(0.2)
        return len(events) / (time.perf_counter() - started)
