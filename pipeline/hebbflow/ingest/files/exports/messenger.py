"""A Messenger or Instagram thread, from Meta's "Download your information"."""

import re
from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow

THREAD_FILE = re.compile(r"(^|/)messages/.*/message_\d+\.json$")


def is_thread(outer: dict[str, Any]) -> bool:
    """A thread opens with its participants, and gives its path only after its messages."""
    first = follow(outer, ("participants", "0"))
    return len(outer) == 1 and isinstance(first, dict) and first.keys() == {"name"}


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    if "sender_name" not in message or "timestamp_ms" not in message:
        return None
    if "participants" not in setting.chat and "content" not in message:
        return None
    is_notice = "call_duration" in message or message.get("is_unsent")
    found = {
        "text": "" if is_notice else _mended(message.get("content", "")),
        "speaker": _mended(message["sender_name"]),
    }
    if found["speaker"] == "Meta AI":
        found["role"] = "assistant"
    if isinstance(path := setting.chat.get("thread_path"), str):
        found["conversation_id"] = path.rpartition("/")[2]  # the folder changes when a thread is archived
    return found


def _mended(text: Any) -> Any:
    """Meta writes each byte of UTF-8 as a character of its own, so "é" arrives as "Ã©"."""
    try:
        return text.encode("latin-1").decode() if isinstance(text, str) else text
    except UnicodeError:
        return text
