"""One call of an operation: who made it, and the runtime that serves it."""

import secrets
from dataclasses import dataclass

from hebbflow import clock
from hebbflow.runtime import Runtime
from hebbflow_agents.ingest.records import Arrival


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    interface: str = "python"
    trace: str | None = None

    def arrival(self, source: str = "api", *, reimport: bool = False) -> Arrival:
        return Arrival(source, clock.now(), secrets.token_hex(12), self.trace, reimport)
