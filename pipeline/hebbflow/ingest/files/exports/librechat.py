"""LibreChat's JSON export, flat or as a tree, with or without its other branches."""

from typing import Any

from hebbflow.ingest.files.exports.markup import without_markup
from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow
from hebbflow_schemas.spelled_values import read_text


def has_branches(outer: dict[str, Any]) -> bool:
    return "conversationId" in outer and outer.get("branches") is True


def shown_branch(outer: dict[str, Any]) -> list[Message] | None:
    """The export does not say which branch was open. At each fork LibreChat opens the last."""
    branch: list[Message] = []
    if "messagesTree" in outer:
        choices = _objects(outer["messagesTree"])
        while choices:
            branch.append(choices[-1] | {"children": []})
            choices = _objects(choices[-1].get("children"))
        return branch
    messages = _objects(outer.get("messages")) if has_branches(outer) else []
    if not any("parentMessageId" in message for message in messages):
        return None
    # The flat list is the tree written out depth first, so it ends on that branch.
    nodes = {str(message.get("messageId")): message for message in messages}
    key = str(messages[-1].get("messageId"))
    while key in nodes:
        branch.append(nodes.pop(key))
        key = str(branch[-1].get("parentMessageId"))
    return branch[::-1]


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    if "isCreatedByUser" not in message or "messageId" not in message:
        return None
    parts = [part for part in _objects(message.get("content")) if part.get("type") == "text"]
    text = read_text([follow(part, ("text", "value")) or part.get("text") for part in parts])
    text = without_markup(text or read_text([message.get("text")]))
    # `user` is the account's key in LibreChat's database.
    owner = {"user_id": setting.user} if setting.user else {}
    return {"text": "" if message.get("error") else text, **owner}


def _objects(listed: Any) -> list[Message]:
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
