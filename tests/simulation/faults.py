"""What goes wrong, and when. Every choice comes from the episode's one random generator."""

from collections import Counter

from hebbflow_schemas.errors import Unavailable
from tests.proof.faults import Crash

WRITES = {"broker.send", "broker.commit", "graph.commit", "graph.seal", "graph.drop"}
WRITES |= {"vectors.apply", "vectors.drop"}
READ_SHARE = 0.04
"""Of a write's chance of a fault. Most calls are the reads of idle stages, where a fault shows little."""
DEEPEST = 4
"""Tasks that can be paused inside one another."""
MOST_FROZEN = 2
"""One worker stays awake, as a client that waits inside a pause would otherwise wait for ever."""


class Faults:
    def __init__(self, cluster):
        self._cluster, self._random = cluster, cluster.random
        self.rate = self._random.choice((0.3, 0.4, 0.5))
        self.counts = Counter()

    def note(self, kind, where=""):
        self.counts[kind] += 1
        self._cluster.trace.append(f"! {kind} {where}")

    def call(self, process, name, method, arguments, keywords):
        """One call to a server. A fault strikes before it or, if it writes, after it."""
        if process.dead:
            raise Crash
        writes = self._writes(name, arguments)
        chance = self.rate * (1 if writes else READ_SHARE) / (4 if process.name == "operator" else 1)
        if writes:
            self._cluster.trace.append(f"{process.name} {name}")
        if self._random.random() >= chance:
            return method(*arguments, **keywords)
        kind = self._random.choice(("crash", "crash", "error", "error", "pause"))
        if kind == "pause":
            self._pause(process, name)
            return method(*arguments, **keywords)
        moment = self._random.choice(("before", "after")) if writes else "at"
        if moment == "after":
            if name == "broker.send" and len(arguments[0]) > 1 and self._random.random() < 0.5:
                moment, arguments = "halfway through", [arguments[0][: len(arguments[0]) // 2]]
            method(*arguments, **keywords)
        self.note(f"{kind} {moment} {name if writes else 'a read'}", process.name)
        process.dead = kind == "crash"
        raise Crash if process.dead else Unavailable("injected")

    def delivery(self, live):
        """What Faust hands a stage: perhaps nothing, perhaps records that it has had, with holes."""
        if not live.positions or not self.rate or self._random.random() < 0.5:
            return []
        place, position = self._random.choice(sorted(live.positions.items()))
        start = max(position - self._random.choice((0, 0, 0, 0, 1, 3)), 0)
        records = self._cluster.broker.read(place, start, position + 4, 7)
        records = [record for record in records if self._random.random() < 0.9]
        if records and records[0].offset < position:
            self.note("redelivery")
        return records

    def _writes(self, name, arguments):
        if name == "broker.commit":
            group, offsets = arguments
            return offsets != self._cluster.broker.committed(group, offsets)
        return name in WRITES and (name != "broker.send" or bool(arguments[0]))

    def _pause(self, process, name):
        """The process freezes in mid-step and loses its partitions. It wakes and goes on, not knowing."""
        cluster = self._cluster
        if len(cluster.running) >= DEEPEST or sum(each.frozen for each in cluster.running) >= MOST_FROZEN:
            return
        self.note("pause in mid-step", f"{process.name} {name}")
        process.frozen = True
        cluster.share_out()
        for _ in range(self._random.choice((3, 8, 20))):
            cluster.step()
        process.frozen = False
        if process.dead:
            raise Crash
