"""The working sets of one process. Each is checked against its owner's version before every use."""

import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hebbflow.models.words import words_of
from hebbflow.projection.projector import Projector
from hebbflow_agents.fold import versions
from hebbflow_agents.fold.points import point_id, point_ids
from hebbflow_agents.recall.working_set import Contents, WorkingSet
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.names import OWNER_WIDTH
from hebbflow_schemas.queries import Get, Links, Query, under
from hebbflow_schemas.rows import MemoryRow, Mind, Touched, Trace, Versions

MOST_MEMORIES = 10_000
"""A mind with more is always recalled from the stores."""
MOST_MINDS = 20_000
IDLE_SECONDS = 300
LOADING_SECONDS = 0.25
"""That one round goes on beginning new loads."""


@dataclass
class _Slot:
    asked_at: float
    space: str = ""
    held: WorkingSet | None = None
    too_large: bool = False


class WorkingSets:
    """A mind that is asked a second time is loaded in the background, so no recall waits for that."""

    def __init__(self, megabytes: int, stores_of: Callable[[str], Projector]) -> None:
        self._room, self._stores_of = megabytes * 2**20, stores_of
        self._lock = threading.Lock()
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        """By scope, the longest unused first."""
        self._wanted: dict[str, None] = {}

    def current(self, stores: Projector, scope: str) -> tuple[WorkingSet, Mind | None] | None:
        """A mind as the graph has it at this moment. If nothing has changed, that takes one small read."""
        slot = self._asked(scope)
        if held := slot.held:
            known, minds = stores.graph.read([Get(Versions, scope[:OWNER_WIDTH]), Get(Mind, scope)])
            if known and slot.space == stores.graph.space:
                with suppress(Unavailable):
                    if now := _brought_up(held, known[0], stores, scope):
                        slot.held = now
                        return now, next(iter(minds), None)
            slot.held = None
        return None

    def drop(self, owner: str) -> None:
        with self._lock:
            for scope in [scope for scope in self._slots if scope.startswith(owner)]:
                del self._slots[scope]

    def tend(self) -> None:
        """Load some of the minds that are wanted, and let go of the idle and of those that do not fit."""
        until = time.monotonic() + LOADING_SECONDS
        try:
            while time.monotonic() < until and (scope := self._next_wanted()):
                if (slot := self._slots.get(scope)) and not slot.held:
                    self._load(slot, scope)
        finally:
            self._trim()

    def _asked(self, scope: str) -> _Slot:
        now = time.monotonic()
        with self._lock:
            if (slot := self._slots.get(scope)) is None:
                return self._slots.setdefault(scope, _Slot(now)) if self._room else _Slot(now)
            self._slots.move_to_end(scope)
            if not (slot.held or slot.too_large):
                self._wanted[scope] = None
        slot.asked_at = now
        return slot

    def _next_wanted(self) -> str | None:
        """The latest first: under more than can be loaded, those are the likeliest to be asked again."""
        with self._lock:
            return self._wanted.popitem()[0] if self._wanted else None

    def _load(self, slot: _Slot, scope: str) -> None:
        """The version is read first, so whatever changes meanwhile is read again at the next check."""
        owner, every = scope[:OWNER_WIDTH], under(MemoryRow, "timeline", scope)
        stores = self._stores_of(owner)
        slot.too_large = stores.graph.count(every) > MOST_MEMORIES
        if slot.too_large or not (known := stores.graph.get(Versions, owner)):
            return
        memories, traces = stores.graph.read([every, under(Trace, "key", owner)])
        links = defaultdict(list)
        for edge in stores.graph.links(owner, [trace.ref for trace in traces]):
            links[edge.a].append(edge)
            links[edge.b].append(edge)
        contents = _with(Contents.empty(scope, stores.dimensions, words_of), memories, stores)
        slot.too_large = contents.size > self._room
        if not slot.too_large:
            held = WorkingSet(known.steps[-1].version, contents).having_learned((), traces, links)
            slot.space, slot.held = stores.graph.space, held

    def _trim(self) -> None:
        idle_since, room = time.monotonic() - IDLE_SECONDS, self._room
        with self._lock:
            for age, (scope, slot) in enumerate(list(reversed(self._slots.items()))):
                room -= held.contents.size if (held := slot.held) else 0
                if room < 0 or age >= MOST_MINDS or slot.asked_at < idle_since:
                    del self._slots[scope]
                    self._wanted.pop(scope, None)


def _brought_up(held: WorkingSet, known: Versions, stores: Projector, scope: str) -> WorkingSet | None:
    if known.steps[-1].version == held.version:
        return held
    touched = versions.since(known, held.version)
    if touched is None:
        return None
    answers = iter(stores.graph.read(_reads(known.owner, touched)))
    memories = [row for rows in islice(answers, len(touched.memories)) for row in rows if row.scope == scope]
    traces = [row for rows in islice(answers, len(touched.traces)) for row in rows]
    links = dict(zip(touched.links, answers, strict=True))
    contents = _with(held.contents, memories, stores) if memories else held.contents
    return replace(
        held.having_learned(touched.traces, traces, links), version=touched.version, contents=contents
    )


def _reads(owner: str, touched: Touched) -> list[Query]:
    return [
        *(Get(MemoryRow, owner + ref) for ref in touched.memories),
        *(Get(Trace, owner + ref) for ref in touched.traces),
        *(Links(owner, ref) for ref in touched.links),
    ]


def _with(contents: Contents, memories: Sequence[MemoryRow], stores: Projector) -> Contents:
    """A point's vector never changes, so only those of new points are fetched."""
    wanted = {point for memory in memories for point in _embedded(memory)}
    vectors = contents.index.vectors([memory.ref for memory in memories])
    if lacking := sorted(wanted - vectors.keys()):
        vectors |= {
            point: np.array(vector, np.float32) for point, vector in stores.vectors.dense(lacking).items()
        }
    if wanted - vectors.keys():
        raise Unavailable("the vector index is not in step with the graph")
    return contents.having(memories, vectors, words_of)


def _embedded(memory: MemoryRow) -> list[str]:
    return (
        [point_id(memory.ref, key, 0) for _, key in memory.cues]
        if memory.lacks_vectors
        else point_ids(memory)
    )
