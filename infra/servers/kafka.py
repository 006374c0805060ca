"""One Kafka node that is both broker and KRaft controller."""

import uuid
from pathlib import Path

from infra.servers.jars import class_path
from infra.servers.java import java, write_properties
from infra.servers.ports import HOST, free_port
from infra.servers.server import Server, run_step

_ONE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "CLIENT",
    "listener.security.protocol.map": "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "2",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "2",
    "log.cleaner.dedupe.buffer.size": str(16 * 2**20),
}

_SHORT_WAITS = {
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "500",
    "log.cleaner.backoff.ms": "250",
    "log.initial.task.delay.ms": "1000",
    "log.retention.check.interval.ms": "1000",
    "log.segment.delete.delay.ms": "500",
    # A killed broker cannot register again until its old session has run out.
    "broker.session.timeout.ms": "5000",
    "broker.heartbeat.interval.ms": "250",
}

_BROKER_OPTIONS = (
    "-Xms256m",
    "-Xmx512m",
    "-XX:+ExitOnOutOfMemoryError",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
)


class Kafka(Server):
    """A plain-text broker. `settings` are broker properties, and win over the defaults."""

    ready_line = "Kafka Server started"

    def __init__(
        self, folder: Path, port: int | None = None, *, settings: dict[str, str] | None = None
    ) -> None:
        super().__init__(folder, port)
        self.address = f"{HOST}:{self.port}"
        self.settings = dict(settings or {})
        self.data_folder = self.folder / "data"
        self._controller_address = f"{HOST}:{free_port()}"

    def defaults(self) -> dict[str, str]:
        return {
            **_ONE_NODE,
            **_SHORT_WAITS,
            "listeners": f"CLIENT://{self.address},CONTROLLER://{self._controller_address}",
            "advertised.listeners": f"CLIENT://{self.address}",
            "controller.quorum.voters": f"1@{self._controller_address}",
            "log.dirs": str(self.data_folder),
        }

    def prepare(self) -> list[str]:
        jars = class_path("kafka")
        properties = self.folder / "server.properties"
        write_properties(properties, self.defaults() | self.settings)
        if not (self.data_folder / "meta.properties").exists():
            _format_storage(jars, properties)
        return [*java(jars, *_BROKER_OPTIONS), "kafka.Kafka", str(properties)]


def _format_storage(jars: str, properties: Path) -> None:
    # A cluster id is 22 letters of base64. Hex digits are among them, and never start with a dash.
    cluster_id = uuid.uuid4().hex[:21] + "A"
    tool = [*java(jars, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), "kafka.tools.StorageTool"]
    run_step("format Kafka's storage", [*tool, "format", "-t", cluster_id, "-c", str(properties)])
