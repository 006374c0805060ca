"""What memory is worth, and whether it is well."""

import logging
from collections.abc import Iterator
from typing import Annotated

import typer

from hebbflow.api.cli.admin import AllTenants
from hebbflow.api.cli.options import Data, Json, Tenant, opened, settings_for
from hebbflow.api.cli.output import show
from hebbflow.settings.location import is_url
from hebbflow_schemas.analytics import Analytics, AnalyticsReport, Figures
from hebbflow_schemas.parsing import parse

app = typer.Typer()

_HEADINGS = ("calls", "errors", "p50 ms", "p95 ms", "p99 ms", "hit", "use", "tokens", "model", "est. $")


@app.command()
def analytics(
    since: Annotated[str | None, typer.Option(help="Only calls from then on, in ISO 8601.")] = None,
    until: Annotated[str | None, typer.Option(help="Only calls before then.")] = None,
    all_tenants: AllTenants = False,
    data: Data = None,
    tenant: Tenant = None,
    as_json: Json = False,
) -> None:
    """Report calls, latency, hit and use rates, tokens and estimated cost, even beside a server."""
    settings = settings_for(data)
    if is_url(settings.data):
        with opened(data, tenant) as memory:
            found = memory.analytics(since, until, all_tenants=all_tenants)
    else:  # the memory is not opened, since another process may hold it
        from hebbflow.telemetry import telemetry_folder
        from hebbflow.telemetry.report import report

        fields = {"since": since, "until": until, "all_tenants": all_tenants}
        request = parse(Analytics, fields | ({"tenant": tenant} if tenant else {}), settings.limits)
        found = report(telemetry_folder(settings), request, settings.rates)
    show(
        found, as_json, _lines(found) if found.total.calls else [f"No calls are recorded in {settings.data}."]
    )


@app.command()
def doctor(data: Data = None, as_json: Json = False) -> None:
    """Check settings, stores, keys and the embedder, and change nothing. The exit code is 1 on a fault."""
    from hebbflow.api.doctor import diagnose

    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs each failure that the report explains
    found = diagnose(data)
    lines = (
        f"{'ok' if check.ok else 'FAULT':<6}{check.name:<14}{check.detail}"
        + (f"\n{'':<20}{check.mend}" if check.mend else "")
        for check in found.checks
    )
    show(found, as_json, lines)
    raise typer.Exit(0 if found.ok else 1)


def _lines(found: AnalyticsReport) -> Iterator[str]:
    total, cost = found.total, found.total.estimate
    yield f"{total.calls:,} calls from {found.first:%Y-%m-%d %H:%M} to {found.last:%Y-%m-%d %H:%M} UTC"
    tables = {
        "operation": found.by_operation | {"(all)": total},
        "interface": found.by_interface,
        "day": found.by_day,
    }
    for title, table in tables.items():
        rows = [(title, *_HEADINGS), *((name, *_cells(figures)) for name, figures in table.items())]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        yield ""
        for name, *cells in rows:
            yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
    yield ""
    yield f"About ${cost.dollars:.6f}, {cost.joules:,.1f} J and {cost.co2_grams:.4f} g of CO2."
    yield found.note


def _cells(figures: Figures) -> Iterator[str]:
    for value, form in (
        (figures.calls, ","),
        (figures.errors, ","),
        (figures.p50_ms, ".1f"),
        (figures.p95_ms, ".1f"),
        (figures.p99_ms, ".1f"),
        (figures.hit_rate, ".0%"),
        (figures.use_rate, ".0%"),
        (figures.tokens, ","),
        (figures.model_calls, ","),
        (figures.estimate.dollars, ".6f"),
    ):
        yield "-" if value is None else format(value, form)
