"""A Slack export: a folder for each channel with a file for each day, and `users.json` for the names."""

import html
import re
from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow

DAY_FILE = re.compile(r"([^/]+)/\d{4}-\d\d-\d\d\.json$")
MEMBERS_FILE = re.compile(r"(^|/)(org_)?users\.json$")

_TS = re.compile(r"\d{9,10}\.\d{6}")
_MARK = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
_ESCAPE = re.compile("&(amp|lt|gt);")
_NOTICES = ("channel_", "group_", "pinned_", "unpinned_", "bot_add", "bot_remove", "reminder_", "tombstone")
_NAMES = (("user_profile", "real_name"), ("bot_profile", "name"), ("username",), ("user_profile", "name"))


def note_member(record: Message, setting: Setting) -> bool:
    """Keeps the name, if this is an entry of `users.json`."""
    if "text" in record or not ("id" in record and "name" in record and MEMBERS_FILE.search(setting.path)):
        return False
    name = follow(record, ("profile", "real_name")) or record.get("real_name") or record["name"]
    setting.members[str(record["id"])] = str(name)
    return True


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    if message.get("type") != "message" or not _TS.fullmatch(str(message.get("ts"))):
        return None
    author = message.get("user") or message.get("bot_id")
    name = next(filter(None, (follow(message, path) for path in _NAMES)), None)
    if name and message.get("user"):
        setting.members.setdefault(str(author), str(name))
    subtype = str(message.get("subtype"))
    is_bot = message.get("bot_id") or subtype == "bot_message" or author == "USLACKBOT"
    is_notice = subtype.startswith(_NOTICES) or subtype in ("message_changed", "message_deleted")
    found = {
        "text": "" if is_notice else _plain(str(message.get("text") or ""), setting.members),
        "user_id": None,  # `user` is the author, not the owner
        "agent_id": None,  # nor is `bot_id` the agent whose memory this is
        "role": "assistant" if is_bot else "user",
        "speaker": name or setting.members.get(str(author)),
        "author_id": author,
    }
    if day := DAY_FILE.search(setting.path):
        found["conversation_id"] = day[1]
    return found


def _plain(text: str, members: dict[str, str]) -> str:
    """Mentions and links as Slack shows them. It escapes only `&`, `<` and `>`."""

    def shown(mark: re.Match[str]) -> str:
        sign, target, label = mark.groups()
        if not sign:
            address = target.removeprefix("mailto:")
            return f"{label} ({address})" if label and label not in address else label or address
        if sign == "!":
            return label or f"@{target}"
        return sign + (label or members.get(target, target))

    return _ESCAPE.sub(lambda escape: html.unescape(escape[0]), _MARK.sub(shown, text))
