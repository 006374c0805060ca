"""What a key without the right to read may see of an answer: ids, times and counts, and no stored text."""

from typing import Any

from hebbflow_schemas import operations as op
from hebbflow_schemas.operations import Out
from hebbflow_schemas.requests import Request
from hebbflow_schemas.results import Commitment, SleepReport, StoredMemory

NEED_READ_TOO = (op.CHAT, op.EXPORT, op.DEAD_LETTERS)
"""Their answers are made of stored text, so nothing would be left of them."""


def without_stored_text(request: Request, result: Out) -> Out:
    """Text that the request itself gave is still echoed."""
    hidden: dict[str, Any] = {}
    if isinstance(result, StoredMemory | Commitment) and result.text != getattr(request, "text", None):
        hidden["text"] = ""
    if isinstance(result, StoredMemory):
        hidden |= {"speaker": None, "metadata": {}}
    if isinstance(result, SleepReport):
        hidden["changes"] = [change.model_copy(update={"text": None}) for change in result.changes]
    return result.model_copy(update=hidden)
