"""LangChain messages, as `messages_to_dict` and `dumpd` wrap them."""

from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    if "lc" in message:  # its `id` is the path of its class
        inner, kind, found = message.get("kwargs"), follow(message, ("id", "-1")), {"turn_id": None}
    elif message.keys() == {"type", "data"}:
        inner, kind, found = message["data"], message["type"], {}
    else:
        return None
    if not isinstance(inner, dict) or "content" not in inner:
        return None
    return {
        **found,
        "text": inner["content"],
        "role": inner.get("role") or kind,
        "speaker": inner.get("name"),
    }
