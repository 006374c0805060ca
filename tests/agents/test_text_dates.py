from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebbflow_agents.text.dates import MOST_PERIODS, asks_when, periods

SUNDAY = date(2025, 3, 9)
WORDS = "last next in ago few 999 0 31 29 years weeks May february winter Friday weekend yesterday 2024"


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("I sold the kayak yesterday.", "2025-03-08", "2025-03-08"),
        ("What did I do on 8 March 2025?", "2025-03-08", "2025-03-08"),
        ("March 8th", "2025-03-08", "2025-03-08"),
        ("on October 13, 2023", "2023-10-13", "2023-10-13"),
        ("2025-03-08T10:00", "2025-03-08", "2025-03-08"),
        ("25/12/2024", "2024-12-25", "2024-12-25"),
        ("last May", "2024-05-01", "2024-05-31"),
        ("What did I buy in May?", "2024-05-01", "2024-05-31"),
        ("We will marry in December", "2025-12-01", "2025-12-31"),
        ("in June last year", "2024-06-01", "2024-06-30"),
        ("two weeks ago", "2025-02-20", "2025-02-26"),
        ("a few days ago", "2025-03-04", "2025-03-07"),
        ("in 3 days", "2025-03-12", "2025-03-12"),
        ("next Friday", "2025-03-14", "2025-03-14"),
        ("last weekend", "2025-03-01", "2025-03-02"),
        ("last month", "2025-02-01", "2025-02-28"),
        ("in the past month", "2025-02-07", "2025-03-09"),
        ("in 2022", "2022-01-01", "2022-12-31"),
        ("last summer", "2024-06-01", "2024-08-31"),
        ("the first week of June 2023", "2023-06-01", "2023-06-07"),
        ("the last week of June 2023", "2023-06-23", "2023-06-30"),
    ],
)
def test_a_phrase_names_its_days(text: str, first: str, last: str) -> None:
    expected = (date.fromisoformat(first).toordinal(), date.fromisoformat(last).toordinal())
    assert periods(text, SUNDAY) == [expected]


@pytest.mark.parametrize(
    "text", ["I may fall", "this may help", "April called", "31 February 2025", "03/04/2025", "2000 euros"]
)
def test_what_only_looks_like_a_date_names_nothing(text: str) -> None:
    assert periods(text, SUNDAY) == []


def test_only_the_first_periods_are_kept() -> None:
    assert len(periods(" ".join(f"in {year}" for year in range(1990, 2020)), SUNDAY)) == MOST_PERIODS


@given(st.lists(st.sampled_from(WORDS.split())).map(" ".join), st.dates() | st.just(date.max))
def test_any_text_on_any_day_gives_real_periods(text: str, today: date) -> None:
    for first, last in periods(text, today):
        assert date.fromordinal(first) <= date.fromordinal(last)


def test_when_as_a_conjunction_asks_for_no_time() -> None:
    assert asks_when("When did I move?")
    assert asks_when("How long ago was that?")
    assert not asks_when("When I moved, who helped?")
