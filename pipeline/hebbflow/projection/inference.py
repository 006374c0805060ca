"""Feedback that nobody sent: a reply that follows a recall shows which of its hits were used."""

from collections.abc import Iterator

from hebbflow.stores.graph import Graph
from hebbflow.telemetry import metrics
from hebbflow_agents.fold import Slice
from hebbflow_agents.ingest.inference import used_by
from hebbflow_agents.ingest.records import Arrival, passed_over
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.records import Recalled, Record
from hebbflow_schemas.rows import MemoryRow


def inferred_feedback(graph: Graph, folded: Slice) -> Iterator[Record]:
    """A record for each reply in a folded batch that drew on the recall before it."""
    replies = [(reply, recall) for reply, recall in folded.replies if recall.recall_id]
    keys = {reply.owner + ref for reply, recall in replies for ref in (reply.ref, *recall.shown)}
    memories = {memory.key: memory for memory in graph.get_many(MemoryRow, list(keys))}
    for reply, recall in replies:
        shown = [memories[key] for ref in recall.shown if (key := reply.owner + ref) in memories]
        others = [memory for memory in shown if memory.ref != reply.ref]
        if reply.key in memories and (used := used_by(memories[reply.key], others)):
            ignored = passed_over(recall.shown, used)
            body = Recalled(recall_id=recall.recall_id, used=used, passed_over=ignored, inferred=True)
            arrival = Arrival("inferred", reply.received_at)
            metrics.HITS.labels("used").inc(len(used))
            yield arrival.record(
                reply.owner, reply.agent_id, fingerprint("inferred", recall.recall_id), reply.at, body
            )
