from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.spelled_times import read_time
from tests.files.reading import reads, turns


def table(time: str) -> str:
    return f'user,text,time\nana,hi,"{time}"\n'


@pytest.mark.parametrize(
    "spelled",
    [
        "2025-03-14 09:30",
        "2025/3/14 9:30 AM",
        "14/03/2025 09:30",
        "14.03.25 09:30",
        "3/14/25, 9:30\u202fam",
        "14-Mar-25 09:30",
        "March 14th, 2025 at 9:30",
        "2025-03-14 09:30:00 UTC",
        "Fri, 14 Mar 2025 09:30:00 GMT",
        "Fri Mar 14 2025 10:30:00 GMT+0100 (Central European Standard Time)",
        "1741944600",
        "1741944600.0",
        "1741944600000",
        "1741944600000000000",
        "20250314093000",
    ],
)
def test_every_spelling_gives_the_same_moment(spelled):
    assert datetime.fromisoformat(turns(table(spelled))[0]["timestamp"]) == datetime(
        2025, 3, 14, 9, 30, tzinfo=UTC
    )


def test_a_date_that_reads_both_ways_asks_which():
    assert reads(table("03/04/2025"))[0].error == (
        '"timestamp" is "03/04/2025", which could be March or April. Pass --day-first or --month-first.'
    )
    assert turns(table("03/04/2025"), day_first=True)[0]["timestamp"].startswith("2025-04-03")
    assert turns(table("03/04/2025"), day_first=False)[0]["timestamp"].startswith("2025-03-04")


def test_day_first_leaves_dates_that_start_with_the_year():
    assert turns(table("2025/03/04"), day_first=True)[0]["timestamp"].startswith("2025-03-04")


@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        ("03/14/2025", "day first"),
        ("March 2025", "lacks"),
        ("09:30", "lacks"),
        ("2025-13-01", "not a time"),
        ("03 04 2025", "not a time"),
        ("2025-03-14 09:30 CST", "abbreviation"),
        ("45741.7", "spreadsheet"),
        ("1.74194E+12", "lost digits"),
        ("1899-12-30", "outside"),
    ],
)
def test_a_time_is_never_guessed(spelled, cause):
    assert cause in reads(table(spelled), day_first=True)[0].error


@pytest.mark.parametrize("spelled", ["2025-07-14 09:30", "2025-07-14 09:30 CDT"])
def test_the_timezone_is_for_times_without_an_offset(spelled):
    assert turns(table(spelled), timezone="America/Chicago")[0]["timestamp"] == "2025-07-14T09:30:00-05:00"
    assert turns(table("2025-07-14T09:30+02:00"), timezone="America/Chicago")[0]["timestamp"].endswith(
        "+02:00"
    )


def test_columns_for_date_and_time_are_joined():
    assert (
        turns("user,text,Date,Time\nana,hi,14/03/2025,9:30\n")[0]["timestamp"] == "2025-03-14T09:30:00+00:00"
    )


@given(st.text("0123456789 :/.-+,TZEMarchpUTC") | st.floats() | st.integers())
def test_any_value_gives_a_time_or_a_reason(value):
    try:
        assert read_time(value).utcoffset() is not None
    except InvalidInput as error:
        assert str(error)


@pytest.mark.parametrize("column", ["timestamp_ms", "Created On", "dateSent", "posted_at"])
def test_a_time_under_another_usual_name_is_read(column):
    assert turns(f"user,text,{column}\nana,hi,1741944600000\n")[0]["timestamp"].startswith("2025-03-14")


@pytest.mark.parametrize(
    ("row", "path"),
    [
        ('"Datum": "14.03.2025"', "Datum"),
        ('"loggedAt": 1741944600', "loggedAt"),
        ('"meta": {"when": "March 14, 2025"}', "meta.when"),
    ],
)
def test_a_time_under_an_unknown_name_is_asked_about(row, path):
    line = f'{{"user": "ana", "text": "hi", {row}}}'
    with pytest.raises(InvalidInput, match=f'--field "timestamp={path}"'):
        reads(line)
    assert turns(line, fields={"timestamp": path})[0]["timestamp"].startswith("2025-03-14")
    assert "timestamp" not in turns(line, fields={"timestamp": ""})[0]


def test_a_number_that_only_looks_like_a_time_is_left_alone():
    assert "timestamp" not in turns("user,text,phone,app,year\nana,hi,1741944600,1.2.10,2025\n")[0]
