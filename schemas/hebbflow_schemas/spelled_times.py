"""Times as other systems and people write them. An error's message continues "<the value>, which ..."."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Any, Literal

from dateutil import parser

from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.times import END_OF_TIME, EPOCH

EpochUnit = Literal["auto", "seconds", "milliseconds", "microseconds", "nanoseconds"]

LONGEST = 80
_PER_SECOND = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_NUMBER = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?(?:[eE]\+?[0-9]{1,2})?")
_DIGITS_OF_A_DATE = re.compile(r"(?:19|20)[0-9]{2}[01][0-9][0-3][0-9](?:[0-9]{4}|[0-9]{6})?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"(?<!\d)\d{4} ?[./-] ?(\d\d?) ?[./-] ?\d")
_NAME_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil would reverse the sign, as POSIX does
_ZONE_REMARK = re.compile(r"(?<=[+-]\d{4}) \(.*\)$|(?<=[+-]\d\d:\d\d)\[.*\]$")
_WORD = re.compile("[A-Za-z]+")


class DayOrMonth(InvalidInput):
    """Only the writer knows whether the day or the month comes first."""


class _Calendar(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's own pivot moves with today's date, and a file must read the same in any year."""
        return year if year >= 100 or century_specified else year + (1900 if year >= 70 else 2000)


_CALENDAR = _Calendar()


def read_time(
    value: Any, *, unit: EpochUnit = "auto", day_first: bool | None = None, zone: tzinfo = UTC
) -> datetime:
    """`zone` is for times that have no offset."""
    try:
        if isinstance(value, str) and len(value) <= LONGEST:
            moment = _from_text(value.strip(), unit, day_first, zone)
        elif isinstance(value, int | float) and not isinstance(value, bool):
            moment = _from_number(value, unit)
        else:
            raise ValueError
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone)
        if not EPOCH <= moment < END_OF_TIME:
            raise OverflowError
    except InvalidInput:
        raise
    except OverflowError:
        raise InvalidInput("is outside the years 1970 to 2199") from None
    except (ValueError, ArithmeticError):
        raise InvalidInput("is not a time such as 2025-03-04T09:30:00Z") from None
    return moment


def _from_number(number: float | Decimal, unit: EpochUnit) -> datetime:
    """From 1973 to 2199 the units do not overlap, so a number's size gives its unit."""
    if unit != "auto" and number >= _PER_SECOND[unit] * 10**8:
        per_second = _PER_SECOND[unit]
    elif _DIGITS_OF_A_DATE.fullmatch(digits := str(number)):
        return datetime.strptime(digits.ljust(14, "0"), "%Y%m%d%H%M%S")
    elif unit != "auto":
        raise InvalidInput(f"is too small for epoch {unit}; correct epoch_unit")
    elif number < 10**8:
        raise InvalidInput("is too small for epoch seconds; if a spreadsheet wrote it, format it as a date")
    else:
        per_second = next((size for size in _PER_SECOND.values() if number < size * 10**11), 1)
    exact = Decimal(str(number)) if isinstance(number, float) else number
    return EPOCH + timedelta(microseconds=int(exact * 10**6 // per_second))


def _from_text(text: str, unit: EpochUnit, day_first: bool | None, zone: tzinfo) -> datetime:
    if _NUMBER.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        if "e" in text.lower() and len(number.as_tuple().digits) < 10:
            raise InvalidInput("has lost digits to a spreadsheet; save the column as text")
        return _from_number(number, unit)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _NAME_BEFORE_OFFSET.sub("", _ZONE_REMARK.sub("", " ".join(text.split())))
    text = _DAY_AND_MONTH.sub(lambda date: _year_first(date, day_first), text, count=1)
    return _from_words(text, zone)


def _year_first(date: re.Match[str], day_first: bool | None) -> str:
    first, second, year = int(date[1]), int(date[3]), _CALENDAR.convertyear(int(date[4]))
    if day_first is None and first != second and 1 <= first <= 12 and 1 <= second <= 12:
        raise DayOrMonth(f"could be {calendar.month_name[first]} or {calendar.month_name[second]}")
    day, month = (first, second) if (first > 12 if day_first is None else day_first) else (second, first)
    if month > 12 and day_first is not None:
        raise InvalidInput(f"is not a date with the {'day' if day_first else 'month'} first")
    return f"{year}-{month:02}-{day:02}"


def _from_words(text: str, zone: tzinfo) -> datetime:
    """dateutil fills gaps and swaps parts without a word, so both are checked for."""
    names = []

    def offset_of(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            names.append(name)
        return offset

    moment, other = (
        parser.parse(text, _CALENDAR, default=default, tzinfos=offset_of)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if moment.date() != other.date():
        raise InvalidInput("lacks a year, a month or a day")
    if year_first := _YEAR_FIRST.search(text):
        if int(year_first[1]) != moment.month:
            raise ValueError
    elif not any(map(_CALENDAR.month, _WORD.findall(text))) and f"{moment:%Y%m%d}" not in text:
        raise ValueError
    if not names:
        return moment
    for local in (moment.replace(tzinfo=zone), moment.replace(tzinfo=zone, fold=1)):
        if local.tzname() == names[0]:
            return local
    raise InvalidInput("names its time zone by an abbreviation; give the zone or an offset such as +01:00")
