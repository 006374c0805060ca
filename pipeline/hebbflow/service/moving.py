"""Export and import. An export is the journal's records that still count, as JSON, without their keys."""

import re

import msgspec

from hebbflow.service.calls import Call
from hebbflow_schemas import requests, results
from hebbflow_schemas.errors import Forbidden, InvalidInput
from hebbflow_schemas.names import OWNER_WIDTH, owner_of, tenant_prefix
from hebbflow_schemas.records import Entry, Record
from hebbflow_schemas.rows import LedgerRow

PAGE_BYTES = 2 * 2**20
_OWNER = re.compile(f"[0-9a-f]{{{OWNER_WIDTH}}}")


def export(call: Call, request: requests.Export) -> results.ExportPage:
    """One page of the records of a user, of a tenant, or of all tenants."""
    runtime, journal = call.runtime, call.runtime.journal
    prefix = "" if request.all_tenants else tenant_prefix(request.tenant)
    partitions = list(range(journal.log.partitions))
    if request.user_id is not None:
        prefix = owner_of(request.tenant, request.user_id)
        partitions = [journal.partition_of(prefix)]
    partition, start = map(int, request.cursor.split(":")) if request.cursor else (partitions[0], 0)
    if partition not in partitions:
        raise InvalidInput('"cursor" is not from this export')
    if start == 0:
        runtime.settle(partition)
    graph = runtime.generations.reading(partition).graph
    end = graph.watermark().offset
    if start == 0 and request.user_id is not None:
        start = min(
            (row.offset for page in graph.pages(LedgerRow, "key", prefix) for row in page), default=end
        )

    lines: list[str] = []
    for batch in journal.batches(partition, start, end):
        opened = (entry for entry in map(journal.opened, batch) if isinstance(entry, Entry))
        mine = [
            (entry.key, record)
            for entry in opened
            if (record := entry.record) and record.owner.startswith(prefix)
            if journal.partition_of(record.owner)
            == partition  # not the copies of an erasure in other partitions
        ]
        ledger = [r.owner + name for key, r in mine for name in (r.event_id, "held" + key)]
        counted = {row.journal_key for row in graph.get_many(LedgerRow, ledger)}
        lines += [msgspec.json.encode(record).decode() for key, record in mine if key in counted]
        if sum(map(len, lines)) > PAGE_BYTES:
            return results.ExportPage(records=lines, cursor=f"{partition}:{batch[-1].offset + 1}")
    return results.ExportPage(
        records=lines, cursor=f"{partition + 1}:0" if partition != partitions[-1] else None
    )


def import_records(call: Call, request: requests.Import) -> results.ImportReport:
    """Sign an export's records and append them. Importing them again changes nothing."""
    arrival = call.arrival(reimport=request.reimport)
    records = []
    for line in request.records:
        try:
            record = msgspec.json.decode(line, type=Record)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"not a record of an export: {error}") from None
        if (
            not _OWNER.fullmatch(record.owner)
            or not record.event_id.isalnum()
            or not record.event_id.isascii()
        ):
            raise InvalidInput("not a record of an export: its owner or event id is malformed")
        if not request.all_tenants and not _within(record, tenant_prefix(request.tenant)):
            raise Forbidden(
                "the export holds another tenant's records; import it with that tenant, or all tenants"
            )
        records.append(
            msgspec.structs.replace(record, reimported_at=arrival.received_at) if request.reimport else record
        )
    verdicts = call.runtime.submit(records)
    outcomes = (
        [verdict.outcome for verdict in verdicts] if verdicts is not None else ["applied"] * len(records)
    )
    return results.ImportReport(
        recallable=verdicts is not None,
        accepted=outcomes.count("applied"),
        duplicates=outcomes.count("duplicate"),
        refused=outcomes.count("refused") + outcomes.count("held"),
    )


def _within(record: Record, tenant: str) -> bool:
    return all(
        name.startswith(tenant) for name in (record.owner, getattr(record.body, "author", None) or tenant)
    )
