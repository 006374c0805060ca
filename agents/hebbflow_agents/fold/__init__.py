"""The fold: memory as a function of the journal. It reads no clock, and batch cuts do not matter."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from hebbflow_agents.fold import admission, erasure, learning, memories, moments, snapshots, succession
from hebbflow_agents.fold.admission import ERASURES, HELD, QUARANTINE, Verdict
from hebbflow_agents.fold.slice import FoldRules, NotLoaded, Slice
from hebbflow_agents.fold.succession import mend_facts
from hebbflow_schemas import records
from hebbflow_schemas.names import scope_of
from hebbflow_schemas.queries import Get, Query
from hebbflow_schemas.records import Derived, Entry, Happened, Read, Record, Said
from hebbflow_schemas.rows import LAYERS, Disposal, LedgerRow, Marker, Mind, Versions

__all__ = ["FoldRules", "NotLoaded", "Slice", "Verdict", "fold", "mend_facts", "quarantine", "touched_by"]

_RULES: dict[type[records.Body], Callable[[Slice, Entry, Record, Any, FoldRules], None]] = {
    records.Said: memories.fold_said,
    records.Derived: memories.fold_derived,
    records.Embedded: memories.fold_embedded,
    records.Read: memories.fold_read,
    records.Withheld: memories.fold_withheld,
    records.Cued: memories.fold_cued,
    records.Recalled: learning.fold_recalled,
    records.Learned: snapshots.fold_learned,
    records.FellDue: memories.fold_fell_due,
    records.Slept: learning.fold_slept,
    records.Happened: moments.fold_happened,
    records.Forgot: erasure.fold_forgot,
    records.Erased: erasure.fold_erased,
    records.Purged: erasure.fold_purged,
}


def touched_by(entry: Entry, rules: FoldRules) -> list[Query]:
    """What an entry is sure to read. The rare rest, such as a cascade, is asked for by `NotLoaded`."""
    record = entry.record
    if record is None:
        return [Get(Disposal, entry.key)]
    mind = Get(Mind, scope_of(record.owner, record.agent_id))
    return [
        mind,
        Get(Versions, record.owner),
        *admission.needs(record),
        *learning.needs(record, rules.hebbian),
        *succession.needs(record),
    ]


def fold(state: Slice, entry: Entry, rules: FoldRules) -> Verdict:
    """Lay one entry over the slice. If this raises, the caller takes the entry's changes back."""
    record = entry.record
    if record is None:
        erasure.fold_tombstone(state, entry)
        return admission.APPLIED
    verdict = admission.judge(state, record, rules)
    if verdict.outcome in ("applied", "held"):
        if verdict.outcome == "applied":
            _RULES[type(record.body)](state, entry, record, record.body, rules)
            snapshots.overtake(state, record)
        state.put(_ledger_row(entry, record, held=verdict is HELD))
    elif not _is_the_original(state, entry, record):
        state.put(
            Disposal(
                owner=record.owner,
                journal_key=entry.key,
                event_id=record.event_id,
                outcome=verdict.outcome,
                since=entry.offset,
            )
        )
    return verdict


def quarantine(state: Slice, entry: Entry, record: Record, cause: str) -> Verdict:
    """Hold back the owner of a record that crashed the fold, so that the rest of the partition moves on."""
    state.put(Marker(owner=record.owner, name=QUARANTINE, at=record.received_at, reason=cause))
    state.put(_ledger_row(entry, record, held=True))
    return HELD


def _is_the_original(state: Slice, entry: Entry, record: Record) -> bool:
    """A byte-for-byte copy has the original's key, and a tombstone for one would remove both."""
    row = state.get(LedgerRow, record.owner + record.event_id)
    return row is not None and row.journal_key == entry.key


def _ledger_row(entry: Entry, record: Record, *, held: bool) -> LedgerRow:
    body = record.body
    reading = body.reading if isinstance(body, Said | Read) else None
    kinds = (
        [body.kind] if isinstance(body, Derived) else [s.kind for s in reading.statements] if reading else []
    )
    attests = isinstance(body, Happened) or any(kind and LAYERS[kind] != "semantic" for kind in kinds)
    row = LedgerRow(
        owner=record.owner,
        event_id="held" + entry.key if held else record.event_id,
        kind=type(body).__name__.lower(),
        journal_key=entry.key,
        offset=entry.offset,
        signature=entry.signature,
        ref=admission.ref_named_by(record),
        attests=scope_of(record.owner, record.agent_id) if attests and not held else None,
        held=held,
        at=snapshots.kept_until(record)
        if isinstance(body, records.Cued | records.Recalled | records.Learned)
        else 0,
    )
    if not held or isinstance(body, ERASURES):
        return row
    refs = [*([row.ref] if row.ref else ()), *(body.reads if isinstance(body, Derived) else ())]
    keys = [*admission.marker_names(record), *(record.owner + ref for ref in refs)]
    return replace(row, reached_by=keys, at=min(record.at, record.received_at))
