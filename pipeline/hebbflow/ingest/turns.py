"""Turns that come through a call."""

from dataclasses import replace

from hebbflow import clock
from hebbflow.ingest import catching_up
from hebbflow.ingest.preparing import prepared
from hebbflow.runtime.calls import Call
from hebbflow.telemetry import metrics
from hebbflow_agents.fold import Verdict
from hebbflow_agents.fold.admission import APPLIED
from hebbflow_agents.ingest.records import asks_to_forget, records_of_turn
from hebbflow_schemas.errors import Forbidden, InvalidInput
from hebbflow_schemas.events import Turn
from hebbflow_schemas.parsing import parse
from hebbflow_schemas.records import Record, Said
from hebbflow_schemas.requests import AddTurns
from hebbflow_schemas.results import AddReport, Rejection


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
    records = prepared(runtime, [record for _, record in sent])
    outcomes = runtime.submit(records, wait=request.wait)
    for (index, record), verdict in zip(sent, outcomes or [APPLIED] * len(sent), strict=True):
        if record is said.get(index):
            verdicts[index] = verdict

    if runtime.embedded and outcomes and any(map(asks_to_forget, records)):
        with runtime.exclusively():  # in streaming, the partition's worker does this within a round
            catching_up.heed_requests(runtime, runtime.generations.writing(0))
            runtime.fold(0)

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
