"""Neo4j Community, with Bolt as its only connector."""

from pathlib import Path

from infra.servers.jars import class_path
from infra.servers.java import java, write_properties
from infra.servers.ports import HOST
from infra.servers.server import Server

_SETTINGS = {
    "server.default_listen_address": HOST,
    "server.bolt.enabled": "true",
    "server.http.enabled": "false",
    "server.https.enabled": "false",
    "dbms.security.auth_enabled": "false",
    "dbms.usage_report.enabled": "false",
    "server.bolt.telemetry.enabled": "false",
    "server.memory.pagecache.size": "512m",
    # Otherwise each new folder takes 256 MiB of disk for each of its two databases.
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "keep_none",
    # Otherwise a clean stop takes ten seconds.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}

_OPTIONS = (
    "-Xms512m",
    "-Xmx1g",
    "-XX:+ExitOnOutOfMemoryError",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
)


class Neo4j(Server):
    """A server that asks for no password."""

    ready_line = " Started."

    def __init__(self, folder: Path, port: int | None = None) -> None:
        super().__init__(folder, port)
        self.url = f"bolt://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        address = f"{HOST}:{self.port}"
        bolt = {"server.bolt.listen_address": address, "server.bolt.advertised_address": address}
        write_properties(self.folder / "neo4j.conf", _SETTINGS | bolt)
        return [
            *java(class_path("neo4j"), *_OPTIONS),
            "org.neo4j.server.CommunityEntryPoint",
            f"--home-dir={self.folder}",
            f"--config-dir={self.folder}",
            "--console-mode",
        ]
