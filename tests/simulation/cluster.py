"""Three workers, a replica and an operator, on one thread and a simulated clock.

Only one task runs at a time. Where a real one would wait or be paused, others are stepped inside that call.

STAND-INS: the in-memory broker for Kafka, SQLite for Neo4j, `PlainVectors` for a Qdrant server, the static
table of word vectors for the embedding model, and `share_out` for Faust's consumer group.
"""

import logging
from collections import defaultdict
from contextlib import contextmanager
from random import Random

from hebbflow.ingest.decoding import live_topics
from hebbflow.journal.broker.in_memory import InMemoryBroker
from hebbflow.settings import Settings
from hebbflow.stores.graph.sqlite import SqliteGraph
from hebbflow_agents.indexing import ANALYSER
from hebbflow_schemas.errors import NeedsUpgrade, Unavailable
from hebbflow_schemas.times import SECOND
from hebbflow_schemas.versions import FORMAT
from tests.proof.faults import Crash, PlainVectors
from tests.simulation.faults import Faults
from tests.simulation.processes import Process, Release

PARTITIONS = 2
NAMES = ("worker-1", "worker-2", "worker-3", "replica", "operator")
TASKS = {"start": 6, "project": 8, "turns": 4, "recalls": 1, "commands": 2, "spare": 2}
TASKS |= {"sleep": 1, "sweep": 0.3, "upkeep": 1}
"""How often each is picked."""
NAMING_THE_ANALYSER = ("admin.migrate", "projection.generations", "runners.wiring")


class Failed(BaseException):
    """Carries a failure out through the paused tasks around it, which would catch an `Exception`."""


class Cluster(logging.Handler):
    """As a log handler, it hears of the failures that a worker survives."""

    def __init__(self, seed, folder, patch):
        super().__init__(logging.WARNING)
        self.random, self.folder, self._patch = Random(seed), folder, patch
        self.now, self.trace, self.bugs = 1_750_000_000 * SECOND, [], []
        self.running, self.outsiders = [], {}
        """The processes that are in mid-step, innermost last; and the client's and operator's next moves."""
        patch.setattr("hebbflow.clock.now", self._tick)
        patch.setattr("time.monotonic", lambda: self.now / SECOND)
        patch.setattr("secrets.token_bytes", Random(seed).randbytes)
        patch.setattr("hebbflow.projection.projector.ERASURE_CHUNK", 7)
        patch.setattr("hebbflow.projection.purging.MOST_PURGED", 5)
        patch.setattr(logging.getLogger("hebbflow"), "handlers", [self])
        patch.setattr(logging.getLogger("hebbflow"), "propagate", False)
        self.settings = Settings(
            embedder="static",
            reader={"model": "static"},
            batch=self.random.choice((1, 3, 500)),
            wait_seconds=2,
            hebbian={"cues": 1, "degree_cap": 3},
            kafka={"partitions": PARTITIONS, "flood_events": self.random.choice((1, 1000))},
            telemetry={"enabled": False},
        )
        self.broker, self.graph = InMemoryBroker(self.settings), SqliteGraph(None)
        self.vectors = defaultdict(lambda: PlainVectors({}, None))
        self.faults = Faults(self)
        self.newest = self._in_force = Release(FORMAT, ANALYSER)
        self.processes = {name: Process(self, name, self.newest) for name in NAMES}
        self._owners = dict.fromkeys(range(PARTITIONS), NAMES[0])

    def step(self):
        """One move, by anyone who is not already in the middle of one."""
        self.now += self.random.choice((0, 1000, 20_000, 20_000, 300_000, 1_100_000))
        moves = {
            (name, task): TASKS[task] / (1 if process.places or task in ("start", "upkeep") else 8)
            for name in NAMES
            if not (process := self.process(name)).frozen
            for task in process.tasks()
            if task not in process.busy
        }
        moves |= {(None, move): weight for move, weight in self.outsiders.items()}
        moves |= {(None, self._rebalance): 0.6, (None, self._deploy): 0.6, (None, self._compact): 0.3}
        ((name, task),) = self.random.choices(list(moves), list(moves.values()))
        try:
            if name:
                self.run(self.processes[name], task)
            elif task in self.outsiders:
                weight = self.outsiders.pop(task)
                task()
                self.outsiders[task] = weight
            else:
                task()
        except Exception as error:
            raise Failed(error) from None

    def run(self, process, task):
        with self.inside(process, task):
            process.tasks()[task]()
        if task == "start" or process.dead:
            self.share_out()

    @contextmanager
    def inside(self, process, task):
        """Run as a process. Its death, an outage or its being too old ends the task; all else is a bug."""
        self.trace.append(f"{process.name}: {task}")
        process.busy.add(task)
        self.running.append(process)
        self._switch_to(process.release)
        try:
            yield
        except (Crash, Unavailable):
            pass
        except NeedsUpgrade:
            assert process.release != self.newest, "the newest release asks for an upgrade"
            if not (process.worker or process.dead):
                self.upgrade(process)
        finally:
            process.busy.remove(task)
            self.running.pop()
            self._switch_to(self.running[-1].release if self.running else self.newest)

    def process(self, name):
        """One that has died is replaced."""
        if (process := self.processes[name]).dead:
            self.processes[name] = Process(self, name, process.release)
        return self.processes[name]

    def pass_time(self, seconds):
        """While the innermost task waits."""
        self.now += round(max(seconds, 0.3) * SECOND)
        if not self.faults.rate:
            self.run_everything()
        else:
            for _ in range(4):
                self.step()

    def run_everything(self):
        for name in NAMES:
            for task in (process := self.process(name)).tasks():
                if task not in process.busy:
                    self.run(process, task)

    def share_out(self):
        """Give the partitions of dead and frozen workers to live ones. A frozen one hears of it later."""
        members = {
            name: process
            for name, process in self.processes.items()
            if process.worker and not (process.dead or process.frozen)
        }
        for partition, owner in self._owners.items():
            if members and owner not in members:
                self._owners[partition] = self.random.choice(list(members))
        topics = live_topics(self.settings, self.broker.topics)
        for name, process in members.items():
            own = [partition for partition, owner in self._owners.items() if owner == name]
            if (places := {(topic, partition) for topic in topics for partition in own}) != process.places:
                process.assign(places)

    def upgrade(self, process):
        process.dead = True
        self.processes[process.name] = Process(self, process.name, self.newest)
        self.share_out()

    def emit(self, record):
        if record.levelno >= logging.ERROR:
            self.bugs.append((record.msg, getattr(record, "cause", ""), getattr(record, "frames", [])[-4:]))
        elif "Upgrade hebbflow" in getattr(record, "cause", "") and not self.running[-1].halted:
            self.running[-1].halted = True
            self.faults.note("an old worker halts at a newer record", self.running[-1].name)

    def _rebalance(self):
        partition = self.random.randrange(PARTITIONS)
        before, self._owners[partition] = self._owners[partition], self.random.choice(NAMES[:3])
        self.share_out()
        if self._owners[partition] != before:
            self.faults.note("rebalance")

    def _deploy(self):
        """Replace one process of the old release, or, now and then, bring out a new release."""
        if old := [each for each in self.processes.values() if each.release != self.newest]:
            self.upgrade(self.random.choice(old))
        elif self.random.random() < 0.25:
            migrating = self.random.random() < 0.5
            self.newest = Release(self.newest.format + 1, self.newest.analyser + migrating)
            self.faults.note("upgrade with a migration" if migrating else "upgrade")

    def _compact(self):
        self.trace.append("compaction")
        self.broker.compact()

    def _switch_to(self, release):
        if release != self._in_force:
            self._in_force = release
            self._patch.setattr("hebbflow_schemas.versions.FORMAT", release.format)
            for module in NAMING_THE_ANALYSER:
                self._patch.setattr(f"hebbflow.{module}.ANALYSER", release.analyser)

    def _tick(self):
        self.now += 1
        return self.now
