"""The projector: journal records in, graph and vectors out, exactly once."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from hebbflow import clock
from hebbflow.journal import Journal, Stored, Unreadable
from hebbflow.precedence import give_way
from hebbflow.projection.families import Families
from hebbflow.stores.graph import Fenced, Graph
from hebbflow.stores.vectors import VectorStore
from hebbflow.telemetry import metrics
from hebbflow.telemetry.logs import log, stack_of
from hebbflow_agents.fold import (
    FoldRules,
    NotLoaded,
    Slice,
    Verdict,
    fold,
    mend_facts,
    quarantine,
    touched_by,
)
from hebbflow_agents.fold.admission import ref_named_by
from hebbflow_agents.fold.notices import announce
from hebbflow_agents.fold.points import KEY_DIGITS, point_ids, ref_in
from hebbflow_agents.fold.versions import versions_after
from hebbflow_agents.indexing import analysed, points_of
from hebbflow_schemas.errors import HebbflowError, Misconfigured, NeedsUpgrade
from hebbflow_schemas.names import OWNER_WIDTH, REF_WIDTH
from hebbflow_schemas.queries import Query, Write
from hebbflow_schemas.records import Entry, Erased, Said
from hebbflow_schemas.rows import MemoryRow, Row, Versions
from hebbflow_schemas.times import SECOND

T = TypeVar("T")
Read = Callable[[Sequence[Query]], Sequence[Sequence[Row]]]

ERASURE_CHUNK = 5000
"""Writes in one transaction of a large erasure."""


class AheadOfJournal(Misconfigured):
    """The stores have folded offsets that the journal lacks. A new record there would never be folded."""


@dataclass
class Projector:
    """Keeps one partition of one generation in step with the journal."""

    journal: Journal
    partition: int
    rules: FoldRules
    graph: Graph
    vectors: VectorStore
    dimensions: int
    batch: int
    refusal: Misconfigured | None = None
    """Set if the generation was made under other rules, and may only be read."""
    told: Callable[[], int] = lambda: sys.maxsize
    """The offset up to which the platform has had its notices. Folding what came before makes none."""
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def advance(
        self, end: int, after: Callable[[Slice], None] | None = None, families: Families | None = None
    ) -> int:
        """Fold one batch from the graph's own watermark towards `end`, and return the new watermark."""
        if self.refusal:
            raise self.refusal.with_traceback(None)
        with self._lock:
            watermark = self.graph.watermark()
            if watermark.sealed:
                raise Fenced(self.graph.space)
            start, families = watermark.offset, families or Families()
            families.check(self.graph, start)
            if start > end and start > self.journal.log.end(self.partition):
                raise AheadOfJournal(
                    f"journal partition {self.partition} ends before offset {start}, which the graph has "
                    "reached. Restore the whole journal, or accept the loss by wiping the graph and vectors."
                )
            self._fill_vectors(start)
            if start >= end:
                return start
            if silent := start < (told := self.told()):
                end = min(end, told)
            stored = self.journal.log.read(self.partition, start, end, self.batch)
            for entries, upto in self._runs(stored, stored[-1].offset + 1 if stored else end):
                if _is_erasure(entries):  # someone may have done part of it, without moving the watermark
                    families.clear()
                with metrics.STAGE_SECONDS.labels("project").time():
                    state = self._project(entries, start, upto, silent, partial(families.read, self.graph))
                families.note(self.graph, state, upto)
                if after:
                    after(state)
                start = upto
            return start

    def catch_up(self, end: int, after: Callable[[Slice], None] | None = None) -> None:
        families = Families()
        while self.advance(end, after, families) < end:
            pass

    def orphans(self, before: int) -> Iterator[list[str]]:
        """Points that the graph does not list. Later ones may belong to a batch that is still in flight."""
        for page in self.vectors.ids(self.partition, before):
            keys = {scope[:OWNER_WIDTH] + ref_in(point) for point, scope in page}
            listed = {
                point for memory in self.graph.get_many(MemoryRow, list(keys)) for point in point_ids(memory)
            }
            yield [point for point, _ in page if point not in listed]

    def reindex(self, start: int, end: int) -> None:
        """Make the vectors agree with the graph for the records in `[start, end)`, with no embedder."""
        with self._lock:
            self.vectors.watermark(self.partition)  # a store may refuse a writer that has not looked lately
            for orphans in list(self.orphans(end)):
                self.vectors.apply(self.partition, [], orphans, start)
            for stored in self.journal.batches(self.partition, start, end, self.batch):
                named = [
                    (entry, record, record.owner + ref)
                    for entry in map(self.journal.opened, stored)
                    if isinstance(entry, Entry) and (record := entry.record) and (ref := ref_named_by(record))
                ]
                memories = {
                    row.key: row for row in self.graph.get_many(MemoryRow, [key for *_, key in named])
                }
                points = [
                    point
                    for entry, record, key in named
                    if (memory := memories.get(key))
                    and entry.key in (memory.points, *dict(memory.cues).values())
                    for point in points_of(memory, entry, record, self.rules.embedder)
                ]
                self.vectors.apply(self.partition, points, [], stored[-1].offset + 1)
            self.vectors.apply(self.partition, [], [], end)

    def _fill_vectors(self, watermark: int) -> None:
        if (indexed := self.vectors.watermark(self.partition)) < watermark:
            log.info("vectors are behind the graph", partition=self.partition, records=watermark - indexed)
            self.reindex(indexed, watermark)
        elif indexed > watermark:
            self._take_back_vectors(watermark, indexed)

    def _take_back_vectors(self, start: int, end: int) -> None:
        """Remove points ahead of the graph whose records have gone, as no fold will come to them now."""
        batches = self.journal.batches(self.partition, start, min(end, self.journal.log.end(self.partition)))
        keys = [stored.key for batch in batches for stored in batch]
        if len(keys) < end - start:
            upto_start, upto_end = (
                {point for page in self.vectors.ids(self.partition, before) for point, _ in page}
                for before in (start, end)
            )
            kept = {key[:KEY_DIGITS] for key in keys}
            strays = [point for point in upto_end - upto_start if point[REF_WIDTH:][:KEY_DIGITS] not in kept]
            self.vectors.apply(self.partition, [], strays, start)

    def _runs(self, stored: Sequence[Stored], end: int) -> Iterator[tuple[list[Entry], int]]:
        """The readable entries, and the offset that each run ends at. An erasure is a run of its own.

        A record from a newer release halts the partition, once all that came before it has been folded.
        """
        run: list[Entry] = []
        for each in stored:
            try:
                entry = self.journal.opened(each)
            except NeedsUpgrade:
                yield run, each.offset
                raise
            if isinstance(entry, Unreadable):
                metrics.RECORDS.labels("unreadable", "refused").inc()
                log.error("unreadable journal record", partition=self.partition, offset=entry.offset)
            elif _is_erasure([entry]):
                if run:
                    yield run, entry.offset
                yield [entry], entry.offset + 1
                run = []
            else:
                run.append(entry)
        yield run, end

    def _project(self, entries: Sequence[Entry], start: int, end: int, silent: bool, read: Read) -> Slice:
        state = Slice()
        queries = state.missing(query for entry in entries for query in touched_by(entry, self.rules))
        state.load(queries, read(queries))
        verdicts = [self._fold(state, read, entry) for entry in entries]
        _loading(state, read, mend_facts)
        if not silent:
            applied = [
                (entry.offset, record)
                for entry, verdict in zip(entries, verdicts, strict=True)
                # A person's erasure has a copy in every partition, and is announced once.
                if (record := entry.record) and verdict.outcome == "applied"
                if self.journal.partition_of(record.owner) == self.partition
            ]
            _loading(state, read, lambda state: announce(state, applied, end - 1))
        writes = self._index(state, end)
        try:
            erasing = _is_erasure(entries)
            if erasing:  # a crash between chunks must not leave a survivor pointing at what has gone
                writes.sort(key=lambda write: write.delete or not isinstance(write.row, MemoryRow))
            while erasing and len(writes) > ERASURE_CHUNK:
                self.vectors.flush()  # folded again after a crash, it no longer finds what a chunk removed
                chunk, writes = writes[:ERASURE_CHUNK], writes[ERASURE_CHUNK:]
                chunk += versions_after(chunk, f"{end}-{len(writes)}", lambda _: None)
                self.graph.commit(chunk, expected=start, offset=start)
            writes += versions_after(
                writes,
                str(end),
                lambda owner: None if erasing else state.before(Versions(owner=owner, steps=[])),
            )
            self.graph.commit(writes, expected=start, offset=end)
        except Fenced:
            # This worker may have put back points that its successor has since erased. Winding the vectors'
            # watermark back makes the successor sweep.
            with suppress(Exception):
                self.vectors.apply(self.partition, [], [], start)
            raise
        _count(state, entries, verdicts)
        return state

    def _index(self, state: Slice, end: int) -> list[Write]:
        """Give new memories their keyword terms, and write their points. Returns the graph's writes."""
        kept = {
            w.row.key: analysed(w.row) for w in state.writes if isinstance(w.row, MemoryRow) and not w.delete
        }
        for memory in kept.values():
            state.put(memory)
        removed = set(state.removed_points)
        added = [
            point
            for memory, entry in state.to_index
            if entry.record and (now := kept.get(memory.key)) and now.version == memory.version
            for point in points_of(now, entry, entry.record, self.rules.embedder)
            if point.id not in removed
        ]
        self.vectors.apply(self.partition, added, list(removed), end)
        return state.writes

    def _fold(self, state: Slice, read: Read, entry: Entry) -> Verdict:
        give_way()
        try:
            return _loading(state, read, lambda state: fold(state, entry, self.rules))
        except HebbflowError:
            raise
        except Exception as error:
            if entry.record is None:
                raise
            state.take_back()
            cause = f"{type(error).__name__} at offset {entry.offset}"
            log.error(
                "owner quarantined",
                owner=entry.record.owner,
                cause=cause,
                trace=entry.record.trace,
                frames=stack_of(error),
            )
            verdict = quarantine(state, entry, entry.record, cause)
            state.keep()
            return verdict


def _is_erasure(run: Sequence[Entry]) -> bool:
    return any(entry.record and isinstance(entry.record.body, Erased) for entry in run)


def _loading(state: Slice, read: Read, rule: Callable[[Slice], T]) -> T:
    """Apply a rule, loading what it turns out to lack and starting it again."""
    while True:
        try:
            result = rule(state)
        except NotLoaded as lack:
            state.take_back()
            state.load(lack.queries, read(lack.queries))
        else:
            state.keep()
            return result


def _count(state: Slice, entries: Sequence[Entry], verdicts: Sequence[Verdict]) -> None:
    now = clock.now()
    for entry, verdict in zip(entries, verdicts, strict=True):
        if record := entry.record:
            metrics.RECORDS.labels(type(record.body).__name__.lower(), verdict.outcome).inc()
            if isinstance(record.body, Said):
                metrics.FRESHNESS.observe((now - record.received_at) / SECOND)
            if record.trace:
                log.debug("record folded", outcome=verdict.outcome, offset=entry.offset, trace=record.trace)
    for change in ("strengthened", "pruned"):
        metrics.EDGES.labels(change).inc(state.counts[f"edges_{change}"])
