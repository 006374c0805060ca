"""What stored memories still lack: this generation's vectors, this reader's reading, or a request's effect.

Each is worked out here, and reaches the stores through the journal.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from hebbflow import clock
from hebbflow.ingest.about import turns_meant_by
from hebbflow.ingest.preparing import check_embedder, embed, passages_of, read
from hebbflow.projection.projector import Projector
from hebbflow.runtime import Runtime
from hebbflow.telemetry import metrics
from hebbflow.telemetry.logs import log
from hebbflow_agents.fold.admission import QUARANTINE
from hebbflow_agents.fold.points import point_id
from hebbflow_agents.indexing import lasting_passages
from hebbflow_agents.ingest.records import Arrival
from hebbflow_agents.ingest.rereading import carried_over, old_refs
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import AFTER_ALL, Scan, under
from hebbflow_schemas.records import Embedded, OfMemory, Read, Record, Vectors, Withheld
from hebbflow_schemas.rows import Marker, MemoryRow

TURNS_READ_AT_ONCE = 100
"""About a second's work, which is how long a partition waits for it."""
_UNEMBEDDED = under(MemoryRow, "unembedded", "")
_UNHEEDED = under(MemoryRow, "requests", "?", TURNS_READ_AT_ONCE)


def catch_up(runtime: Runtime, stores: Projector) -> int | None:
    """Journal some of what is lacking. Returns the offset after it, or None if nothing is."""
    scans = [_UNEMBEDDED, _UNHEEDED, *_unread(runtime)]
    if not any(stores.graph.read([replace(scan, limit=1) for scan in scans])):
        return None
    return embed_missing(runtime, stores) or heed_requests(runtime, stores) or read_again(runtime, stores)


def embed_missing(runtime: Runtime, stores: Projector) -> int | None:
    memories = unheld(stores, replace(_UNEMBEDDED, limit=runtime.settings.batch))
    return journalled(runtime, embedded_records(runtime, stores, memories))


def embedded_records(
    runtime: Runtime, stores: Projector, memories: list[MemoryRow], *, restores: bool = False
) -> list[Record]:
    found = _vectors_of(runtime, stores, memories)
    return [
        _record(memory, Embedded(ref=memory.ref, version=memory.version, vectors=vectors, restores=restores))
        for memory, vectors in zip(memories, found, strict=True)
    ]


def _vectors_of(runtime: Runtime, stores: Projector, memories: list[MemoryRow]) -> list[Vectors]:
    """A stored text that the model refuses gets zeros, so it is found by its words and holds nothing up."""
    embedder, half = stores.rules.embedder, len(memories) // 2
    try:
        return embed(runtime, [passages_of(m.text, m.passages) for m in memories], embedder)
    except InvalidInput:
        if half:
            return _vectors_of(runtime, stores, memories[:half]) + _vectors_of(
                runtime, stores, memories[half:]
            )
        check_embedder(runtime, embedder)
        log.warning("the embedder refuses a stored memory", owner=memories[0].owner, ref=memories[0].ref)
        return [Vectors(embedder=embedder, data=bytes(2 * stores.dimensions * len(memories[0].passages)))]


def heed_requests(runtime: Runtime, stores: Projector) -> int | None:
    """Withhold from recall the turns that users have asked to be forgotten."""
    records = []
    for request in unheld(stores, _UNHEEDED):
        turns = sorted({turn.ref for turn in turns_meant_by(runtime, stores, request)})
        records.append(_record(request, Withheld(ref=request.ref, version=request.version, turns=turns)))
    metrics.FORGET_REQUESTS.inc(len(records))
    return journalled(runtime, records)


def read_again(runtime: Runtime, stores: Projector) -> int | None:
    turns: list[MemoryRow] = next(filter(None, (unheld(stores, scan) for scan in _unread(runtime))), [])
    derived = stores.graph.get_many(
        MemoryRow, [turn.owner + ref for turn in turns for ref in turn.dependents]
    )
    markers = stores.graph.get_many(
        Marker, [turn.owner + ref for turn in turns for *_, ref in old_refs(turn)]
    )
    records = []
    for turn, (reading, _) in zip(turns, read(runtime, [(turn, turn.at) for turn in turns]), strict=True):
        own = [memory for memory in derived if memory.sources == [turn.id] and memory.owner == turn.owner]
        reading = carried_over(reading, turn, own, {marker.name for marker in markers})
        records.append(_record(turn, Read(ref=turn.ref, version=turn.version, reading=reading)))
        if lasting_passages(reading.lasting) != lasting_passages(turn.lasting):
            records += _indexed_again(stores, turn)
    return journalled(runtime, records)


def _unread(runtime: Runtime) -> list[Scan[MemoryRow]]:
    """The turns of the readers whose ids sort before this one's, and after it."""
    if not runtime.settings.reader.read_again:
        return []
    mine = f"{runtime.models.reader.id} "
    sides = ("", mine), (mine + AFTER_ALL, AFTER_ALL)
    return [Scan(MemoryRow, "read_by", low, high, TURNS_READ_AT_ONCE) for low, high in sides]


def _indexed_again(stores: Projector, turn: MemoryRow) -> list[Record]:
    """The vectors that a turn has, so that its points get the tags of its new reading."""
    points = [point_id(turn.ref, turn.points, n) for n in range(len(turn.passages))] if turn.points else []
    dense = stores.vectors.dense(points)
    if not points or len(dense) < len(points):
        return []
    data = np.array([dense[point] for point in points], "<f2").tobytes()
    vectors = Vectors(embedder=stores.rules.embedder, data=data)
    return [_record(turn, Embedded(ref=turn.ref, version=turn.version, vectors=vectors))]


def unheld(stores: Projector, scan: Scan[MemoryRow]) -> list[MemoryRow]:
    """A quarantined owner's records are held back, so theirs would be journalled again without end."""
    while memories := stores.graph.scan(scan):
        markers = stores.graph.get_many(Marker, list({memory.owner + QUARANTINE for memory in memories}))
        held = {marker.owner for marker in markers}
        if free := [memory for memory in memories if memory.owner not in held]:
            return free
        scan = replace(scan, low=getattr(memories[-1], scan.index) + " ")
    return []


def _record(memory: MemoryRow, body: OfMemory) -> Record:
    kind = type(body).__name__.lower()
    arrival = Arrival("embed" if isinstance(body, Embedded) else "read", clock.now())
    event_id = fingerprint(kind, memory.ref, arrival.received_at)
    return arrival.record(memory.owner, memory.agent_id, event_id, arrival.received_at, body)


def journalled(runtime: Runtime, records: Sequence[Record]) -> int | None:
    appended = runtime.journal.append(records)
    return appended[-1].offset + 1 if appended else None
