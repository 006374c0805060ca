"""Turns and feedback."""

from dataclasses import replace

from hebbflow import clock, metrics
from hebbflow.service.calls import Call
from hebbflow.views import owner_in
from hebbflow_agents.fold import Verdict
from hebbflow_agents.fold.admission import APPLIED
from hebbflow_agents.intake import record_of_recall, records_of_turn, refs_of
from hebbflow_schemas.errors import Forbidden, InvalidInput
from hebbflow_schemas.events import DERIVED_PREFIX, RecallEvent, Turn
from hebbflow_schemas.names import fingerprint, ref_of
from hebbflow_schemas.parsing import parse
from hebbflow_schemas.records import Cued, Record, Said
from hebbflow_schemas.requests import AddTurns, Feedback
from hebbflow_schemas.results import AddReport, Rejection, Written
from hebbflow_schemas.rows import MemoryRow

MOST_CUES = 4


def add_turns(call: Call, request: AddTurns) -> AddReport:
    """Remember turns. A bad one is rejected with its cause, and the others are kept."""
    runtime, arrival = call.runtime, call.arrival(request.source, reimport=request.reimport)
    groups: dict[int, list[Record]] = {}
    rejected = []
    for index, raw in enumerate(request.turns):
        try:
            turn = _turn(raw, call, request)
        except InvalidInput as error:
            rejected.append(Rejection(index=index, reason=str(error)))
        else:
            groups[index] = records_of_turn(
                turn, replace(arrival, received_at=clock.now()), runtime.settings.intake
            )
    said = {index: group[0] for index, group in groups.items() if group and isinstance(group[0].body, Said)}
    skipped = len(groups) - len(said)
    for outcome, count in (("invalid", len(rejected)), ("skipped", skipped), ("journalled", len(said))):
        metrics.INPUTS.labels("turn", outcome).inc(count)

    verdicts: dict[int, Verdict] = {}
    if runtime.embedded and request.wait:  # what is known to be a duplicate need not be embedded
        runtime.fold(0)
        foreseen = zip(said, runtime.judge(list(said.values())), strict=True)
        verdicts = {
            index: verdict for index, verdict in foreseen if verdict.outcome in ("duplicate", "refused")
        }
    sent = [
        (index, record)
        for index, group in groups.items()
        for record in group
        if index not in verdicts or record is not said[index]
    ]
    outcomes = runtime.submit([record for _, record in sent], wait=request.wait)
    for (index, record), verdict in zip(sent, outcomes or [APPLIED] * len(sent), strict=True):
        if record is said.get(index):
            verdicts[index] = verdict

    ids = {index: record.body.id for index, record in said.items() if isinstance(record.body, Said)}
    for index, verdict in verdicts.items():
        if verdict.reason:
            rejected.append(Rejection(index=index, reason=verdict.reason, turn_id=ids.pop(index)))
    return AddReport(
        recallable=outcomes is not None,
        accepted=sum(verdict.outcome == "applied" for verdict in verdicts.values()),
        duplicates=sum(verdict.outcome == "duplicate" for verdict in verdicts.values()),
        skipped=skipped,
        rejected=sorted(rejected, key=lambda rejection: rejection.index),
        turn_ids=[ids.get(index) for index in range(len(request.turns))],
    )


def _turn(raw: object, call: Call, request: AddTurns) -> Turn:
    if isinstance(raw, dict) and raw.get("tenant") is None:
        raw = {**raw, "tenant": request.tenant}
    turn = parse(Turn, raw, call.runtime.settings.limits)
    if "tenant" in request.model_fields_set and turn.tenant != request.tenant:
        raise Forbidden("a turn names another tenant than the request's")
    return turn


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
