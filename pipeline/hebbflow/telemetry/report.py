"""The value report, read from every replica's files by a DuckDB that lives in memory for one query."""

import glob
from collections import defaultdict
from pathlib import Path
from typing import Any

import duckdb

from hebbflow_schemas.analytics import Analytics, AnalyticsReport, Estimate, Figures, RateCard
from hebbflow_schemas.errors import TooLarge, Unavailable
from hebbflow_schemas.names import tenant_prefix
from hebbflow_schemas.times import DAY, END_OF_TIME, SECOND, day_of, micros, micros_or, moment_of

JOULES_IN_A_KWH = 3.6e6

_DUCKDB: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "memory_limit": "1GB",
    "threads": 1,  # a report must not take the cores that recall is using
}

_COLUMNS = dict.fromkeys(("operation", "interface", "outcome"), "VARCHAR") | dict.fromkeys(
    ('"at"', "micros", "hits", "tokens", "turns", "used", "model_calls"), "BIGINT"
)
_CREATE = f"CREATE TABLE usage ({', '.join(f'{name} {kind}' for name, kind in _COLUMNS.items())})"

# A torn line is read as a row of nulls, which the span then leaves out.
_LOAD = f"""
INSERT INTO usage SELECT {", ".join(_COLUMNS)}
FROM read_json(
    $file, format = 'newline_delimited', ignore_errors = true, hive_partitioning = false,
    columns = {{
        tenant: 'VARCHAR', tenant_hash: 'VARCHAR',
        {", ".join(f"{name}: '{kind}'" for name, kind in _COLUMNS.items())}
    }}
)
WHERE "at" >= $since AND "at" < $until AND ($all_tenants OR tenant = $tenant OR tenant_hash = $tenant_hash)
    AND operation IS NOT NULL AND interface IS NOT NULL AND micros IS NOT NULL
"""

_QUERY = f"""
SELECT
    operation, interface, day, min("at") AS first, max("at") AS last,
    count(*) AS calls,
    count(*) FILTER (outcome <> 'ok') AS errors,
    sum(micros) AS micros,
    quantile_disc(micros, [0.5, 0.95, 0.99]) AS latency,
    count(*) FILTER (recalled) AS recalls,
    count(*) FILTER (recalled AND hits > 0) AS answered,
    count(*) FILTER (operation = 'feedback' AND outcome = 'ok') AS reports,
    sum(hits) AS shown, sum(used) AS used, sum(turns) AS turns, sum(tokens) AS tokens,
    sum(model_calls) AS model_calls
FROM (SELECT *, "at" // {DAY} AS day, operation = 'recall' AND outcome = 'ok' AS recalled FROM usage)
GROUP BY GROUPING SETS ((), (operation), (interface), (day))
ORDER BY operation, interface, day
"""

Row = dict[str, Any]


def report(folder: Path, request: Analytics, rates: RateCard) -> AnalyticsReport:
    try:
        rows = _rows(folder, request)
    except duckdb.OutOfMemoryException:
        raise TooLarge('there are too many calls for one report; narrow "since" and "until"') from None
    total = next((row for row in rows if {row["operation"], row["interface"], row["day"]} == {None}), {})

    def by(column: str) -> dict[Any, Figures]:
        return {row[column]: _figures(row, rates) for row in rows if row[column] is not None}

    return AnalyticsReport(
        first=moment_of(total["first"]) if total.get("calls") else None,
        last=moment_of(total["last"]) if total.get("calls") else None,
        total=_figures(total, rates),
        by_operation=by("operation"),
        by_interface=by("interface"),
        by_day={day_of(day * DAY).isoformat(): figures for day, figures in by("day").items()},
        rates=rates,
    )


def estimate(seconds: float, model_calls: int, rates: RateCard) -> Estimate:
    joules = seconds * rates.watts
    kwh = joules / JOULES_IN_A_KWH
    compute, power = seconds / 3600 * rates.dollars_per_hour, kwh * rates.dollars_per_kwh
    return Estimate(
        dollars=compute + power + model_calls * rates.dollars_per_model_call,
        joules=joules,
        co2_grams=kwh * rates.co2_grams_per_kwh,
    )


def _rows(folder: Path, request: Analytics) -> list[Row]:
    """File by file, since a writer may delete one between its being listed and read."""
    span = {
        "since": micros_or(request.since, 0),
        "until": micros_or(request.until, micros(END_OF_TIME)),
        "tenant": request.tenant,
        "tenant_hash": tenant_prefix(request.tenant),
        "all_tenants": request.all_tenants,
    }
    with duckdb.connect(":memory:", config=_DUCKDB) as database:
        database.execute(_CREATE)
        for file in _files_in(folder):
            try:  # DuckDB takes every path for a pattern
                database.execute(_LOAD, span | {"file": glob.escape(str(file))})
            except duckdb.IOException:
                if file.exists():
                    raise Unavailable(f"the telemetry file {file.name} cannot be read") from None
        found = database.execute(_QUERY)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]


def _files_in(folder: Path) -> list[Path]:
    """The oldest first, since they are the next to go."""
    return sorted(folder.absolute().glob("*.jsonl"))


def _figures(found: Row, rates: RateCard) -> Figures:
    row: Row = defaultdict(int, {name: value for name, value in found.items() if value is not None})
    p50, p95, p99 = [value / 1000 for value in row["latency"]] if row["calls"] else [None] * 3
    seconds = row["micros"] / SECOND
    counts = ("calls", "errors", "recalls", "shown", "used", "turns", "tokens", "model_calls")
    return Figures(
        **{name: row[name] for name in counts},
        seconds=seconds,
        p50_ms=p50,
        p95_ms=p95,
        p99_ms=p99,
        hit_rate=row["answered"] / row["recalls"] if row["recalls"] else None,
        use_rate=row["used"] / row["shown"] if row["shown"] and row["reports"] else None,
        estimate=estimate(seconds, row["model_calls"], rates),
    )
