"""A running hebbflow: the journal, the stores, and the way that a write gets from one to the others."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property, partial

from hebbflow import intake, metrics, upkeep
from hebbflow.generations import Generations
from hebbflow.graph import Fenced
from hebbflow.journal import Appended, Journal
from hebbflow.journal.catalog import Catalog
from hebbflow.logs import log
from hebbflow.models.provider import Provider
from hebbflow.projector import Projector
from hebbflow.recall.recent import RecentRecalls
from hebbflow.recall.tokens import token_counter
from hebbflow.settings import Settings
from hebbflow.telemetry import Telemetry
from hebbflow_agents.fold import FoldRules, Slice, Verdict, admission
from hebbflow_agents.retrieval.context import CountTokens
from hebbflow_schemas.errors import HebbflowError, Unavailable
from hebbflow_schemas.queries import Get, Query
from hebbflow_schemas.records import Record
from hebbflow_schemas.results import RebuildReport
from hebbflow_schemas.rows import LedgerRow

TICK_SECONDS = 0.25
MOST_DEFERRED = 10_000


class Runtime:
    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        catalog: Catalog,
        generations: Generations,
        telemetry: Telemetry,
        resources: ExitStack,
        *,
        embedded: bool,
    ) -> None:
        """An `embedded` runtime folds what it writes. A streaming one waits for the workers to."""
        self.settings, self.journal, self.catalog, self.generations = settings, journal, catalog, generations
        self.telemetry, self.embedded, self.resources = telemetry, embedded, resources
        self.provider = Provider(settings.model) if settings.model.url else None
        if self.provider:
            resources.callback(self.provider.close)
        self.recent = RecentRecalls()
        self.rebuilding, self.rebuild_progress = threading.Lock(), RebuildReport(generation=0)
        self.rebuilt_to: dict[int, int] = {}
        self.journal_answers = True
        self.closing = threading.Event()
        self._folding = threading.RLock()
        self._deferred: deque[Record] = deque(maxlen=MOST_DEFERRED)
        self._ticker = threading.Thread(target=self._tick, name="hebbflow-tick", daemon=True)
        self._ticker.start()

    @cached_property
    def count_tokens(self) -> CountTokens:
        return token_counter(self.settings.tokenizer)

    def stores(self, owner: str) -> Projector:
        return self.generations.reading(self.journal.partition_of(owner))

    def append(self, records: Sequence[Record]) -> list[Appended]:
        """Make records durable, behind the recalls that came before them."""
        records = intake.embedded(records, self.catalog.generations[0].embedder, self.generations.embedder)
        with metrics.STAGE_SECONDS.labels("append").time():
            if self.embedded:
                self._send_deferred()
            return self.journal.append(records)

    def submit(self, records: Sequence[Record], *, wait: bool = True) -> list[Verdict] | None:
        """Make records durable. Returns what became of each, or None if that is not known yet."""
        appended = self.append(records)
        if not wait:
            return None
        try:
            if all(self.reach(partition, end) for partition, end in ends_of(appended).items()):
                homes = [
                    each
                    for each in appended
                    if each.partition == self.journal.partition_of(each.record.owner)
                ]
                return self._verdicts(homes)
        except Unavailable as error:
            metrics.STORE_ERRORS.labels("project").inc()
            log.warning("durable but not yet recallable", cause=str(error))
        return None

    def apply(self, *records: Record) -> list[Verdict]:
        """As `submit`, for a caller that cannot go on until the records have been folded."""
        verdicts = self.submit(records)
        if verdicts is None:
            raise Unavailable("the change is durable, but the workers have not applied it yet")
        return verdicts

    def defer(self, record: Record) -> None:
        """Send a record soon, without waiting. It was never acknowledged, so an outage may drop it."""
        self._deferred.append(record)

    def settle(self, partition: int) -> bool:
        """Wait until the stores hold all that has been written or deferred so far."""
        self._send_deferred()
        return self.reach(partition, self.journal.log.end(partition))

    def reach(self, partition: int, offset: int) -> bool:
        if self.embedded:
            self.fold(partition)
            return True
        deadline, pause = time.monotonic() + self.settings.wait_seconds, 0.004
        while self.generations.reading(partition).graph.watermark().offset < offset:
            if time.monotonic() > deadline or self.closing.wait(pause):
                return False
            pause = min(pause * 1.4, 0.1)
        return True

    def fold(self, partition: int) -> None:
        """Fold a partition to its end and purge what is due, in this thread."""
        with self._folding:
            end: int | None = self.journal.log.end(partition)
            while end is not None:
                projector = self.generations.writing(partition)
                try:
                    projector.catch_up(end, partial(upkeep.infer_use, self, projector))
                except Fenced:
                    self.catalog.refresh()
                    continue
                end = upkeep.purge(self, projector)

    def judge(self, records: Sequence[Record]) -> list[Verdict]:
        """What would become of each record."""
        return [
            admission.judge(state, record, rules)
            for record, state, rules in self._loaded(records, admission.needs)
        ]

    def exclusively(self) -> AbstractContextManager[object]:
        """Keep this process's other threads from folding, where this process is the one that folds."""
        return self._folding if self.embedded else nullcontext()

    def scrub(self) -> bool:
        """Remove erased bytes from the stores' files. False where that is up to the stores."""
        if self.embedded:
            upkeep.drop_retired(self)
        with self.exclusively():
            self.generations.flush()
            scrubbed = [self.journal.log.scrub(), *(graph.scrub() for graph in self.generations.graphs)]
        return all(scrubbed)

    def close(self) -> None:
        self.closing.set()
        self._ticker.join()
        with self.resources, surviving("close"), self._folding:
            self._send_deferred()

    def _verdicts(self, appended: Sequence[Appended]) -> list[Verdict]:
        """What has become of each record. Most are in the ledger, and only the others need judging."""
        loaded = self._loaded(
            [each.record for each in appended], lambda r: [Get(LedgerRow, r.owner + r.event_id)]
        )
        rows = [state.get(LedgerRow, record.owner + record.event_id) for record, state, _ in loaded]
        counted = [row and row.journal_key == each.key for row, each in zip(rows, appended, strict=True)]
        others = iter(self.judge([each.record for each, ok in zip(appended, counted, strict=True) if not ok]))
        return [admission.APPLIED if ok else next(others) for ok in counted]

    def _loaded(
        self, records: Sequence[Record], needs: Callable[[Record], Sequence[Query]]
    ) -> list[tuple[Record, Slice, FoldRules]]:
        """Each record with a slice of its partition that holds what it needs."""
        homes = [self.journal.partition_of(record.owner) for record in records]
        loaded = {}
        for partition in set(homes):
            state, stores = Slice(), self.generations.reading(partition)
            mine = (record for record, home in zip(records, homes, strict=True) if home == partition)
            queries = state.missing(query for record in mine for query in needs(record))
            state.load(queries, stores.graph.read(queries))
            loaded[partition] = state, stores.rules
        return [(record, *loaded[home]) for record, home in zip(records, homes, strict=True)]

    def _send_deferred(self) -> None:
        with self._folding:
            if records := [self._deferred.popleft() for _ in range(len(self._deferred))]:
                self.journal.append(records)

    def _tick(self) -> None:
        folded = -1
        while not self.closing.wait(TICK_SECONDS):
            answered = False
            with surviving("tick"):
                self._send_deferred()
                if not self.embedded:
                    self.catalog.refresh()
                elif (end := self.journal.log.end(0)) != folded:
                    self.fold(0)
                    folded = -1 if upkeep.embed_missing(self, self.generations.writing(0)) else end
                answered = True
            self.journal_answers = answered


def ends_of(appended: Sequence[Appended]) -> dict[int, int]:
    return {each.partition: each.offset + 1 for each in appended}


@contextmanager
def surviving(stage: str) -> Iterator[None]:
    """Background work outlives any one failure, and is tried again in its next round."""
    try:
        yield
    except HebbflowError as error:
        metrics.STORE_ERRORS.labels(stage).inc()
        log.warning("will try again", stage=stage, cause=str(error))
    except Exception as error:  # its message could quote a turn, so only its kind is logged
        log.error("will try again", stage=stage, cause=type(error).__name__)
