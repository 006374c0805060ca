"""The value report, read from every replica's files by a DuckDB that lives in memory for one query."""

import glob
from collections import defaultdict
from pathlib import Path
from typing import Any

import duckdb

from hebbflow_schemas.analytics import Analytics, AnalyticsReport, Estimate, Figures, RateCard
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.names import tenant_prefix
from hebbflow_schemas.times import DAY, END_OF_TIME, SECOND, day_of, micros, micros_or, moment_of

ATTEMPTS = 5
JOULES_IN_A_KWH = 3.6e6

_DUCKDB: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "memory_limit": "1GB",
    "threads": 1,  # a report must not take the cores that recall is using
}

# A torn line is read as a row of nulls, which the span then leaves out.
_QUERY = f"""
WITH usage AS (
    SELECT *, "at" // {DAY} AS day, operation = 'recall' AND outcome = 'ok' AS recalled
    FROM read_json(
        $files, format = 'newline_delimited', ignore_errors = true, hive_partitioning = false,
        columns = {{
            'at': 'BIGINT', tenant: 'VARCHAR', operation: 'VARCHAR', interface: 'VARCHAR', outcome: 'VARCHAR',
            micros: 'BIGINT', hits: 'BIGINT', tokens: 'BIGINT', turns: 'BIGINT', used: 'BIGINT',
            model_calls: 'BIGINT', tenant_hash: 'VARCHAR'
        }}
    )
    WHERE "at" >= $since AND "at" < $until
        AND ($all_tenants OR tenant = $tenant OR tenant_hash = $tenant_hash)
        AND operation IS NOT NULL AND interface IS NOT NULL AND micros IS NOT NULL
)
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
FROM usage
GROUP BY GROUPING SETS ((), (operation), (interface), (day))
ORDER BY operation, interface, day
"""

Row = dict[str, Any]


def report(folder: Path, request: Analytics, rates: RateCard) -> AnalyticsReport:
    rows = _rows(folder, request)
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
    """A writer may delete an old file between its being listed and read, and then the list is made again."""
    span = {
        "since": micros_or(request.since, 0),
        "until": micros_or(request.until, micros(END_OF_TIME)),
        "tenant": request.tenant,
        "tenant_hash": tenant_prefix(request.tenant),
        "all_tenants": request.all_tenants,
    }
    for _ in range(ATTEMPTS):
        if not (files := _files_in(folder)):
            return []
        try:
            with duckdb.connect(":memory:", config=_DUCKDB) as database:
                found = database.execute(_QUERY, span | {"files": files})
                names = [column[0] for column in found.description]
                return [dict(zip(names, row, strict=True)) for row in found.fetchall()]
        except duckdb.Error as error:
            cause = type(error).__name__
    raise Unavailable(f"the telemetry files cannot be read ({cause}); check their permissions and try again")


def _files_in(folder: Path) -> list[str]:
    """DuckDB takes every path for a pattern."""
    return [glob.escape(str(file.absolute())) for file in sorted(folder.glob("*.jsonl"))]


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
