"""Panels, and the PromQL that they share."""

from grafana_foundation_sdk.builders import common, prometheus, stat, timeseries
from grafana_foundation_sdk.builders.dashboard import ThresholdsConfig
from grafana_foundation_sdk.models.dashboard import DataSourceRef, Threshold, ThresholdsMode

PROMETHEUS = DataSourceRef(type_val="prometheus", uid="prometheus")
WINDOW = "$__rate_interval"


def rate(series: str, by: str = "") -> str:
    """A second, over all processes."""
    return f"sum{f' by ({by}) ' if by else ''}(rate(hebbflow_{series}[{WINDOW}]))"


def share(part: str, whole: str) -> str:
    return f"{rate(part)} / {rate(whole)}"


def quantile(level: float, histogram: str, by: str = "", where: str = "") -> str:
    buckets = rate(f"{histogram}_bucket{where}", f"le, {by}" if by else "le")
    return f"histogram_quantile({level}, {buckets})"


def percentiles(histogram: str, where: str = "") -> dict[str, str]:
    return {f"p{level}": quantile(level / 100, histogram, where=where) for level in (50, 95, 99)}


def figure(title: str, description: str, unit: str, query: str, red_from: float | None = None) -> stat.Panel:
    """The value now. An instant query, so that a series which has ended does not show its last value."""
    steps = [Threshold(value=None, color="text" if red_from is None else "green")]
    steps += [] if red_from is None else [Threshold(value=red_from, color="red")]
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .unit(unit)
        .datasource(PROMETHEUS)
        .thresholds(ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
        .span(6)
        .height(4)
    )


def chart(title: str, description: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    """`queries` maps each legend to its expression."""
    panel = (
        timeseries.Panel()
        .title(title)
        .description(description)
        .unit(unit)
        .min(0)
        .datasource(PROMETHEUS)
        .legend(common.VizLegendOptions().show_legend(True))
        .span(12)
        .height(8)
    )
    for name, (legend, query) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(name).expr(query).legend_format(legend).range())
    return panel
