"""A SillyTavern chat: a header line, then a message a line."""

import re
from pathlib import PurePosixPath
from typing import Any

from hebbflow.ingest.files.exports.setting import Message, Setting
from hebbflow_schemas.paths import follow

# "2024-6-5 @14h 56m 50s 682ms", which SillyTavern itself reads as UTC.
_OWN_TIME = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?")


def is_header(record: Message) -> bool:
    return "mes" not in record and (
        "chat_metadata" in record
        or ("user_name" in record and "create_date" in record and "character_name" in record)
    )


def details(message: Message, setting: Setting) -> dict[str, Any] | None:
    if "mes" not in message or "is_user" not in message:
        return None
    found = {"text": message["mes"], "conversation_id": PurePosixPath(setting.path).stem}
    # `is_system` also marks a message that was hidden from the model, so it does not tell who spoke.
    if follow(message, ("extra", "type")) in ("narrator", "comment"):
        found["role"] = "system"
    if time := _OWN_TIME.fullmatch(str(message.get("send_date"))):
        found["timestamp"] = "{}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:{:0>2}.{:0>3}Z".format(*time.groups("0"))
    return found
