"""The life of a server process: launch it, wait until it serves, stop it or kill it."""

import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Self

from infra.servers.ports import free_port

_TAIL_LINES = 25


class ServerError(RuntimeError):
    """A server could not be prepared or started."""


def run_step(purpose: str, command: list[str]) -> None:
    """Run a command that prepares a server, and show its output only if it fails."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        raise ServerError(f"Could not {purpose}:\n{_tail(done.stdout + done.stderr)}")


class Server(ABC):
    """A child process that keeps its data and its log in one folder, across restarts."""

    ready_line: ClassVar[str]
    """What the server prints once it serves. An open port comes earlier, and may be someone else's."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder = folder.resolve()
        self.port = port or free_port()
        self.log_file = self.folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @abstractmethod
    def prepare(self) -> list[str]:
        """Write what the server needs into its folder, and return the command that runs it."""

    def working_directory(self) -> Path:
        return self.folder

    def environment(self) -> Mapping[str, str]:
        return os.environ

    @property
    def pid(self) -> int | None:
        """The process's id, or None when it is not running."""
        if self._process is None or self._process.poll() is not None:
            return None
        return self._process.pid

    def start(self) -> None:
        """Return once the server serves."""
        self.launch()
        self.wait_ready()

    def launch(self) -> None:
        """Start the process without waiting for it, so that several servers can boot at once."""
        if self.pid is not None:
            raise ServerError(f"{type(self).__name__} is already running as process {self.pid}.")
        self.folder.mkdir(parents=True, exist_ok=True)
        command = self.prepare()
        with self.log_file.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                command,
                cwd=self.working_directory(),
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                # Ctrl-C then reaches only the parent, which can stop its servers in order.
                start_new_session=True,
            )

    def wait_ready(self, timeout: float = 180) -> None:
        """Wait until the server serves. A wait that fails or is interrupted leaves no process behind."""
        try:
            self._watch_log(timeout)
        except BaseException:
            self.kill()
            raise

    def stop(self, timeout: float = 60) -> None:
        """Send SIGTERM and wait. A server that outlasts the timeout is killed."""
        self._signal(signal.SIGTERM)
        try:
            self._wait(timeout)
        except subprocess.TimeoutExpired:
            pass
        finally:
            self.kill()

    def kill(self) -> None:
        """Send SIGKILL and wait."""
        self._signal(signal.SIGKILL)
        self._wait(None)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _watch_log(self, timeout: float) -> None:
        if self._process is None:
            raise ServerError(f"{type(self).__name__} was not launched. Call launch() or start().")
        deadline = time.monotonic() + timeout
        while self._process.poll() is None:
            if self.ready_line in self._log_since_launch():
                return
            if time.monotonic() > deadline:
                raise self._failure(f"did not serve within {timeout:g} seconds")
            time.sleep(0.05)
        raise self._failure(f"exited with code {self._process.returncode}")

    def _failure(self, reason: str) -> ServerError:
        log = _tail(self._log_since_launch())
        return ServerError(f"{type(self).__name__} {reason}. {self.log_file} ends with:\n{log}")

    def _log_since_launch(self) -> str:
        with self.log_file.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def _signal(self, number: signal.Signals) -> None:
        if (pid := self.pid) is not None:
            os.kill(pid, number)

    def _wait(self, timeout: float | None) -> None:
        if self._process is not None:
            self._process.wait(timeout)


def _tail(output: str) -> str:
    """The last lines, after the last cause that Java named: its shutdown messages push that out of sight."""
    lines = [line for line in output.splitlines() if not line.startswith("\tat ")]
    causes = [line for line in lines[:-_TAIL_LINES] if line.startswith("Caused by:")]
    return "\n".join(causes[-1:] + lines[-_TAIL_LINES:])
