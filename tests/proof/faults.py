"""Faults at any step of any store, and a vector store that a crash takes back to its last flush."""

import numpy as np

from hebbflow.journal.sqlite import SqliteLog
from hebbflow.stores.graph.sqlite import SqliteGraph
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.queries import Match


class Crash(BaseException):
    """The process dies. Nothing catches this, and no store takes another write until it is reopened."""


class PlainVectors:
    """A STAND-IN for Qdrant Edge, which takes too long to open hundreds of times. `disk` outlives it."""

    def __init__(self, disk, folder):
        self._disk, self._folder = disk, folder
        self._points, self._homes, self._marks = (dict(part) for part in disk.get(folder, ({}, {}, {})))

    def apply(self, partition, added, removed, watermark):
        for identifier in removed:
            self._points.pop(identifier, None)
        self._points |= {point.id: point for point in added}
        self._homes |= {point.id: partition for point in added}
        self._marks[partition] = watermark

    def watermark(self, partition):
        return self._marks.get(partition, 0)

    def search(self, searches):
        return [sorted(self._matches(s), key=lambda m: (-m.score, m.point))[: s.limit] for s in searches]

    def rarities(self, scope, terms):
        points = [point for point in self._points.values() if point.scope == scope]
        counts = [sum(term in point.sparse for point in points) for term in terms]
        return [float(np.log((len(points) + 1) / (n + 0.5))) if n else 0.0 for n in counts]

    def dense(self, points):
        found = [point for point in map(self._points.get, points) if point and point.dense]
        return {point.id: np.frombuffer(point.dense, "<f2").tolist() for point in found}

    def ids(self, partition, before):
        yield [
            (point.id, point.scope)
            for point in self._points.values()
            if point.offset < before and self._homes[point.id] == partition
        ]

    def flush(self):
        self._disk[self._folder] = dict(self._points), dict(self._homes), dict(self._marks)

    def drop(self):
        self._disk.pop(self._folder, None)

    def close(self):
        self.flush()

    def _matches(self, search):
        rarity = dict(zip(search.terms, self.rarities(search.scope, search.terms), strict=True))
        for point in self._points.values():
            timely = (search.since or 0) <= point.at <= (search.until or point.at)
            if point.scope == search.scope and timely and all(set(t) & set(point.tags) for t in search.tags):
                if search.dense and point.dense:
                    yield Match(point.id, float(np.frombuffer(point.dense, "<f2") @ np.array(search.dense)))
                elif score := sum(point.sparse.get(term, 0) * weight for term, weight in rarity.items()):
                    yield Match(point.id, score)


class Faults:
    """Every write to a store is two steps: the moment before it and the moment after."""

    def __init__(self, patch):
        self.disk, self.struck, self.dead = {}, 0, False
        self._countdown, self._error, self._at = None, Crash, None
        patch.setattr(
            "hebbflow.stores.vectors.edge.EdgeVectors", lambda folder, _: PlainVectors(self.disk, folder)
        )
        patch.setattr(
            "hebbflow.runners.upkeep.TICK_SECONDS", 3600
        )  # so that only the test's thread takes steps
        for store, names in (
            (SqliteLog, ("append", "scrub")),
            (SqliteGraph, ("commit", "seal", "drop", "scrub")),
            (PlainVectors, ("apply", "flush", "drop")),
        ):
            for name in names:
                patch.setattr(store, name, self._stepped(getattr(store, name)))

    def arm(self, steps, error=Crash, at=None):
        """Let `steps` pass, of all writes or of those named `at`, and fail the next."""
        self._countdown, self._error, self._at = steps, error, at

    def disarm(self):
        self._countdown = None

    def bury(self, memory):
        """Let go of a memory's files and lock, as the death of its process would."""
        self.dead, self._countdown = True, None
        try:
            memory.close()
        except Crash:
            for store in memory._backend.runtime.generations.graphs:
                store.close()
        self.dead = False

    def _stepped(self, method):
        def stepped(*arguments, **keywords):
            self.step(method.__name__)
            result = method(*arguments, **keywords)
            self.step(method.__name__)
            return result

        return stepped

    def step(self, name):
        if self.dead:
            raise Crash
        if self._countdown is not None and self._at in (None, name):
            self._countdown -= 1
            if self._countdown < 0:
                self._countdown, self.struck, self.dead = None, self.struck + 1, self._error is Crash
                raise self._error("injected")


KINDS = (Crash, Crash, Unavailable)
