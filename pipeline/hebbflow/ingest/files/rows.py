"""What passes from a format's reader to the caller."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Row:
    """A turn's fields, still spelled as the file spells them, or why there are none."""

    place: str
    fields: dict[str, Any]
    error: str | None = None
    inherited: dict[str, Any] | None = None
    """What the conversation around the row says, for the fields that the row lacks."""


@dataclass(frozen=True, slots=True)
class Read:
    """Either a turn, not yet checked against limits, or the reason why a row gave none."""

    place: str
    turn: dict[str, Any] | None = None
    error: str | None = None
