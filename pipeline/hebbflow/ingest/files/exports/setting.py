"""What is known of a message from outside it."""

from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    path: str
    """The file's path, which goes on into a zip."""
    user: str | None = None
    """The owner that `--user` names."""
    chat: dict[str, Any] = field(default_factory=dict)
    """The object around the list of messages."""
    members: dict[str, str] = field(default_factory=dict)
    """Names by user id. The files of one zip share it, and fill it as they are read."""
