"""hebbflow's real processes, for tests that go through HTTP or Kafka."""

import json
import time
from contextlib import ExitStack, closing
from itertools import count

import pytest

from hebbflow import Memory
from hebbflow.journal import Journal
from hebbflow.journal.broker import Outbound
from hebbflow.journal.broker.kafka import KafkaBroker
from hebbflow.journal.kafka import KafkaLog
from hebbflow.journal.signing import Keyring
from hebbflow.settings import Settings
from infra.servers import Api, Worker


def eventually(probe, seconds=90, pause=0.1):
    """The probe's first true value. The deadline only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "what was waited for never happened"
        time.sleep(pause)
    return value


@pytest.fixture
def serve(tmp_path):
    """Starts `hebbflow serve` on a folder: `serve(HEBBFLOW_X="...")` gives its `.url` and `.log_file`."""
    with ExitStack() as running:
        numbers = count()
        yield lambda **settings: running.enter_context(
            Api(tmp_path / f"serve-{next(numbers)}", {"HEBBFLOW_EMBEDDER": "static", **settings})
        )


class Deployment(ExitStack):
    """Processes over Kafka and Neo4j. `start()` gives `.api`, `.workers`, `.memory` and `.broker`."""

    def __init__(self, folder, settings):
        super().__init__()
        self.folder, self.settings, self.workers = folder, dict(settings), []
        self.prefix = settings["HEBBFLOW_PREFIX"]

    def start(self, workers=1, **settings):
        self.settings |= settings
        self.api = self.enter_context(Api(self.folder / "api", self.settings))
        for _ in range(workers):
            self.add_worker()
        self.memory = self.enter_context(Memory(self.api.url))
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.settings.items():
                patch.setenv(name, value)
            self.broker = self.enter_context(closing(KafkaBroker(Settings())))
        return self

    def add_worker(self):
        self.workers.append(
            self.enter_context(Worker(self.folder / f"worker-{len(self.workers)}", self.settings))
        )
        return self.workers[-1]

    def produce(self, topic, *values, key=None, headers=()):
        """To `turns`, `recalls`, `commands` or `backfill`. Bytes and None are sent as they are."""
        encoded = [v if v is None or isinstance(v, bytes) else json.dumps(v).encode() for v in values]
        self.broker.send([Outbound(f"{self.prefix}.{topic}", None, key, value, headers) for value in encoded])

    def journal(self):
        keys = Keyring(self.settings["HEBBFLOW_SIGNING_KEYS"].split(","))
        journal = Journal(log := KafkaLog(self.broker), keys)
        return [entry for p in range(log.partitions) for entry in journal.entries(p, 0, log.end(p))]

    def journal_bytes(self):
        journal = Journal(log := KafkaLog(self.broker), None)
        batches = (batch for p in range(log.partitions) for batch in journal.batches(p, 0, log.end(p)))
        return b"".join(stored.value or b"" for batch in batches for stored in batch)

    def turn_ids(self, user):
        return {memory.turn_id for memory in self.memory.memories(user)} - {None}


@pytest.fixture
def deployment(streaming_env, tmp_path):
    """A test starts it, with its own settings: `deployment.start(workers=2, HEBBFLOW_X="...")`."""
    with Deployment(tmp_path, streaming_env) as deployment:
        yield deployment
