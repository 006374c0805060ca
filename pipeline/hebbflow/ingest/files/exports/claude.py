"""Claude's `conversations.json`: what the user saw, along the branch that the user kept."""

from collections.abc import Iterator
from typing import Any

from hebbflow.ingest.files.exports.branches import Spoken, kept_branch, rows_along
from hebbflow.ingest.files.rows import Row
from hebbflow_schemas.paths import follow
from hebbflow_schemas.spelled_values import read_text


def rows(place: str, conversation: dict[str, Any]) -> list[Row] | None:
    if not isinstance(listed := conversation.get("chat_messages"), list):
        return None
    return rows_along(place, conversation, _shown(listed, conversation.get("current_leaf_message_uuid")))


def _shown(listed: list[Any], current: Any) -> Iterator[Spoken]:
    messages = [message for message in listed if isinstance(message, dict)]
    nodes = {str(message["uuid"]): message for message in messages if message.get("uuid")}
    if any(str(message.get("parent_message_uuid")) in nodes for message in messages):
        messages = [nodes[key] for key in kept_branch(nodes, current, "parent_message_uuid", ("created_at",))]
    for message in messages:
        blocks = message.get("content")
        if isinstance(blocks, list) and blocks:  # `text` also holds thinking, and stand-ins for tool calls
            text = read_text([block for block in blocks if follow(block, ("type",)) == "text"])
        else:
            text = read_text([message.get("text")])
        yield Spoken(message.get("uuid"), message.get("sender"), text, message.get("created_at"))
