"""The I/O of the continuity gate: gathering signed evidence afresh at every call."""

from collections.abc import Sequence

from hebbflow.graph import Graph
from hebbflow.journal import Journal
from hebbflow.service.calls import Call
from hebbflow.service.recalling import recollect
from hebbflow.views import latest, owner_in, scope_in
from hebbflow_agents.identity import gate
from hebbflow_agents.speech.promises import claims_in
from hebbflow_schemas import requests
from hebbflow_schemas.errors import Forbidden, HebbflowError, InvalidInput
from hebbflow_schemas.names import fingerprint, ref_of
from hebbflow_schemas.queries import Get, under
from hebbflow_schemas.records import Entry, Happened, Kind, Record
from hebbflow_schemas.results import Verdict, Written
from hebbflow_schemas.rows import LedgerRow, MemoryRow, Mind, Moment
from hebbflow_schemas.times import micros_or

RECENT = 50
"""Of each kind of evidence, this many are checked at a call. `verify` checks all."""
_KINDS: tuple[Kind, ...] = ("identity", "core", "instruction", "commitment")


def check(call: Call, request: requests.Check) -> Verdict:
    """Whether an action may go ahead: PASS, WARN (needs an approval, and spends it) or FAIL (reads only)."""
    claims = [*request.claims, *(request.action[start:end] for start, end in claims_in(request.action))]
    return _verdict(call, request, request.action, claims, request.evidence)


def approve(call: Call, request: requests.Approve) -> Written:
    """Let one action through a WARN, once, within a day."""
    arrival = call.arrival()
    approval = Happened(what="approved", subject=gate.action_name(request.action), by=request.approver)
    at, event_id = micros_or(request.at, arrival.received_at), fingerprint("approved", arrival.place)
    verdicts = call.runtime.submit(
        [arrival.record(owner_in(request), request.agent_id, event_id, at, approval)]
    )
    return Written(recallable=verdicts is not None)


def guard(call: Call, request: requests.Timed, action: str, *, overwrites: bool = False) -> None:
    verdict = _verdict(call, request, action, overwrites=overwrites)
    if not verdict.allowed:
        way_on = (
            f"Approve the action {action!r} first." if verdict.status == "WARN" else "Run `hebbflow verify`."
        )
        raise Forbidden(f"the continuity gate says {verdict.status}: {'; '.join(verdict.reasons)}. {way_on}")


def _verdict(
    call: Call,
    request: requests.Timed,
    action: str,
    claims: Sequence[str] = (),
    cited: Sequence[str] = (),
    *,
    overwrites: bool = False,
) -> Verdict:
    arrival, reads = call.arrival(), gate.only_reads(action)
    now = micros_or(request.at, arrival.received_at)
    try:
        evidence = _gather(call, request, claims, cited, overwrites)
        status, reasons = gate.judge(evidence, now)
        if (
            status == "WARN"
            and not reads
            and (approval := gate.unspent_approval(evidence.moments, action, now))
        ):
            # The journal decides between two calls that reach for the same approval.
            spent, event_id = (
                Happened(what="spent", subject=approval.event_id),
                fingerprint("spent", approval.event_id),
            )
            (outcome,) = call.runtime.apply(
                arrival.record(approval.owner, request.agent_id, event_id, now, spent)
            )
            if outcome.outcome == "applied":
                return Verdict(status=status, allowed=True, reasons=[*reasons, f"approved by {approval.by}"])
    except InvalidInput:
        raise
    except (HebbflowError, LookupError, ValueError) as error:  # the last two: a row that cannot be decoded
        cause = error if isinstance(error, HebbflowError) else type(error).__name__
        status, reasons = "FAIL", [f"the evidence cannot be read: {cause}"]
    return Verdict(status=status, allowed=status == "PASS" or reads, reasons=reasons)


def _gather(
    call: Call, request: requests.Timed, claims: Sequence[str], cited: Sequence[str], overwrites: bool
) -> gate.Evidence:
    owner, scope = owner_in(request), scope_in(request)
    graph = call.runtime.stores(owner).graph
    # The ledger is read first: a row that is added meanwhile is then extra evidence, not a missing one.
    attested = graph.scan(under(LedgerRow, "evidence", scope, RECENT, backwards=True))
    minds, last_turn, *standing = graph.read(
        [Get(Mind, scope), latest(scope, "turn", 1), *(latest(scope, kind, RECENT) for kind in _KINDS)]
    )
    expected = minds[0].moments if minds else 0
    moments = graph.scan(under(Moment, "history", scope, RECENT, backwards=True))[::-1]
    refs = [row.ref for row in attested if row.ref] + [ref_of(owner, memory_id) for memory_id in cited]
    named = [
        m for m in graph.get_many(MemoryRow, [owner + ref for ref in refs]) if m.agent_id == request.agent_id
    ]
    memories = [*named, *(memory for rows in standing for memory in rows)]

    unsupported = []
    for number, claim in enumerate(claims, 1):
        asking = requests.Recall(
            **request.model_dump(include=set(requests.Timed.model_fields)), question=claim, learn=False
        )
        candidates = [*memories, *(candidate.memory for candidate in recollect(call, asking)[1])]
        support = [m for m in candidates if m.agent_id == request.agent_id and gate.supports(claim, [m])][:1]
        memories += support
        unsupported += [] if support else [number]

    events = (
        {row.event_id for row in attested} | {m.events[0] for m in memories} | {m.event_id for m in moments}
    )
    return gate.Evidence(
        memories=list({memory.ref: memory for memory in memories}.values()),
        moments=moments,
        signed=_signed(call.runtime.journal, graph, owner, sorted(events)),
        expected_moments=expected,
        unknown=[memory_id for memory_id in cited if memory_id not in {memory.id for memory in named}],
        unsupported=unsupported,
        last_spoke_at=last_turn[0].at if last_turn else None,
        overwrites=overwrites,
    )


def _signed(journal: Journal, graph: Graph, owner: str, event_ids: Sequence[str]) -> dict[str, Record | None]:
    signed: dict[str, Record | None] = dict.fromkeys(event_ids)
    for row in graph.get_many(LedgerRow, [owner + event_id for event_id in event_ids]):
        for entry in journal.entries(journal.partition_of(owner), row.offset, row.offset + 1):
            record = entry.record if isinstance(entry, Entry) and entry.signature == row.signature else None
            if record and (record.owner, record.event_id) == (owner, row.event_id):
                signed[row.event_id] = record
    return signed
