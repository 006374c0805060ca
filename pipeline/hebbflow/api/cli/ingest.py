"""Reading chat logs into a memory."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hebbflow.api.cli.options import Agent, Conversation, Data, Json, Reimport, Tenant, opened, settings_for
from hebbflow.api.cli.output import complain, progress, show
from hebbflow.api.client.batching import batches
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.results import AddReport

if TYPE_CHECKING:
    from hebbflow.ingest.files import Read, ReadOptions

app = typer.Typer()

MOST_LISTED = 100
Write = Callable[[list[dict[str, Any]], str], AddReport]


@app.command()
def ingest(
    files: Annotated[
        list[Path], typer.Argument(help="JSONL, JSON, CSV or a chat export. - is standard input.")
    ],
    user: Annotated[
        str | None, typer.Option(help="The owner of rows that name none, as in an export.")
    ] = None,
    agent: Agent = None,
    conversation: Conversation = None,
    field: Annotated[list[str] | None, typer.Option(help="Where a field is, as text=COLUMN.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="For 03/04/2025.")
    ] = None,
    timezone: Annotated[str, typer.Option(help="Of times that have no offset.")] = "UTC",
    format: Annotated[str | None, typer.Option(help="Default: guessed from the content.")] = None,
    kafka: Annotated[bool, typer.Option("--kafka", help="Write to the backfill topic instead.")] = False,
    reimport: Reimport = False,
    data: Data = None,
    tenant: Tenant = None,
    as_json: Json = False,
) -> None:
    """Remember the turns in files. Running it again adds no duplicates."""
    from hebbflow.ingest.files import ReadOptions

    if any("=" not in pair for pair in field or ()):
        raise InvalidInput("--field takes FIELD=COLUMN, as in --field text=body")
    if kafka and reimport:
        raise InvalidInput(
            "--reimport needs a folder or a server: the backfill topic cannot override an erasure"
        )
    fields = dict(pair.split("=", 1) for pair in field or ())
    options = ReadOptions(
        user=user,
        agent=agent,
        conversation=conversation,
        fields=fields,
        day_first=day_first,
        timezone=timezone,
        format=format,
    )
    counts = Counter(dict.fromkeys(("accepted", "duplicates", "skipped", "rejected"), 0))
    faults: list[str] = []

    def reject(message: str) -> None:
        counts["rejected"] += 1
        if len(faults) < MOST_LISTED:
            faults.append(message)
            complain(message)

    with ExitStack() as stack:
        write = _to_kafka(stack, data, tenant) if kafka else _to_memory(stack, data, tenant, reimport)
        update = stack.enter_context(progress("Remembering"))
        update(total=sum(file.stat().st_size for file in files if file.is_file()) or None)
        for file in files:
            before = counts.total() - counts["skipped"]
            try:
                rows = _rows(file, options, lambda size: update(advance=size), reject)
                for batch in batches(rows, 500, 2**21, lambda row: len(str((row.turn or {}).get("text")))):
                    report = write([row.turn or {} for row in batch], _source(file))
                    counts.update(
                        accepted=report.accepted, duplicates=report.duplicates, skipped=report.skipped
                    )
                    for rejection in report.rejected:
                        reject(f"{batch[rejection.index].place}: {rejection.reason}")
            except InvalidInput as error:
                reject(str(error))
            if counts.total() - counts["skipped"] == before:  # as a failed export leaves it
                complain(f"{file}: holds no turn with any text")
    show(
        {**counts, "errors": faults},
        as_json,
        [", ".join(f"{count} {name}" for name, count in counts.items())],
    )
    raise typer.Exit(1 if counts["rejected"] else 0)


def _source(file: Path) -> str:
    """A file's name can hold what an id cannot."""
    return "ingest/" + "".join(filter(str.isprintable, file.name))[:190]


def _rows(
    file: Path, options: "ReadOptions", on_bytes: Callable[[int], None], reject: Callable[[str], None]
) -> Iterator["Read"]:
    from hebbflow.ingest.files import read_turns

    try:
        for row in read_turns(sys.stdin.buffer if str(file) == "-" else file, options, on_bytes):
            if row.error:
                reject(f"{row.place}: {row.error}")
            else:
                yield row
    except OSError as error:
        raise InvalidInput(f"cannot read {file}: {error.strerror}") from None


def _to_memory(stack: ExitStack, data: str | None, tenant: str | None, reimport: bool) -> Write:
    memory = stack.enter_context(opened(data, tenant))
    return lambda turns, source: memory.add_turns(turns, source=source, reimport=reimport)


def _to_kafka(stack: ExitStack, data: str | None, tenant: str | None) -> Write:
    from hebbflow.ingest.backfill import send_backfill
    from hebbflow.journal.broker.kafka import KafkaBroker

    settings = settings_for(data)
    if not settings.kafka.servers:
        raise InvalidInput("--kafka needs HEBBFLOW_KAFKA__SERVERS")
    broker = stack.enter_context(closing(KafkaBroker(settings)))

    def write(turns: Sequence[dict[str, Any]], source: str) -> AddReport:
        return send_backfill(broker, [{"tenant": tenant} | turn for turn in turns], settings.limits)

    return write


@app.command("map")
def try_mapping(
    topic: Annotated[str, typer.Argument(help="A topic that `mappings` names.")],
    sample: Annotated[typer.FileBinaryRead, typer.Argument(help="Its records' values, one a line.")],
    key_separator: Annotated[
        str | None, typer.Option(help="Lines are KEY, this, VALUE, as from kcat -K.")
    ] = None,
) -> None:
    """Show what a platform's own records would become. Nothing is stored."""
    from hebbflow_agents.ingest.mapping import map_event
    from hebbflow_schemas.events import EVENTS
    from hebbflow_schemas.parsing import load_json, parse

    settings, failed = settings_for(None), False
    mappings = [mapping for mapping in settings.mappings if mapping.topic == topic]
    if not mappings:
        raise InvalidInput(f"no entry of `mappings` in the settings names the topic {topic!r}")
    for number, line in enumerate(sample, 1):
        key, _, value = line.partition(key_separator.encode()) if key_separator else (None, None, line)
        try:
            parsed = load_json(value) if value.strip() else None
            mapped = [
                event for mapping in mappings if line.strip() and (event := map_event(mapping, key, parsed))
            ]
            events = [
                {kind: parse(EVENTS[kind], fields, settings.limits).model_dump(exclude_defaults=True)}
                for kind, fields in mapped
            ]
            show({"line": number, "events": events}, True, ())
        except InvalidInput as error:
            failed = True
            complain(f"{sample.name} line {number}: {error}")
    raise typer.Exit(int(failed))
