"""Verify: the journal against the ledger, the graph against a fresh fold, the vectors against the graph."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice

from hebbflow.graph import Graph
from hebbflow.graph.sqlite import SqliteGraph
from hebbflow.journal import Unreadable
from hebbflow.projector import AheadOfJournal, Projector
from hebbflow.service.calls import Call
from hebbflow.service.listing import rows_of
from hebbflow.vectors import Unindexed
from hebbflow_agents.digest import digest
from hebbflow_agents.fold.admission import QUARANTINE
from hebbflow_agents.indexing import point_ids
from hebbflow_schemas.names import OWNER_WIDTH
from hebbflow_schemas.queries import Scan, under
from hebbflow_schemas.records import Entry, Purged
from hebbflow_schemas.requests import Rebuild, Verify
from hebbflow_schemas.results import Finding, Verification
from hebbflow_schemas.rows import LedgerRow, Marker, MemoryRow, Moment, Row, Trace

MOST_FINDINGS = 1000


def verify(call: Call, request: Verify) -> Verification:
    """Name every journal record that was altered, forged or removed, and any drift between the stores."""
    findings, records = _examine(call)
    drift = {finding.kind for finding in findings} & {"graph", "vectors", "quarantine"}
    if request.repair and drift:
        _repair(call, findings)
        remaining, records = _examine(call)
        mended = [
            f.model_copy(update={"repaired": True})
            for f in findings
            if f.kind in drift and f not in remaining
        ]
        findings = mended + remaining
    ok = all(finding.repaired for finding in findings)
    return Verification(ok=ok, records=records, findings=findings[:MOST_FINDINGS])


def _examine(call: Call) -> tuple[list[Finding], int]:
    runtime, findings, records = call.runtime, [], 0
    for partition in range(runtime.journal.log.partitions):
        with suppress(AheadOfJournal):  # the records that it lacks are named below
            runtime.settle(partition)
        with runtime.exclusively():
            live = runtime.generations.reading(partition)
            damage, count = journal_findings(live)
            findings += [*damage, *islice(_graph_findings(live), MOST_FINDINGS), *_vector_findings(live)]
        records += count
    return findings, records


def _repair(call: Call, findings: list[Finding]) -> None:
    from hebbflow.service.rebuilding import rebuild

    kinds = {finding.kind for finding in findings}
    # Where the journal has lost a record, the graph is the only copy, and a rebuild would destroy it.
    if kinds & {"graph", "quarantine"} and not kinds & {"altered", "removed"}:
        rebuild(call, Rebuild())
    for partition in {finding.partition for finding in findings if finding.kind == "vectors"}:
        live = call.runtime.generations.reading(partition)
        live.reindex(0, live.graph.watermark().offset)


def journal_findings(live: Projector) -> tuple[list[Finding], int]:
    """The ledger is read first, so a record that is purged meanwhile is excused by its purge record."""
    partition = live.partition
    expected = {row.journal_key: row for page in live.graph.pages(LedgerRow, "key", "") for row in page}
    findings, count = [], 0

    def found(kind: str, offset: int, key: str, detail: str, row: LedgerRow | None) -> None:
        memory = live.graph.get(MemoryRow, row.owner + row.ref) if row and row.ref else None
        what = (
            f"the record of memory {memory.id!r}" if memory else f"a {row.kind} record" if row else "a record"
        )
        fields = {
            "kind": kind,
            "partition": partition,
            "offset": offset,
            "key": key,
            "detail": f"{what} {detail}",
        }
        findings.append(Finding.model_validate(fields))

    for entry in _entries(live):
        count += 1
        if isinstance(entry, Unreadable):
            row = expected.pop(entry.key, None)
            found(
                "altered" if row else "forged", entry.offset, entry.key, f"is unreadable: {entry.cause}", row
            )
        elif entry.record:
            row = expected.pop(entry.key, None)
            if row and (row.signature, row.offset) != (entry.signature, entry.offset):
                found("altered", entry.offset, entry.key, "is not the one that was folded there", row)
            for key in entry.record.body.keys if isinstance(entry.record.body, Purged) else ():
                expected.pop(key, None)
    for row in expected.values():
        found("removed", row.offset, row.journal_key, "is gone, and no purge record lists it", row)
    return findings, count


def _entries(live: Projector) -> Iterator[Entry | Unreadable]:
    """The journal, and then what was added while it was read: the purge records of what went meanwhile."""
    end = live.journal.log.end(live.partition)
    yield from live.journal.entries(live.partition, 0, end)
    yield from live.journal.entries(live.partition, end, live.journal.log.end(live.partition))


def _graph_findings(live: Projector) -> Iterator[Finding]:
    with closing(SqliteGraph(None)) as store:
        fresh = replace(live, graph=Graph(store, live.graph.space), vectors=Unindexed())
        fresh.catch_up(live.graph.watermark().offset)
        for owner in sorted({*_owners(live.graph), *_owners(fresh.graph)}):
            if not _agree(live, fresh, owner):
                yield Finding(
                    kind="graph", partition=live.partition, detail=f"owner {owner} differs from the journal"
                )
    for page in live.graph.pages(Marker, "key", ""):
        for marker in (marker for marker in page if marker.name == QUARANTINE):
            detail = f"owner {marker.owner} is quarantined: {marker.reason}"
            yield Finding(kind="quarantine", partition=live.partition, detail=detail)


def _agree(live: Projector, fresh: Projector, owner: str) -> bool:
    """Under live writes the two can differ by a batch, so a difference must outlast catching up."""
    for _ in range(5):
        before = fresh.graph.watermark().offset
        if _state(live.graph, owner) == _state(fresh.graph, owner):
            return True
        if (after := live.graph.watermark().offset) == before:
            break
        fresh.catch_up(after)
    return False


def _state(graph: Graph, owner: str) -> tuple[str, list[Row]]:
    """What is remembered, and what keeps a duplicate from counting or an erased turn from coming back."""
    guards = [
        row for table in (LedgerRow, Marker) for page in graph.pages(table, "key", owner) for row in page
    ]
    return digest(rows_of(graph, owner)), guards


def _owners(graph: Graph) -> Iterator[str]:
    for table in (MemoryRow, Trace, Moment, LedgerRow, Marker):
        scan = under(table, "key", "", 1)
        while rows := graph.scan(scan):
            yield rows[0].owner
            scan = Scan(table, "key", rows[0].key[:OWNER_WIDTH] + "~", scan.high, 1)


def _vector_findings(live: Projector) -> Iterator[Finding]:
    """Each set is read both before and after the other, so a write in flight is not mistaken for drift."""

    def listed() -> set[str]:
        return {
            point for page in live.graph.pages(MemoryRow, "key", "") for m in page for point in point_ids(m)
        }

    watermark, before = live.graph.watermark().offset, listed()
    indexed = {point for page in live.vectors.ids(live.partition, 2**53) for point, _ in page}
    if missing := (before - indexed) and (before - indexed) & listed():
        yield Finding(kind="vectors", partition=live.partition, detail=f"{len(missing)} points are missing")
    if orphans := sum(map(len, live.orphans(watermark))):
        yield Finding(
            kind="vectors", partition=live.partition, detail=f"{orphans} points belong to no memory"
        )
