"""Conversations that fork where a message was edited or a reply regenerated."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from hebbflow.ingest.files.exports.setting import Message
from hebbflow.ingest.files.rows import Row
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.paths import follow
from hebbflow_schemas.spelled_times import read_time

_ROLES = {"user": "user", "human": "user", "assistant": "assistant"}


class Spoken(NamedTuple):
    turn_id: Any
    role: Any
    text: str
    time: Any


def rows_along(place: str, conversation: dict[str, Any], branch: Iterable[Spoken]) -> list[Row]:
    """What the user and the assistant said, with times that follow the branch."""
    name = conversation.get("conversation_id") or conversation.get("id") or conversation.get("uuid")
    last = _time(conversation.get("create_time") or conversation.get("created_at"))
    rows: list[Row] = []
    for turn_id, role, text, time in branch:
        if str(role) not in _ROLES or not text.strip():
            continue
        # Exports lack some times, and stamp some replies before their questions. The branch has the order.
        moment = _time(time) or last
        last = max(moment, last + timedelta(microseconds=1)) if moment and last and rows else moment
        fields = {"turn_id": turn_id, "conversation_id": name, "role": _ROLES[role], "text": text}
        fields["timestamp"] = last.isoformat() if last else None
        rows.append(Row(f"{place}, message {len(rows) + 1}", fields))
    return rows


def kept_branch(nodes: dict[str, Message], current: Any, parent: str, time: tuple[str, ...]) -> list[str]:
    """From the root to the current message or, where the export names none, to the newest leaf."""
    key = str(current)
    if key not in nodes:
        parents = {str(node.get(parent)) for node in nodes.values()}
        times = {leaf: _time(follow(nodes[leaf], time)) for leaf in reversed(nodes) if leaf not in parents}
        key = max(times, key=lambda leaf: at.timestamp() if (at := times[leaf]) else 0, default=key)
    branch: dict[str, None] = {}
    while key in nodes and key not in branch:
        branch[key] = None
        key = str(nodes[key].get(parent))
    return list(reversed(branch))


def _time(value: Any) -> datetime | None:
    with suppress(InvalidInput):
        return read_time(value)
    return None
