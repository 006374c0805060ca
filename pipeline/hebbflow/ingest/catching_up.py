"""Stored memories that lack this generation's vectors get them here, through the journal."""

from hebbflow import clock
from hebbflow.ingest.embedding import passages_of, vectors_of
from hebbflow.projection.projector import Projector
from hebbflow.runtime import Runtime
from hebbflow_agents.ingest.records import Arrival
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Embedded, Record
from hebbflow_schemas.rows import MemoryRow


def embed_missing(runtime: Runtime, projector: Projector) -> int | None:
    """Journal vectors for some memories that have only another embedder's. Returns the next offset."""
    memories = projector.graph.scan(under(MemoryRow, "unembedded", "", runtime.settings.batch))
    appended = runtime.journal.append(embedded_records(runtime, projector, memories))
    return appended[-1].offset + 1 if appended else None


def embedded_records(
    runtime: Runtime, projector: Projector, memories: list[MemoryRow], *, restores: bool = False
) -> list[Record]:
    name, arrival = projector.rules.embedder, Arrival("embed", clock.now())
    passages = [passages_of(memory.text, memory.passages) for memory in memories]
    return [
        arrival.record(
            *(memory.owner, memory.agent_id, fingerprint("embedded", memory.ref, arrival.received_at)),
            arrival.received_at,
            Embedded(ref=memory.ref, version=memory.version, vectors=vectors, restores=restores),
        )
        for memory, vectors in zip(
            memories, vectors_of(passages, name, runtime.generations.embedder), strict=True
        )
    ]
