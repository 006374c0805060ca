"""The value report: what memory was asked, how well it answered, and roughly what that cost."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hebbflow_schemas.fields import Time
from hebbflow_schemas.requests import Request
from hebbflow_schemas.results import Result


class RateCard(BaseModel):
    """Turns time spent in calls into money, energy and CO2. The defaults are round figures, not a bill."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    dollars_per_hour: float = Field(0.05, ge=0, description="Of compute, for an hour spent in calls.")
    dollars_per_model_call: float = Field(0, ge=0, description="What one language model call costs.")
    watts: float = Field(50, ge=0, description="Drawn while a call runs.")
    dollars_per_kwh: float = Field(0.15, ge=0, description="Set it to 0 if the hourly rate includes power.")
    co2_grams_per_kwh: float = Field(150, ge=0, description="Of the grid that the servers are on.")


class Analytics(Request):
    since: Time | None = Field(None, description="Only calls from then on.")
    until: Time | None = Field(None, description="Only calls before then.")
    all_tenants: bool = Field(False, description="Needs an operator's key.")

    @model_validator(mode="after")
    def _span_runs_forwards(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError('"since" is after "until"')
        return self


class Estimate(Result):
    dollars: float
    joules: float
    co2_grams: float


class Figures(Result):
    calls: int
    errors: int
    seconds: float = Field(description="Spent in those calls, waiting included.")
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    recalls: int
    hit_rate: float | None = Field(description="The share of recalls that found something.")
    shown: int = Field(description="Hits returned by recalls.")
    used: int = Field(description="Memories that feedback named as used.")
    use_rate: float | None = Field(description="Used over shown. Null without both recalls and feedback.")
    turns: int
    tokens: int = Field(description="In the contexts and prompts that were made.")
    model_calls: int
    estimate: Estimate


class AnalyticsReport(Result):
    first: datetime | None = Field(description="The earliest call counted. Older ones may be rotated away.")
    last: datetime | None
    total: Figures
    by_operation: dict[str, Figures]
    by_interface: dict[str, Figures]
    by_day: dict[str, Figures] = Field(description="By ISO date, in UTC.")
    rates: RateCard
    note: str = "Cost, energy and CO2 are estimates from the rate card, not measurements."
