"""A STAND-IN for a Qdrant server: part of its REST API in front of Qdrant Edge, its in-process engine.

It lets several processes share one vector store. It is not Qdrant's server: it answers one request at a time,
never builds an HNSW graph (so every search is exact), and refuses what it does not implement. Strict mode
is on, and a request is at most 32 MiB. It reports the number of shards that was asked for, and keeps one.

    python -m tests.stand_ins.qdrant --port 6333 --folder data/qdrant
"""

import argparse
import sys
from pathlib import Path

import uvicorn

from infra.servers import HOST, Server


class QdrantStandIn(Server):
    """Runs the stand-in as a child process."""

    ready_line = "Uvicorn running on"

    def __init__(self, folder: Path, port: int | None = None) -> None:
        super().__init__(folder, port)
        self.url = f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        options = ["--port", str(self.port), "--folder", str(self.folder)]
        return [sys.executable, "-m", "tests.stand_ins.qdrant", *options]

    def working_directory(self) -> Path:
        return Path(__file__).resolve().parents[2]


def main() -> None:
    # Imported here so that a process that only launches the stand-in does not load the engine.
    from tests.stand_ins.qdrant_routes import build_app

    parser = argparse.ArgumentParser(description="A stand-in for a Qdrant server, for tests.")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    arguments = parser.parse_args()
    app = build_app(arguments.folder / "collections")
    # The client closes idle connections first, so it never sends a request into one that is closing.
    uvicorn.run(app, host=HOST, port=arguments.port, access_log=False, timeout_keep_alive=600)


if __name__ == "__main__":
    main()
