"""The Gemini API's `contents`: a role and its parts."""

from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    if message.keys() != {"role", "parts"} or not isinstance(message["parts"], list):
        return None
    return {"text": [part for part in message["parts"] if not follow(part, ("thought",))]}
