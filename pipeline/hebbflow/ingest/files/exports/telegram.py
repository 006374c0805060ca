"""Telegram Desktop's `result.json`, of one chat or of a whole account."""

from datetime import UTC, datetime, timezone
from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow
from hebbflow_schemas.spelled_values import read_text

_SECTIONS = ("chats", "left_chats")
_CHATS = ("personal_chat", "bot_chat", "saved_messages", "private_group", "private_supergroup")
_CHATS_IN_PUBLIC = ("public_supergroup", "private_channel", "public_channel")


def leads_to_chats(outer: dict[str, Any], key: str) -> bool:
    """An account, and each section of it, opens with an `about` text."""
    return "about" in outer and key in (*_SECTIONS, "list")


def chats_in(account: dict[str, Any]) -> list[Any] | None:
    sections = [follow(account, (section, "list")) for section in _SECTIONS if section in account]
    lists = [section for section in sections if isinstance(section, list)]
    return [chat for chats in lists for chat in chats] if lists else None


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    chat = setting.chat
    if "date_unixtime" not in message and chat.get("type") not in (*_CHATS, *_CHATS_IN_PUBLIC):
        return None
    if message.get("type") in ("service", "unsupported"):
        return {"text": ""}
    if "text" not in message:
        return None
    found = {"text": _sentence(message["text"]), "author_id": message.get("from_id")}
    if chat.get("type") == "bot_chat" and str(message.get("from_id")).removeprefix("user") == str(
        chat.get("id")
    ):
        found["role"] = "assistant"
    if "forwarded_from" in message:  # its "I" is not the sender
        found |= {"speaker": message["forwarded_from"] or "Forwarded", "author_id": None}
    if "date_unixtime" in message:
        found["timestamp"] = _moment(message)
    return found


def _sentence(text: Any) -> Any:
    """Formatted text is a list of runs, cut wherever the style changes."""
    return "".join(read_text([run]) for run in text) if isinstance(text, list) else text


def _moment(message: Message) -> Any:
    """`date` is on the exporter's clock and has no offset. Its distance from the epoch time gives one."""
    try:
        local = datetime.fromisoformat(message["date"]).replace(tzinfo=UTC)
        moment = datetime.fromtimestamp(int(message["date_unixtime"]), UTC)
        offset = local - moment
        return moment.astimezone(UTC if offset.seconds % 900 else timezone(offset)).isoformat()
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return message["date_unixtime"]
