"""Times under a name that is not known, which would leave a row dated today."""

import re
from collections.abc import Iterator
from typing import Any

from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.spelled_times import LONGEST, DayOrMonth, read_time

STRAY_TIME = "has no time, unless"

_DATE = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|\d/\d\d?/\d\d|\d[.-]\d\d?[.-]\d\d,? \d\d?:\d\d")
_EPOCH = re.compile(r"[12]\d{9}(\d{3}){0,3}(\.\d+)?")
_NAME_OF_A_TIME = re.compile(r"(?i:time|date|epoch|when|sent|(^|[\W_])(ts|at|on|t)$)|[a-z](At|On|Ts)$")


def refuse_stray_time(spare: dict[str, Any], text: str) -> None:
    """Such a column may as well be a birthday or a deadline, so it is asked about and not guessed."""
    for path, value in _values(spare):
        if value != text and _is_a_time(path, str(value).strip()):
            raise InvalidInput(
                f'{STRAY_TIME} it is "{path[:80]}". Pass --field "timestamp={path[:80]}", '
                "or --field timestamp= to date such rows now."
            )


def _values(spare: dict[str, Any]) -> Iterator[tuple[str, str | int | float]]:
    for column, value in spare.items():
        inner = {f"{column}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {}
        for path, item in (inner or {column: value}).items():
            if isinstance(item, int | float) or (isinstance(item, str) and len(item) <= LONGEST):
                yield path, item


def _is_a_time(path: str, text: str) -> bool:
    if _EPOCH.fullmatch(text):  # by its digits alone it could be an id or a phone number
        return bool(_NAME_OF_A_TIME.search(path))
    if not _DATE.search(text):
        return False
    try:
        read_time(text)
    except InvalidInput as error:
        return isinstance(error, DayOrMonth)
    return True
