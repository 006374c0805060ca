"""ChatGPT and Claude exports: what the user saw, along the branch that the user kept."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from hebbflow.ingest.files.rows import Row
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.paths import follow
from hebbflow_schemas.spelled_times import read_time
from hebbflow_schemas.spelled_values import read_text

Message = dict[str, Any]

_CITATION = re.compile(" ?\ue200(?:file)?cite[^\ue200\ue201]*\ue201")
_ROLES = {"user": "user", "human": "user", "assistant": "assistant"}


def export_rows(place: str, conversation: dict[str, Any]) -> list[Row] | None:
    """None if this is not an exported conversation."""
    nodes, messages = conversation.get("mapping"), conversation.get("chat_messages")
    if isinstance(nodes, dict) and any(
        isinstance(node, dict) and "message" in node for node in nodes.values()
    ):
        said = _chatgpt(nodes, conversation.get("current_node"))
    elif isinstance(messages, list):
        said = _claude(messages, conversation.get("current_leaf_message_uuid"))
    else:
        return [] if nodes == {} and "current_node" in conversation else None
    name = conversation.get("conversation_id") or conversation.get("id") or conversation.get("uuid")
    last = _time(conversation.get("create_time") or conversation.get("created_at"))
    rows: list[Row] = []
    for turn_id, role, text, time in said:
        if str(role) not in _ROLES or not text.strip():
            continue
        # Exports lack some times, and stamp some replies before their questions. The branch has the order.
        moment = _time(time) or last
        last = max(moment, last + timedelta(microseconds=1)) if moment and last and rows else moment
        fields = {"turn_id": turn_id, "conversation_id": name, "role": _ROLES[role], "text": text}
        fields["timestamp"] = last.isoformat() if last else None
        rows.append(Row(f"{place}, message {len(rows) + 1}", fields))
    return rows


def _chatgpt(nodes: dict[str, Any], current: Any) -> Iterator[tuple[Any, Any, str, Any]]:
    nodes = {key: node for key, node in nodes.items() if isinstance(node, dict)}
    for key in _branch(nodes, current, "parent", ("message", "create_time")):
        message = nodes[key].get("message")
        parts = follow(message, ("content", "parts"))
        if (
            isinstance(parts, list)
            and message["content"].get("content_type", "text") in ("text", "multimodal_text")
            and message.get("recipient") in ("all", None)
            and not follow(message, ("metadata", "is_visually_hidden_from_conversation"))
        ):
            text = _CITATION.sub("", read_text(parts))
            yield (
                message.get("id") or key,
                follow(message, ("author", "role")),
                text,
                message.get("create_time"),
            )


def _claude(listed: list[Any], current: Any) -> Iterator[tuple[Any, Any, str, Any]]:
    messages = [message for message in listed if isinstance(message, dict)]
    nodes = {str(message["uuid"]): message for message in messages if message.get("uuid")}
    if any(str(message.get("parent_message_uuid")) in nodes for message in messages):
        messages = [nodes[key] for key in _branch(nodes, current, "parent_message_uuid", ("created_at",))]
    for message in messages:
        blocks = message.get("content")
        if isinstance(blocks, list) and blocks:  # `text` also holds thinking, and stand-ins for tool calls
            text = read_text([block for block in blocks if follow(block, ("type",)) == "text"])
        else:
            text = read_text([message.get("text")])
        yield message.get("uuid"), message.get("sender"), text, message.get("created_at")


def _branch(nodes: dict[str, Message], current: Any, parent: str, time: tuple[str, ...]) -> list[str]:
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
