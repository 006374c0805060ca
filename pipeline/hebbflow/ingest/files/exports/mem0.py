"""What Mem0's `get_all` returns. Each memory becomes a turn."""

from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    if not isinstance(message.get("memory"), str) or "id" not in message:
        return None
    if "text" in message or "content" in message:
        return None
    run = {"conversation_id": message["run_id"]} if message.get("run_id") else {}
    return {"text": message["memory"], **run}
