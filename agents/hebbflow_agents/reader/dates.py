"""The days that a text names, in the language that the reader took it for.

dateparser does this for every language but English. It gives one day for each phrase and goes by no tense, so
English keeps the rules of `text.dates`, which also know "the first week of May" and are far faster.
"""

import re
from calendar import monthrange
from datetime import date, datetime, time
from typing import Any

from hebbflow_agents.text import dates as english
from hebbflow_schemas.readings import Span
from hebbflow_schemas.times import DAY, EPOCH, SECOND, day_of

LONGEST_READ = 300
SHORTEST_BYTES = 4
"""Shorter matches are mostly other words, as the German "so" is short for Sunday."""

_AHEAD_OF = re.compile(r"\b(a|the|one|two|three|\d\d?) (day|week)s? (?:before|ahead)\b", re.I)
_COUNTS = {"a": 1, "the": 1, "one": 1, "two": 2, "three": 3}


def periods(text: str, language: str, today: date, *, ahead: bool = False) -> list[Span]:
    """With `ahead`, a weekday or a date with no year is the next one, and otherwise the nearest."""
    if language == "en":
        return english.periods(text, today)
    from dateparser.date import DateDataParser
    from dateparser.search import search_dates

    prefer = "future" if ahead else "current_period"
    settings: Any = {"RELATIVE_BASE": datetime.combine(today, time(12)), "PREFER_DATES_FROM": prefer}
    parser, found = DateDataParser([language], settings=settings), []
    try:
        for phrase, moment, *_ in search_dates(text[:LONGEST_READ], [language], settings) or ():
            if len(phrase.encode()) >= SHORTEST_BYTES and any(map(str.isalpha, phrase)):
                found.append(_around(moment.date(), parser.get_date_data(phrase).period))
    except (ArithmeticError, LookupError, ValueError):  # dateparser stumbles over some figures
        return []
    return list(dict.fromkeys(found))[: english.MOST_PERIODS]


def due_at(promise: str, named: list[Span], at: int, utc_offset: int) -> int | None:
    """The start of the first day to come that a promise names, on the speaker's calendar."""
    today = day_of(at, utc_offset).toordinal()
    days = [max(first, today) for first, last in named if last >= today]
    if not days:
        return None
    lead = 0
    if early := _AHEAD_OF.search(promise):
        lead = (_COUNTS.get(early[1].lower()) or int(early[1])) * (7 if early[2].lower() == "week" else 1)
    return max(at, (min(days) - lead - EPOCH.toordinal()) * DAY - utc_offset * SECOND)


def _around(day: date, unit: str | None) -> Span:
    first, last = day, day
    if unit == "year":
        first, last = date(day.year, 1, 1), date(day.year, 12, 31)
    elif unit == "month":
        first, last = day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])
    slack = 3 * (unit == "week")
    return first.toordinal() - slack, last.toordinal() + slack
