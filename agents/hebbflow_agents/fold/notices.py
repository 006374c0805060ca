"""What a platform is told of a batch. These rows are committed with its watermark, so none is missed."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hebbflow_agents.fold.slice import Slice
from hebbflow_schemas.fields import DEFAULT
from hebbflow_schemas.names import tenant_prefix
from hebbflow_schemas.queries import Get, under
from hebbflow_schemas.records import Erased, FellDue, Forgot, Record
from hebbflow_schemas.rows import MemoryRow, Mind, Notice

FACTS = ("core", "fact", "preference", "instruction")
ERASURE = "erasure.complete"
"""It stays in the outbox until the journal too has given the records up."""

_Change = tuple[str, MemoryRow, list[str], int]


def announce(state: Slice, applied: Sequence[tuple[int, Record]], offset: int) -> None:
    """Run once a batch's facts have been mended. Like the other rules, it may raise `NotLoaded`."""
    rows = [write.row for write in state.writes if not write.delete and isinstance(write.row, MemoryRow)]
    state.get_many(MemoryRow, [row.owner + ref for row in rows for ref in _named_by(row)])
    records = [record for _, record in applied]
    changes = [change for row in rows for change in _changes(state, row)]
    changes += [*_removals(state, records), *_promises_due(state, records)]
    state.require(Get(Mind, memory.scope) for _, memory, _, _ in changes)
    for kind, memory, ids, at in changes:
        notice = Notice(
            owner=memory.owner,
            offset=offset,
            kind=kind,
            about=memory.id,
            at=at,
            agent_id=memory.agent_id,
            ids=ids,
        )
        _put(state, notice, state.get(Mind, memory.scope), memory.user_id)
    for own_offset, record in applied:
        if _is_an_erasure(record):
            _announce_erasure(state, own_offset, record)


def _removals(state: Slice, records: Sequence[Record]) -> Iterator[_Change]:
    if any(isinstance(record.body, Erased) for record in records):  # which is announced as a whole
        return
    at = max((record.received_at for record in records), default=0)
    for row in (write.row for write in state.writes if write.delete):
        if isinstance(row, MemoryRow) and state.before(row) and row.kind in FACTS and not row.played:
            yield "fact.removed", row, row.sources, at


def _promises_due(state: Slice, records: Sequence[Record]) -> Iterator[_Change]:
    for record in records:
        if isinstance(due := record.body, FellDue) and due.due_at is not None and due.due_at <= record.at:
            for promise in state.get_many(MemoryRow, [record.owner + due.ref]):
                yield "promise.due", promise, [], due.due_at


def _announce_erasure(state: Slice, offset: int, record: Record) -> None:
    minds = state.as_loaded(under(Mind, "key", record.owner))
    notice = Notice(
        owner=record.owner,
        offset=offset,
        kind=ERASURE,
        about=record.event_id,
        at=record.received_at,
        agent_id=record.agent_id,
        ids=[row.id for row in _forgotten_by(state, record)],
        everywhere=isinstance(record.body, Erased) and record.body.reach in ("user", "agent"),
    )
    _put(state, notice, next((mind for mind in minds if mind.user_id), None))


def _is_an_erasure(record: Record) -> bool:
    return isinstance(record.body, Erased) or (isinstance(record.body, Forgot) and not record.body.replaced)


def _forgotten_by(state: Slice, record: Record) -> Sequence[MemoryRow]:
    return (
        state.as_loaded(Get(MemoryRow, record.owner + record.body.ref))
        if isinstance(record.body, Forgot)
        else ()
    )


def _named_by(row: MemoryRow) -> list[str]:
    return [*(row.withholds or ()), *([row.replaced_by] if row.replaced_by else ())]


def _changes(state: Slice, now: MemoryRow) -> Iterator[_Change]:
    was = state.before(now)
    if now.kind in FACTS and not now.played:
        if was is None:
            yield "fact.learned", now, now.sources, now.received_at
        if now.replaced_by != (was.replaced_by if was else None) and not (now.archived or now.withheld_by):
            successors = state.get_many(MemoryRow, [now.owner + ref for ref in _named_by(now)])
            yield (
                "fact.changed",
                now,
                [each.id for each in successors],
                max(m.received_at for m in (now, *successors)),
            )
    if now.withholds is not None and (was is None or was.withholds is None):
        turns = state.get_many(MemoryRow, [now.owner + ref for ref in now.withholds])
        yield "forget.requested", now, [turn.id for turn in turns], now.received_at


def _put(state: Slice, notice: Notice, mind: Mind | None, user_id: str = "") -> None:
    """Format 1 did not record a turn's tenant, so a name counts only if the owner bears it out."""
    tenant = next(
        (t for t in (mind and mind.tenant, DEFAULT) if t and notice.owner.startswith(tenant_prefix(t))), None
    )
    state.put(replace(notice, tenant=tenant, user_id=user_id or (mind.user_id if mind else None)))
