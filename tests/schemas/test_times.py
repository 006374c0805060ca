"""No figure is silently taken for a moment in 1970."""

from datetime import datetime

import pytest
from pydantic import TypeAdapter, ValidationError

from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.fields import Time
from hebbflow_schemas.spelled_times import read_time

read = TypeAdapter(Time).validate_python


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("20250301", "2025-03-01T00:00Z"),
        (20250301, "2025-03-01T00:00Z"),
        ("202503010930", "2025-03-01T09:30Z"),
        ("20250301093005", "2025-03-01T09:30:05Z"),
        ("20250301T093005Z", "2025-03-01T09:30:05Z"),
        ("20250301T0930+0100", "2025-03-01T08:30Z"),
        ("2025W096", "2025-03-01T00:00Z"),
        (1740787200.5, "2025-03-01T00:00:00.5Z"),
        ("1740787200000", "2025-03-01T00:00Z"),
        ("1970-01-02", "1970-01-02T00:00Z"),
    ],
)
def test_compact_dates_and_epoch_times_are_read_as_meant(given, meant):
    assert read(given) == read_time(given) == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    "figure", [0, 2025, "2025", "+2025", "202503", 45717.5, 20250301.0, "20251301", 25e9]
)
def test_any_other_small_figure_is_refused(figure):
    with pytest.raises(ValidationError):
        read(figure)


def test_a_declared_unit_does_not_turn_a_figure_into_1970():
    assert read_time("20250301", unit="seconds").year == 2025
    with pytest.raises(InvalidInput, match="epoch_unit"):
        read_time(1740787200, unit="milliseconds")
