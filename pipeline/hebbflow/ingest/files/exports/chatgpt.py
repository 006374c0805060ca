"""ChatGPT's `conversations.json`: what the user saw, along the branch that the user kept."""

from collections.abc import Iterator
from typing import Any

from hebbflow.ingest.files.exports.branches import Spoken, kept_branch, rows_along
from hebbflow.ingest.files.exports.markup import without_markup
from hebbflow.ingest.files.rows import Row
from hebbflow_schemas.paths import follow
from hebbflow_schemas.spelled_values import read_text


def rows(place: str, conversation: dict[str, Any]) -> list[Row] | None:
    mapping = conversation.get("mapping")
    if not isinstance(mapping, dict):
        return None
    nodes = {key: node for key, node in mapping.items() if isinstance(node, dict)}
    if not any("message" in node for node in nodes.values()):
        return [] if not mapping and "current_node" in conversation else None
    found = rows_along(place, conversation, _shown(nodes, conversation.get("current_node")))
    if conversation.get("is_do_not_remember"):
        return [Row(row.place, {}, withheld=True) for row in found]
    return found


def _shown(nodes: dict[str, Any], current: Any) -> Iterator[Spoken]:
    for key in kept_branch(nodes, current, "parent", ("message", "create_time")):
        message = nodes[key].get("message")
        parts = follow(message, ("content", "parts"))
        if (
            isinstance(parts, list)
            and message["content"].get("content_type", "text") in ("text", "multimodal_text")
            and message.get("recipient") in ("all", None)
            and not follow(message, ("metadata", "is_visually_hidden_from_conversation"))
        ):
            role, text = follow(message, ("author", "role")), without_markup(read_text(parts))
            yield Spoken(message.get("id") or key, role, text, message.get("create_time"))
