"""Rebuild: fold the journal into a new generation beside the live one, and switch partition by partition."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from hebbflow import clock
from hebbflow.admin.audit import journal_findings
from hebbflow.admin.jobs import Outcome, shared
from hebbflow.ingest import catching_up
from hebbflow.journal.catalog import Abandoned, Begun, Promoted
from hebbflow.models.embedders import embedder_id
from hebbflow.projection.families import Families
from hebbflow.projection.generations import is_outdated
from hebbflow.projection.projector import Projector
from hebbflow.runtime import Runtime
from hebbflow.runtime.calls import Call
from hebbflow.sleep import Cycle
from hebbflow.stores.graph import Fenced
from hebbflow_agents.fold.admission import ERASURES
from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas import requests
from hebbflow_schemas.errors import HebbflowError, Misconfigured, Unavailable
from hebbflow_schemas.parsing import parse
from hebbflow_schemas.records import Entry, Exclusion
from hebbflow_schemas.results import Finding, RebuildReport
from hebbflow_schemas.rows import Mind
from hebbflow_schemas.times import micros_or

GRACE_SECONDS = 2.0
"""Time for every process to read the catalog, and to finish a read that it began before."""


def rebuild(call: Call, request: requests.Rebuild) -> RebuildReport:
    """Rebuild every store from the journal, or migrate them. Run again after a kill, it resumes."""
    runtime = call.runtime
    runtime.catalog.refresh()
    left_out = _count(runtime, bad) if (bad := _bad_input(request)) else 0
    if request.dry_run:
        return RebuildReport(generation=runtime.catalog.generations[0].number, left_out=left_out)
    if not runtime.rebuilding.acquire(blocking=False):
        raise Misconfigured("a rebuild is already running")
    try:
        live = ready_for_change(runtime)
        building = _begin(runtime, request)
        shared(runtime, build, building)
        _pause(runtime)
        _switch(runtime, live, building)
        report = _progress(runtime, building).model_copy(update={"left_out": left_out, "done": True})
        _pause(runtime)
        runtime.drop_retired()
        if building.rederive:
            _sleep_afresh(runtime)
        if runtime.embedded:
            runtime.fold(0)  # which purges what was left out
            runtime.scrub()
        return report.model_copy(update={"total": report.records})
    finally:
        runtime.rebuilding.release()


def progress(call: Call, request: requests.Request) -> RebuildReport:
    """How far a rebuild or a repartition has come, whichever process runs it."""
    *live, newest = call.runtime.catalog.generations
    return _progress(call.runtime, newest).model_copy(update={"done": not live})


def ready_for_change(runtime: Runtime) -> Begun:
    """The live generation, unless something stands in the way of replacing it."""
    live = runtime.catalog.generations[0]
    if is_outdated(live):
        raise Misconfigured("this deployment is from an earlier release; run `hebbflow migrate` first")
    if runtime.catalog.moving_to:
        raise Misconfigured("a repartition is under way; `hebbflow repartition` waits for it")
    refuse_to_lose(finding for findings, _ in shared(runtime, audit, live) for finding in findings)
    return live


def audit(runtime: Runtime, live: Projector) -> Outcome:
    findings, records = journal_findings(live)
    return [finding for finding in findings if finding.kind != "forged"][:1], records


def build(runtime: Runtime, new: Projector) -> Outcome:
    _build(runtime, new)
    built = new.graph.watermark().offset
    new.reindex(built, built)  # sweeps what a killed attempt left in the index
    return [], built


def _switch(runtime: Runtime, live: Begun, building: Begun) -> None:
    for partition in live.layout:
        old, new = (runtime.generations.of(generation, partition) for generation in (live, building))
        _build(runtime, new)
        old.graph.store.seal(old.graph.space)
        _build(runtime, new)
    runtime.generations.flush()
    runtime.catalog.announce(Promoted(number=building.number))


def _progress(runtime: Runtime, generation: Begun) -> RebuildReport:
    return RebuildReport(
        generation=generation.number,
        records=sum(
            runtime.generations.of(generation, p).graph.watermark().offset for p in generation.layout
        ),
        total=sum(map(runtime.journal.log.end, runtime.journal.partitions)),
    )


def _bad_input(request: requests.Rebuild) -> Exclusion | None:
    if request.without_source is None:
        return None
    since, until = micros_or(request.since, 0), micros_or(request.until, clock.now())
    return Exclusion(source=request.without_source, since=since, until=until)


def _count(runtime: Runtime, bad: Exclusion) -> int:
    journal = runtime.journal
    return sum(
        bad.covers(entry.record) and not isinstance(entry.record.body, ERASURES)
        for partition in journal.partitions
        for entry in journal.entries(partition, 0, journal.log.end(partition))
        if isinstance(entry, Entry) and entry.record
    )


def _begin(runtime: Runtime, request: requests.Rebuild) -> Begun:
    """The generation to build: the unfinished one, unless the request asks for something else."""
    catalog, settings = runtime.catalog, runtime.settings
    live, *unfinished = catalog.generations
    embedder = embedder_id(request.embedder, settings) if request.embedder else live.embedder
    exclusions = [bad] if (bad := _bad_input(request)) else []
    exclusions += [Exclusion(source="sleep", since=0, until=clock.now())] if request.rederive else []
    wanted = replace(
        live,
        number=catalog.last_number + 1,
        hebbian=parse(HebbianRules, live.hebbian | request.hebbian, settings.limits).model_dump(),
        embedder=embedder,
        dimensions=runtime.models.embedder(embedder).dimensions if request.embedder else live.dimensions,
        exclusions=[*live.exclusions, *exclusions],
        rederive=request.rederive,
    )
    if unfinished:
        plain = not (request.embedder or request.hebbian or exclusions)
        if plain or _purpose(unfinished[0], request) == _purpose(wanted, request):
            return unfinished[0]
        if any(runtime.generations.of(live, p).graph.watermark().sealed for p in live.layout):
            raise Misconfigured(
                "an earlier rebuild has begun to switch over; run `hebbflow rebuild` to finish it"
            )
        catalog.announce(Abandoned(number=unfinished[0].number))
        runtime.drop_retired()
    catalog.announce(wanted)
    return catalog.generations[-1]


def _purpose(generation: Begun, request: requests.Rebuild) -> object:
    """A span with no end lasts until now, which is later each time that the same command is run."""
    spans = [(bad.source, bad.since, request.until and bad.until) for bad in generation.exclusions]
    return generation.embedder, generation.hebbian, spans


def _build(runtime: Runtime, projector: Projector) -> None:
    """Catch up with the journal. A worker may fold the same partition; the watermark keeps that safe."""
    end: int | None = runtime.journal.log.end(projector.partition)
    families = Families()
    while end is not None:
        if runtime.closing.is_set():
            raise Unavailable("the rebuild was stopped; run it again to resume")
        if projector.graph.watermark().sealed:
            raise Misconfigured("another rebuild has taken the place of this one")
        with suppress(Fenced):
            reached = projector.advance(end, families=families)
            end = end if reached < end else catching_up.embed_missing(runtime, projector)


def refuse_to_lose(damage: Iterable[Finding]) -> None:
    """A forgery is skipped. But of an altered or removed record, the live stores hold the only copy."""
    for lost in damage:
        raise HebbflowError(
            f"at offset {lost.offset} of journal partition {lost.partition}, {lost.detail}. A rebuild would "
            "lose it. Restore the journal, forget that memory, or accept the loss by wiping the graph."
        )


def _pause(runtime: Runtime) -> None:
    if not runtime.embedded:
        runtime.closing.wait(GRACE_SECONDS)


def _sleep_afresh(runtime: Runtime) -> None:
    for partition in runtime.journal.partitions:
        graph = runtime.generations.reading(partition).graph
        for key in [mind.key for page in graph.pages(Mind, "key", "") for mind in page]:
            while (mind := graph.get(Mind, key)) and (cycle := Cycle(runtime, mind, clock.now())).run():
                if not cycle.unfinished:
                    break
