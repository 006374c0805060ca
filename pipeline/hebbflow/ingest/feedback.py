"""Reports of which memories helped."""

from dataclasses import replace

from hebbflow.ingest.recall_ids import recalled_in, vector_of
from hebbflow.runtime import Runtime
from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import owner_in
from hebbflow.telemetry import metrics
from hebbflow_agents.ingest.records import Arrival, record_of_recall, refs_of
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import RecallEvent
from hebbflow_schemas.names import DERIVED_PREFIX, fingerprint, owner_of, ref_of
from hebbflow_schemas.records import Cued, Record, Vectors
from hebbflow_schemas.requests import Feedback
from hebbflow_schemas.results import Written
from hebbflow_schemas.rows import MemoryRow

MOST_CUES = 4


def feedback(call: Call, request: Feedback) -> Written:
    """Report which memories helped and which did not. This is what memory learns most from."""
    if not (request.used or request.unhelpful):
        raise InvalidInput('feedback needs "used" or "unhelpful"')
    runtime, owner, arrival = call.runtime, owner_in(request), call.arrival()
    used, unhelpful = (_as_turns(call, owner, ids) for ids in (request.used, request.unhelpful))
    fields = request.model_dump(include={"tenant", "user_id", "agent_id", "recall_id", "event_id"})
    event = RecallEvent.model_construct(**fields, used=used, unhelpful=unhelpful, timestamp=request.at)
    if not (request.event_id or request.recall_id):  # each call is a report of its own, whatever its clock
        event = event.model_copy(update={"event_id": arrival.place})
    records = records_of_feedback(runtime, event, arrival)
    return Written(recallable=runtime.submit(records) is not None)


def records_of_feedback(runtime: Runtime, event: RecallEvent, arrival: Arrival) -> list[Record]:
    """The report, and for each memory that helped, the question as a cue."""
    owner = owner_of(event.tenant, event.user_id)
    recall = recalled_in(runtime.journal.keyring, owner, event.recall_id)
    report, used = (
        record_of_recall(event, arrival, recall.shown if recall else ()),
        refs_of(owner, event.used),
    )
    metrics.HITS.labels("used").inc(len(used))
    metrics.HITS.labels("unhelpful").inc(len(event.unhelpful))
    if recall is None:
        return [report]
    for ref in used:
        metrics.USED_HITS.labels("association" if ref in recall.associated else "direct").inc()
    asked_in = runtime.catalog.begun.get(recall.generation)
    if not (asked_in and recall.question and runtime.settings.hebbian.cues):
        return [report]
    data = vector_of(recall.question, asked_in.dimensions).astype("<f2").tobytes()
    question = Vectors(embedder=asked_in.embedder, data=data)
    asked = replace(arrival, received_at=recall.at)  # so that an erasure since the question refuses its cue
    cues = {
        fingerprint("cued", event.recall_id, ref): Cued(ref=ref, vectors=question) for ref in used[:MOST_CUES]
    }
    return [
        report,
        *(asked.record(owner, event.agent_id, name, report.at, cue) for name, cue in cues.items()),
    ]


def _as_turns(call: Call, owner: str, ids: list[str]) -> list[str]:
    """Praise or blame for a derived memory goes to the turns that it came from."""
    derived = [owner + ref_of(owner, memory_id) for memory_id in ids if memory_id.startswith(DERIVED_PREFIX)]
    rows = call.runtime.stores(owner).graph.get_many(MemoryRow, derived) if derived else []
    return [*ids, *(source for row in rows for source in row.sources)]
