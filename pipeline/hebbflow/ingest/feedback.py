"""Reports of which memories helped."""

from hebbflow.runtime.calls import Call
from hebbflow.runtime.views import owner_in
from hebbflow.telemetry import metrics
from hebbflow_agents.ingest.records import record_of_recall, refs_of
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import DERIVED_PREFIX, RecallEvent
from hebbflow_schemas.names import fingerprint, ref_of
from hebbflow_schemas.records import Cued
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
    recall = runtime.recent.find(owner, request.recall_id)
    records = [record_of_recall(event, arrival, list(recall.shown) if recall else ())]
    if recall and recall.question and runtime.settings.hebbian.cues:
        for ref in refs_of(owner, used)[:MOST_CUES]:
            event_id, cue = (
                fingerprint("cued", request.recall_id, ref),
                Cued(ref=ref, vectors=recall.question),
            )
            records.append(arrival.record(owner, request.agent_id, event_id, records[0].at, cue))

    metrics.HITS.labels("used").inc(len(request.used))
    metrics.HITS.labels("unhelpful").inc(len(request.unhelpful))
    for via in (
        (recall.shown[memory_id] for memory_id in request.used if memory_id in recall.shown) if recall else ()
    ):
        alone = "association" in via and not {"meaning", "keyword"}.intersection(via)
        metrics.USED_HITS.labels("association" if alone else "direct").inc()
    return Written(recallable=runtime.submit(records) is not None)


def _as_turns(call: Call, owner: str, ids: list[str]) -> list[str]:
    """Praise or blame for a derived memory goes to the turns that it came from."""
    derived = [owner + ref_of(owner, memory_id) for memory_id in ids if memory_id.startswith(DERIVED_PREFIX)]
    rows = call.runtime.stores(owner).graph.get_many(MemoryRow, derived) if derived else []
    return [*ids, *(source for row in rows for source in row.sources)]
