"""The days that an English text names, resolved against the day on which it was said."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date
from itertools import islice
from typing import NamedTuple

Period = tuple[int, int]
"""The first and the last day, both included, as date ordinals."""

MOST_PERIODS = 8
_MOST_MENTIONS = 64
_TENSE_REACH = 80

_MONTH_NAMES = "january february march april may june july august september october november december"
_WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
_COUNT_NAMES = "one two three four five six seven eight nine ten eleven twelve"
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_ONLY_MONTHS = frozenset(_MONTH_NAMES.split()) - {"march", "april", "may", "june", "august"}
_WEEKDAYS = {name[:3]: number for number, name in enumerate(_WEEKDAY_NAMES.split())}
_COUNTS = {name: n for n, name in enumerate(_COUNT_NAMES.split(), 1)} | {"a": 1, "an": 1, "couple": 2}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # northern hemisphere
_UNIT_DAYS = {"day": 1, "night": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_STEPS = {"last": -1, "past": -1, "previous": -1, "this past": -1, "this": 0}
_STEPS |= {"next": 1, "coming": 1, "this coming": 1}
_NEAR_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0}
_NEAR_DAYS |= {"this morning": 0, "this afternoon": 0, "this evening": 0}
_NEAR_DAYS |= {"tomorrow": 1, "day after tomorrow": 2}
_PARTS_OF_MONTH = {
    "first week": (1, 7), "second week": (8, 14), "third week": (15, 21), "fourth week": (22, 28),
    "last week": (23, 31), "first weekend": (1, 8), "last weekend": (23, 31), "first half": (1, 15),
    "second half": (16, 31), "early": (1, 10), "beginning": (1, 10), "start": (1, 10), "mid": (11, 20),
    "middle": (11, 20), "late": (21, 31), "end": (21, 31),
}  # fmt: skip

_FULL_MONTH = _MONTH_NAMES.replace(" ", "|")
_MONTH = rf"(?P<month>{_FULL_MONTH}|sept|{'|'.join(_MONTHS)})\b\.?"
_WEEKDAY = rf"(?P<weekday>{_WEEKDAY_NAMES.replace(' ', '|')}|tues?|thurs?|fri)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_THEN_YEAR = rf"(?:(?:, ?| of | ){_YEAR}|,? (?:of )?(?P<year_step>last|this|next) year)?"
_DAY = r"(?P<day>[0-3]?\d)(?P<nth>st|nd|rd|th)?"
_STEP = rf"(?P<step>{'|'.join(_STEPS)})"
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|few|several|{'|'.join(_COUNTS)})(?: of)?"
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"

_WORDS = re.compile(r"[a-z]+|\d+")
_YEAR_LIKE = re.compile(r"(?:19|20)\d\d")
_PAST = re.compile(r"\b(?:did|was|were|had|went|got|since|back|ago|[a-z]{2,12}[a-df-z]ed)\b")
_FUTURE = re.compile(r"\b(?:will|ll|going to|gonna|plan|plans|planning|upcoming|until|due|scheduled)\b")
_ASKS_WHEN = re.compile(
    r"(?:^|[.,?!] )(?:(?:and|so|but|since) )?when\b(?! (?:i|you|we|he|she|they|it|my|the)\b)"
    r"|\bwhen (?:did|was|were|is|are|will|does|do)\b|\b(?:remember|know|remind me|tell me) when\b"
    r"|\b(?:what|which) (?:date|day|time|week|month|year)\b|\bhow long\b"
    r"|\bhow many (?:days|weeks|months|years)\b"
)


class _Mention(NamedTuple):
    """A phrase that names a time. `parts` are the named groups of its pattern that took part."""

    parts: dict[str, str]
    today: date
    before: str

    @property
    def step(self) -> int | None:
        return _STEPS.get(self.parts.get("step", ""))

    @property
    def year(self) -> int | None:
        if "year_step" in self.parts:
            return self.today.year + _STEPS[self.parts["year_step"]]
        return int(self.parts["year"]) if "year" in self.parts else None

    @property
    def month(self) -> int:
        month = self.parts["month"]
        return int(month) if month.isdigit() else _MONTHS[month[:3]]

    def choose(self, occurrences: list[Period]) -> Period:
        """Pick the May or the Friday that is meant: by "last" or "next", else tense, else the nearest."""
        now = self.today.toordinal()
        if self.step == -1:
            return max(period for period in occurrences if period[1] < now)
        if self.step == 1:
            return min(period for period in occurrences if period[0] > now)
        if _FUTURE.search(self.before):
            return min(period for period in occurrences if period[1] >= now)
        if _PAST.search(self.before):
            return max(period for period in occurrences if period[0] <= now)
        return min(occurrences, key=lambda period: max(period[0] - now, now - period[1]))

    def yearly(self, in_year: Callable[[int], Period]) -> Period:
        if self.year is not None:
            return in_year(self.year)
        return self.choose([in_year(self.today.year + offset) for offset in (-2, -1, 0, 1)])


def _months(year: int, month: int, count: int = 1) -> Period:
    """Span `count` months. A month outside 1 to 12 carries into the year."""
    first, after = (divmod(year * 12 + month - 1 + offset, 12) for offset in (0, count))
    return date(first[0], first[1] + 1, 1).toordinal(), date(after[0], after[1] + 1, 1).toordinal() - 1


def _day(mention: _Mention) -> Period:
    def in_year(year: int) -> Period:
        day = int(mention.parts["day"])
        if mention.year is None and (mention.month, day) == (2, 29):
            day = monthrange(year, 2)[1]
        ordinal = date(year, mention.month, day).toordinal()
        return ordinal, ordinal

    return mention.yearly(in_year)


def _day_in_figures(mention: _Mention) -> Period:
    """Read 25/03/2025 and 03/25/2025, but refuse 03/04/2025: a wrong day is worse than none."""
    month, day = sorted((int(mention.parts["one"]), int(mention.parts["other"])))
    if month != day and day <= 12:
        raise ValueError("either number could be the month")
    ordinal = date(int(mention.parts["year"]), month, day).toordinal()
    return ordinal, ordinal


def _month(mention: _Mention) -> Period:
    bare = mention.parts.keys() == {"month"} and mention.parts["month"] not in _ONLY_MONTHS
    if bare or mention.parts == {"step": "this", "month": "may"}:
        raise ValueError("as likely a verb or a name")
    first, last = mention.yearly(lambda year: _months(year, mention.month))
    start, end = _PARTS_OF_MONTH.get(mention.parts.get("part", ""), (1, 31))
    return first + start - 1, min(first + end - 1, last)


def _season(mention: _Mention) -> Period:
    if mention.parts.keys() == {"season"}:
        raise ValueError("no particular year")
    return mention.yearly(lambda year: _months(year, _SEASON_STARTS[mention.parts["season"]], 3))


def _year(mention: _Mention) -> Period:
    return _months(int(mention.parts["year"]), 1, 12)


def _near_day(mention: _Mention) -> Period:
    day = mention.today.toordinal() + _NEAR_DAYS[mention.parts["near"]]
    return day, day


def _weekday(mention: _Mention) -> Period:
    day = mention.today.toordinal() - mention.today.weekday() + _WEEKDAYS[mention.parts["weekday"][:3]]
    return mention.choose([(day + offset, day + offset) for offset in (-7, 0, 7)])


def _calendar_unit(mention: _Mention) -> Period:
    today, unit, step = mention.today, mention.parts["unit"], mention.step or 0
    monday = today.toordinal() - today.weekday()
    if "the" in mention.parts and step == -1 and unit != "weekend":
        return today.toordinal() - _UNIT_DAYS[unit], today.toordinal()
    if unit == "weekend":
        return mention.choose([(monday + offset + 5, monday + offset + 6) for offset in (-7, 0, 7)])
    if unit == "week":
        return monday + 7 * step, monday + 7 * step + 6
    return _months(today.year, today.month + step) if unit == "month" else _months(today.year + step, 1, 12)


def _counted(mention: _Mention, direction: int) -> Period:
    """People round, so "two weeks ago" is the week around that day, and "a few" is two to five."""
    count, unit = mention.parts["count"], _UNIT_DAYS[mention.parts["unit"]]
    exact = int(count) if count.isdigit() else _COUNTS.get(count)
    counts = (2, 5) if exact is None else (exact, exact)
    first, last = sorted(mention.today.toordinal() + direction * unit * n for n in counts)
    return first - unit // 2, last + unit // 2


def _stretch(mention: _Mention) -> Period:
    direction, now = mention.step or -1, mention.today.toordinal()
    first, last = _counted(mention, direction)
    return min(first, now), max(last, now)


def _other_day(mention: _Mention) -> Period:
    return mention.today.toordinal() - 7, mention.today.toordinal() - 1


class _Rule(NamedTuple):
    """A pattern is tried only on a text that holds one of its `cues`, which keeps most turns cheap."""

    cues: frozenset[str]
    pattern: re.Pattern[str]
    resolve: Callable[[_Mention], Period]


def _rule(cues: str, pattern: str, resolve: Callable[[_Mention], Period]) -> _Rule:
    whole_words = rf"\b(?:{pattern})(?:(?!\w)|(?=t\d))"  # a time may follow, as in 2025-03-08T10:00
    return _Rule(frozenset(cues.split()), re.compile(whole_words, re.ASCII), resolve)


_A_YEAR = "<year>"
_MONTH_CUES = f"{_MONTH_NAMES} sept {' '.join(_MONTHS)}"
_PART = rf"(?P<part>{'|'.join(_PARTS_OF_MONTH)})(?: of | in | |-)"

# Of two rules that match the same words, the earlier wins.
_RULES = (
    _rule(_A_YEAR, rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _day),
    _rule(_A_YEAR, rf"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.]{_YEAR}", _day_in_figures),
    _rule(_MONTH_CUES, rf"{_DAY} (?:of )?{_MONTH}(?! (?:be|have|not)\b){_THEN_YEAR}", _day),
    _rule(_MONTH_CUES, rf"{_MONTH} (?:the )?{_DAY}{_THEN_YEAR}", _day),
    _rule(
        _MONTH_CUES,
        rf"(?:{_PART}|{_STEP} |(?P<lead>in|since|during|until|of) )?{_MONTH}{_THEN_YEAR}",
        _month,
    ),
    _rule(
        " ".join(_SEASON_STARTS),
        rf"(?:{_STEP} |(?P<lead>in|during|over) (?:the )?)?"
        rf"(?P<season>{'|'.join(_SEASON_STARTS)}){_THEN_YEAR}",
        _season,
    ),
    _rule(_A_YEAR, rf"(?:in|since|during|of|from|until|year|early|late|around|before|after) {_YEAR}", _year),
    _rule(
        "yesterday night today tonight morning afternoon evening tomorrow",
        rf"(?P<near>{'|'.join(_NEAR_DAYS)})",
        _near_day,
    ),
    _rule("ago back", rf"{_COUNT} {_UNIT} (?:ago|back)", lambda mention: _counted(mention, -1)),
    _rule("days weeks months years", rf"{_STEP} {_COUNT} {_UNIT}", _stretch),
    _rule(
        "days week weeks month months year years",
        rf"(?<!times )(?<!time )(?<!once )(?<!twice )in {_COUNT} {_UNIT}",
        lambda mention: _counted(mention, 1),
    ),
    _rule(f"{_WEEKDAY_NAMES} tue tues thur thurs fri", rf"(?<!every )(?:{_STEP} )?{_WEEKDAY}", _weekday),
    _rule(
        "week weekend month year",
        rf"(?P<the>the )?{_STEP} (?P<unit>weekend|week|month|year)",
        _calendar_unit,
    ),
    _rule("other", "the other (?:day|night)", _other_day),
)
_CUES = frozenset[str]().union(*(rule.cues for rule in _RULES))


def periods(text: str, today: date) -> list[Period]:
    """Return the first few distinct periods that `text` names, in the order in which it names them.

    A phrase that is ambiguous or names no real day ("31 February") gives nothing.
    """
    lower = text.lower()
    cues = set(_CUES.intersection(_WORDS.findall(lower)))
    if _YEAR_LIKE.search(lower):
        cues.add(_A_YEAR)
    if not cues:
        return []
    taken: list[tuple[int, int]] = []
    found: list[tuple[int, Period]] = []
    for rule in _RULES:
        if cues.isdisjoint(rule.cues):
            continue
        for match in islice(rule.pattern.finditer(lower), _MOST_MENTIONS):
            start, end = match.span()
            if any(start < other_end and other_start < end for other_start, other_end in taken):
                continue
            taken.append((start, end))
            parts = {name: part for name, part in match.groupdict().items() if part}
            try:
                period = rule.resolve(_Mention(parts, today, lower[max(start - _TENSE_REACH, 0) : start]))
            except ValueError:
                continue
            if period[0] >= 1 and period[1] <= date.max.toordinal():
                found.append((start, period))
    return list(dict.fromkeys(period for _, period in sorted(found)))[:MOST_PERIODS]


def asks_when(text: str) -> bool:
    """Tell whether `text` asks for a time or a duration, which a turn that names a time is apt to answer."""
    return _ASKS_WHEN.search(text.lower().lstrip()) is not None
