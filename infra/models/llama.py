"""llama.cpp's server: the one on the PATH, or else conda-forge's, installed on first use."""

import shutil
from pathlib import Path

from infra.models.cache import made_once, place_of
from infra.servers import HOST, Server
from infra.servers.server import run_step

WINDOW = 8192


def missing() -> str | None:
    """Why no model can be served here, if none can."""
    if shutil.which("llama-server") or shutil.which("micromamba") or _installed().exists():
        return None
    return "needs llama.cpp's llama-server on the PATH, or micromamba to install it"


class Llama(Server):
    """One model, one request at a time. It samples greedily, so that a test sees the same reply each run."""

    ready_line = "server is listening on"

    def __init__(self, model: str, folder: Path, port: int | None = None, threads: int = 1) -> None:
        super().__init__(folder, port)
        self.model, self.threads = model, threads
        self.url = f"http://{HOST}:{self.port}/v1"

    def prepare(self) -> list[str]:
        from infra.models.weights import gguf_of

        return [
            *(_program(), "--model", str(gguf_of(self.model)), "--alias", self.model),
            *("--host", HOST, "--port", str(self.port), "--threads", str(self.threads)),
            *("--ctx-size", str(WINDOW), "--parallel", "1", "--temp", "0", "--cache-ram", "1024"),
            *("--no-webui", "--offline"),
        ]


def _installed() -> Path:
    return place_of("llama") / "bin/llama-server"


def _program() -> str:
    create = [
        "micromamba",
        "create",
        "-y",
        "-p",
        str(place_of("llama")),
        "-c",
        "conda-forge",
        "llama.cpp=*=cpu*",
    ]
    return shutil.which("llama-server") or str(
        made_once(_installed(), lambda: run_step("install llama.cpp", create))
    )
