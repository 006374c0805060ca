"""Turns that come through a call."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

from hebbflow import clock
from hebbflow.ingest import catching_up
from hebbflow.ingest.preparing import prepared_apart
from hebbflow.ingest.resending import TurnBatch, repeated_history
from hebbflow.projection.projector import Projector
from hebbflow.runtime import Runtime
from hebbflow.runtime.calls import Call
from hebbflow.telemetry import metrics
from hebbflow_agents.fold import Verdict
from hebbflow_agents.fold.admission import APPLIED, DUPLICATE
from hebbflow_agents.ingest.records import asks_to_forget
from hebbflow_schemas.errors import Forbidden, InvalidInput, Unavailable
from hebbflow_schemas.events import Turn
from hebbflow_schemas.names import ref_of
from hebbflow_schemas.parsing import parse
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Record, Said
from hebbflow_schemas.requests import AddTurns
from hebbflow_schemas.results import AddReport, Rejection
from hebbflow_schemas.rows import Marker, MemoryRow

NOT_IN_ITS_HISTORY = Verdict(
    "refused",
    "the history around it is stored and it is not, so it was forgotten or changed; "
    "give it a turn_id to store it",
)


def add_turns(call: Call, request: AddTurns) -> AddReport:
    """Remember turns. A bad one is rejected with its cause, and the others are kept."""
    runtime = call.runtime
    groups, rejected = _records(call, request)
    said = {index: group[0] for index, group in groups.items() if group and isinstance(group[0].body, Said)}
    ids = {index: record.body.id for index, record in said.items() if isinstance(record.body, Said)}
    skipped = len(groups) - len(said)
    for outcome, count in (("invalid", len(rejected)), ("skipped", skipped), ("journalled", len(said))):
        metrics.INPUTS.labels("turn", outcome).inc(count)

    verdicts = _foreseen(runtime, said, ids)
    sent = {index: group[index in verdicts :] for index, group in groups.items()}
    sent, unfit = prepared_apart(runtime, sent)
    verdicts |= {index: Verdict("refused", cause) for index, cause in unfit.items()}
    records = [(index, record) for index, group in sent.items() for record in group]
    outcomes = runtime.submit([record for _, record in records], wait=request.wait)
    for (index, record), verdict in zip(records, outcomes or [APPLIED] * len(records), strict=True):
        if isinstance(record.body, Said):
            verdicts[index] = verdict
    if runtime.embedded and outcomes and any(asks_to_forget(record) for _, record in records):
        with runtime.exclusively():  # in streaming, the partition's worker does this within a round
            catching_up.heed_requests(runtime, runtime.generations.writing(0))
            runtime.fold(0)

    ids |= _former_ids(runtime, {index: said[index] for index in said if verdicts[index] == DUPLICATE})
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


def _records(call: Call, request: AddTurns) -> tuple[dict[int, list[Record]], list[Rejection]]:
    arrival, batch = call.arrival(request.source, reimport=request.reimport), TurnBatch(call.runtime)
    groups, rejected = {}, []
    for index, raw in enumerate(request.turns):
        try:
            turn = _turn(raw, call, request)
        except InvalidInput as error:
            rejected.append(Rejection(index=index, reason=str(error)))
        else:
            own = replace(arrival, received_at=clock.now(), place=f"{arrival.place}/{index}")
            groups[index] = batch.records(turn, own)
    return groups, rejected


def _foreseen(runtime: Runtime, said: dict[int, Record], ids: dict[int, str]) -> dict[int, Verdict]:
    """The turns that are known not to count, and need not be read. A repeat takes its stored turn's id."""
    verdicts = {}
    if runtime.embedded:
        with suppress(Unavailable):  # the journal may have room where the stores have none
            runtime.fold(0)
        doubtful = _doubtful(runtime.generations.reading(0), said)
        judged = zip(doubtful, runtime.judge([said[index] for index in doubtful]), strict=True)
        verdicts = {index: verdict for index, verdict in judged if verdict.outcome not in ("applied", "held")}
    for index, stored in repeated_history(runtime, said).items():
        verdicts[index], ids[index] = (DUPLICATE, stored.id) if stored else (NOT_IN_ITS_HISTORY, ids[index])
    return verdicts


def _doubtful(stores: Projector, said: dict[int, Record]) -> list[int]:
    """Those whose id is taken, or that an erasure might reach. Only the fold judges the others."""
    turns = {index: (r.owner, r.body) for index, r in said.items() if isinstance(r.body, Said)}
    people = {person for owner, turn in turns.values() for person in (owner, turn.author) if person}
    if stores.rules.exclusions or any(stores.graph.read([under(Marker, "key", p, 1) for p in people])):
        return list(said)
    keys = {
        index: [owner + ref for ref in (ref_of(owner, turn.id), turn.former_ref) if ref]
        for index, (owner, turn) in turns.items()
    }
    taken = {memory.key for memory in stores.graph.get_many(MemoryRow, [*chain(*keys.values())])}
    return [index for index in keys if not taken.isdisjoint(keys[index])]


def _former_ids(runtime: Runtime, duplicates: dict[int, Record]) -> dict[int, str]:
    """A turn that was stored before the upgrade has its id from format 1, and only that id finds it."""
    ids: dict[int, str] = {}
    with suppress(Unavailable):
        for index, record in duplicates.items():
            if isinstance(said := record.body, Said) and (said.dated or said.named) and said.former_ref:
                stored = runtime.stores(record.owner).graph.get(MemoryRow, record.owner + said.former_ref)
                ids |= {index: stored.id} if stored else {}
    return ids


def _turn(raw: object, call: Call, request: AddTurns) -> Turn:
    if isinstance(raw, dict) and raw.get("tenant") is None:
        raw = {**raw, "tenant": request.tenant}
    turn = parse(Turn, raw, call.runtime.settings.limits)
    if "tenant" in request.model_fields_set and turn.tenant != request.tenant:
        raise Forbidden("a turn names another tenant than the request's")
    return turn
