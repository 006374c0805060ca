"""Kafka, Neo4j and hebbflow on loopback, without Docker, until Ctrl-C. Their data stays in `.stack/`."""

import os
import secrets
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from infra.servers import Api, Kafka, Neo4j, Server, ServerError, missing

FOLDER = Path(".stack")


def main() -> None:
    if reason := missing():
        sys.exit(reason)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    if not (key := FOLDER / "signing.key").exists():
        key.write_text(secrets.token_hex(32))
    kafka, neo4j = Kafka(FOLDER / "kafka", 9092), Neo4j(FOLDER / "neo4j", 7687)
    settings = {name: value for name, value in os.environ.items() if name.startswith("HEBBFLOW_")}
    settings |= {
        "HEBBFLOW_DATA": str(FOLDER.resolve() / "hebbflow" / "data"),
        "HEBBFLOW_KAFKA__SERVERS": kafka.address,
        "HEBBFLOW_NEO4J__URLS": neo4j.url,
        "HEBBFLOW_SIGNING_KEYS": key.read_text(),
    }
    api = Api(FOLDER / "hebbflow", settings, 8080)
    servers: list[Server] = [kafka, neo4j, api]
    with ExitStack() as running:
        print("Starting Kafka and Neo4j. The first run downloads them.", flush=True)
        for server in servers:
            running.callback(server.stop)
        kafka.launch()
        neo4j.launch()
        kafka.wait_ready()
        neo4j.wait_ready()
        api.start()
        print(f"Kafka {kafka.address}, Neo4j {neo4j.url}, hebbflow {api.url}. Ctrl-C stops them.", flush=True)
        while not (ended := [server for server in servers if server.pid is None]):
            time.sleep(0.5)
        sys.exit(f"{type(ended[0]).__name__} has stopped; see {ended[0].log_file}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        pass
    except ServerError as error:
        sys.exit(str(error))
