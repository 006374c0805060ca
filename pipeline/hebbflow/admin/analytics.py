"""Value analytics."""

from hebbflow.runtime.calls import Call
from hebbflow_schemas.analytics import Analytics, AnalyticsReport


def analytics(call: Call, request: Analytics) -> AnalyticsReport:
    """Calls, latency, hit and use rates, tokens and estimated cost, over all replicas."""
    from hebbflow.telemetry.report import report

    runtime = call.runtime
    runtime.telemetry.flush()
    return report(runtime.telemetry.folder, request, runtime.settings.rates)
