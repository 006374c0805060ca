"""What the owner of a partition does besides folding it. All of it goes through the journal."""

from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

from hebbflow import clock, metrics
from hebbflow.graph import Fenced
from hebbflow.intake import passages_of, vectors_of
from hebbflow.journal.catalog import Dropped
from hebbflow.projector import Projector
from hebbflow_agents.association import used_by
from hebbflow_agents.fold import Slice
from hebbflow_agents.intake import Arrival, passed_over
from hebbflow_schemas.fields import DEFAULT
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Embedded, Purged, Recalled, Record
from hebbflow_schemas.rows import Disposal, MemoryRow

if TYPE_CHECKING:
    from hebbflow.runtime import Runtime

MOST_PURGED = 1000


def purge(runtime: "Runtime", projector: Projector) -> int | None:
    """Announce, then tombstone, some of the records that are due. Returns the offset after the last."""
    due = projector.graph.scan(under(Disposal, "queue", "", MOST_PURGED))
    if not due:
        return None
    erasing = any(disposal.outcome in ("forgotten", "erased") for disposal in due)
    if erasing and not clear_other_generations(runtime, projector):
        return None
    unlisted = defaultdict(list)
    for disposal in due:
        if not disposal.listed:
            unlisted[disposal.owner].append(disposal)
    arrival, records = Arrival("purge", clock.now()), []
    for owner, disposals in unlisted.items():
        purged = Purged(
            keys=[disposal.journal_key for disposal in disposals],
            event_ids=[disposal.event_id for disposal in disposals],
            unlearn=sorted({disposal.unlearn for disposal in disposals if disposal.unlearn}),
        )
        event_id = fingerprint("purged", arrival.received_at, *purged.keys)
        records.append(arrival.record(owner, DEFAULT, event_id, arrival.received_at, purged))
    runtime.journal.append(records, projector.partition)
    metrics.PURGED.inc(len(due))
    return runtime.journal.tombstone(projector.partition, [disposal.journal_key for disposal in due])


def drop_retired(runtime: "Runtime") -> None:
    """Remove the stores of generations that no longer serve, once the calls that may be reading them end."""
    catalog, generations = runtime.catalog, runtime.generations
    numbers = sorted({*catalog.retired(), *filter(generations.lingers, catalog.dropped)})
    if numbers:
        generations.in_flight.outlast(runtime.settings.wait_seconds)
    for number in numbers:
        with runtime.exclusively():
            generations.drop(number)
            catalog.announce(Dropped(number=number))


def clear_other_generations(runtime: "Runtime", projector: Projector) -> bool:
    """An erasure also reaches a generation that is being built, or whose rebuild was killed halfway.

    A worker must not hold its stream up for that, so it folds one batch and says whether it has got there.
    """
    watermark = projector.graph.watermark().offset
    for generation in runtime.catalog.generations[1:]:
        other = runtime.generations.of(generation, projector.partition)
        while not (mark := other.graph.watermark()).sealed and mark.offset < watermark:
            if not mark.offset and not runtime.embedded:  # it holds nothing, and the stream must not wait
                break
            with suppress(Fenced):
                if other.advance(watermark) < watermark and not runtime.embedded:
                    return False
    return True


def embed_missing(runtime: "Runtime", projector: Projector) -> int | None:
    """Journal vectors for some memories that have only another embedder's. Returns the next offset."""
    memories = projector.graph.scan(under(MemoryRow, "unembedded", "", runtime.settings.batch))
    appended = runtime.journal.append(embedded_records(runtime, projector, memories))
    return appended[-1].offset + 1 if appended else None


def embedded_records(
    runtime: "Runtime", projector: Projector, memories: list[MemoryRow], *, restores: bool = False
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


def infer_use(runtime: "Runtime", projector: Projector, state: Slice) -> None:
    """Journal, as feedback, which hits each reply in a folded batch drew on."""
    replies = [(reply, recall) for reply, recall in state.replies if recall.recall_id]
    if not replies or not runtime.settings.intake.infer_use:
        return
    keys = {reply.owner + ref for reply, recall in replies for ref in recall.shown}
    memories = {memory.key: memory for memory in projector.graph.get_many(MemoryRow, list(keys))}
    for reply, recall in replies:
        shown = [memories[key] for ref in recall.shown if (key := reply.owner + ref) in memories]
        if used := used_by(reply.text, [memory for memory in shown if memory.ref != reply.ref]):
            ignored = passed_over(recall.shown, used)
            body = Recalled(recall_id=recall.recall_id, used=used, passed_over=ignored, inferred=True)
            event_id, arrival = (
                fingerprint("inferred", recall.recall_id),
                Arrival("inferred", reply.received_at),
            )
            runtime.defer(arrival.record(reply.owner, reply.agent_id, event_id, reply.at, body))
            metrics.HITS.labels("used").inc(len(used))
