"""Which column, or JSON key, holds which field of a turn."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.paths import follow, steps_of

# Best first, and folded: "User ID", "userId" and "user_id" are all "userid".
NAMES = {
    "text": "text content message messagetext body msg utterance value",
    "user_id": "userid user uid customerid accountid username",
    "turn_id": "turnid messageid msgid id uuid",
    "conversation_id": "conversationid conversation sessionid session threadid thread chatid channelid",
    "agent_id": "agentid agent characterid botid assistantid",
    "role": "role sendertype senderrole authorrole",
    "speaker": "speaker sender from author sendername authorname name",
    "author_id": "authorid senderid",
    "timestamp": "timestamp createdat sentat datetime createtime created ts time date",
    "revision": "revision",
    "replaces": "replaces",
    "metadata": "metadata",
    "tenant": "tenant tenantid",
}
MOST_NAMES_SHOWN = 12

_NOT_A_LETTER = re.compile(r"[\W_]+")
_REMARK = re.compile(r"\((utc|s|ms)\)", re.IGNORECASE)


def fold(name: str) -> str:
    return _NOT_A_LETTER.sub("", _REMARK.sub("", name)).lower()


def listed(names: Iterable[str]) -> str:
    return ", ".join([f'"{name[:40]}"' for name in names if name][:MOST_NAMES_SHOWN])


@dataclass(frozen=True)
class Columns:
    """How to read the rows that have one set of names."""

    named: dict[str, str]
    nested: dict[str, tuple[str, ...]]
    date_and_time: tuple[str, str] | None
    doubt: str | None

    def pick(self, row: dict[str, Any]) -> dict[str, Any]:
        fields = {field: row[name] for field, name in self.named.items()}
        for field, steps in self.nested.items():
            if (found := follow(row, steps)) is not None:
                fields[field] = found
        if self.date_and_time:
            date, time = (row[name] for name in self.date_and_time)
            is_clock = isinstance(time, str) and re.match(r"\s*\d\d?:\d\d", time)
            fields["timestamp"] = f"{date} {time}" if date and is_clock else time or date
        return fields


@lru_cache(maxsize=256)
def columns_of(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Columns:
    """What `--field` has chosen comes first. The other fields are guessed from the other names."""
    named, nested = _chosen(names, chosen)
    free: dict[str, list[str]] = {}
    for name in names:
        if name not in named.values():
            free.setdefault(fold(name), []).append(name)
    doubt, date_and_time = None, None
    for field, spellings in NAMES.items():
        found = [spelling for spelling in spellings.split() if spelling in free]
        if not found or field in dict(chosen):
            continue
        rivals = free[found[0]]
        if field == "text" and found[0] not in ("text", "content"):
            rivals = [name for spelling in found if spelling != "value" for name in free[spelling]] or rivals
        named[field] = field if field in rivals else rivals[0]
        if len(rivals) > 1 and rivals.count(field) != 1:
            doubt = f"{field} could be any of {listed(rivals)}. Rename one, or pass --field {field}=COLUMN."
        if found == ["time", "date"]:
            date_and_time = free["date"][0], free["time"][0]
    return Columns(named, nested, date_and_time, doubt)


def _chosen(
    names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]
) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
    named, nested = {}, {}
    folded = {fold(name): name for name in reversed(names)}
    for field, column in chosen:
        if not column:
            continue
        if column in names:
            named[field] = column
        elif len(steps := _steps(column)) > 1 and fold(steps[0]) in folded:
            nested[field] = (folded[fold(steps[0])], *steps[1:])
        elif fold(column) and fold(column) in folded:
            named[field] = folded[fold(column)]
    return named, nested


def _steps(column: str) -> tuple[str, ...]:
    try:
        return steps_of(column)
    except InvalidInput:
        return (column,)
