"""The JSON that DiscordChatExporter writes for a channel."""

from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow

# The exporter words these itself, as in "Pinned a message.", and gives them an author.
_NOTICES = (
    "RecipientAdd",
    "RecipientRemove",
    "Call",
    "ChannelNameChange",
    "ChannelIconChange",
    "ChannelPinnedMessage",
    "GuildMemberJoin",
    "ThreadCreated",
)


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    author = message.get("author")
    if not (isinstance(author, dict) and "isBot" in author and "discriminator" in author):
        return None
    found = {"speaker": author.get("nickname") or author.get("name"), "author_id": author.get("id")}
    found["role"] = "assistant" if author["isBot"] else "user"
    if channel := follow(setting.chat, ("channel", "id")):
        found["conversation_id"] = channel
    if message.get("type") in _NOTICES:
        found["text"] = ""
    return found
