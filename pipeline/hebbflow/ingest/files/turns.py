"""From rows as they are spelled to turns, the same for every format."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from hebbflow.ingest.files.options import ReadOptions
from hebbflow.ingest.files.pairs import reply_in
from hebbflow.ingest.files.peeking import peek
from hebbflow.ingest.files.roles import Roles
from hebbflow.ingest.files.rows import Read, Row
from hebbflow.ingest.files.spelling import Speller, plain
from hebbflow.ingest.files.stray_times import refuse_stray_time
from hebbflow_agents.ingest.records import Arrival, format_1_id
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import Turn
from hebbflow_schemas.names import fingerprint

OPENING_ROWS = 8
NO_USER = "has no user. Pass --user, or --field user_id=COLUMN."

_SHARED_WITH_A_REPLY = ("user_id", "tenant", "agent_id", "conversation_id", "timestamp")
_IDS = ("user_id", "tenant", "agent_id", "conversation_id", "author_id")


def turns_of(rows: Iterator[Row], options: ReadOptions) -> Iterator[Read]:
    """Rejected rows are counted, so mending one in place does not rename those after it."""
    opening, rows = peek(rows, OPENING_ROWS)
    file = _File(options, opening)
    for number, row in enumerate(rows, 1):
        if row.error or row.withheld:
            yield Read(row.place, error=row.error, withheld=row.withheld)
            continue
        try:
            turn = file.turn(row, number)
        except InvalidInput as error:
            yield Read(row.place, error=str(error))
            continue
        yield Read(row.place, turn)
        if reply := file.reply(row, turn):
            yield Read(f"{row.place}, its reply", reply)


def name_of_texts(rows: list[Row], width: int) -> str:
    return fingerprint(*(ascii(plain(str(row.fields.get("text")))) for row in rows), width=width)


class _File:
    def __init__(self, options: ReadOptions, opening: list[Row]) -> None:
        self._name = name_of_texts(opening, width=12)
        self._speller, self._roles = Speller(options), Roles(options, opening)
        self._wants_times = options.fields.get("timestamp") != ""
        self._wants_roles = options.fields.get("role") != ""

    def turn(self, row: Row, number: int) -> dict[str, Any]:
        around = self._speller.defaults | self._speller.fields(row.inherited or {})
        own = self._speller.fields(row.fields | row.details)
        turn = _unpadded(around, own)
        if "text" not in turn:
            raise InvalidInput('"text" is null.')
        if "user_id" not in turn:
            raise InvalidInput(NO_USER)
        if turn["text"].strip():
            turn |= self._roles.of(turn, row)
            if turn.get("role") == "assistant":
                turn = self._speller.fields({"speaker": row.staff}) | turn
            if self._wants_times and "timestamp" not in turn:
                refuse_stray_time(row.spare, turn["text"])
        if "turn_id" not in own:
            if row.details:
                with suppress(InvalidInput):  # the details may stand in for a field that cannot be read
                    own = {"text": turn["text"]} | self._speller.fields(row.fields)
            if "timestamp" not in own:
                turn["turn_id"] = self._id_by_position(around | own, number)
            elif around | own != turn:
                turn["turn_id"] = _id_by_content(around | own)
        return turn

    def reply(self, row: Row, turn: dict[str, Any]) -> dict[str, Any] | None:
        """The second turn of a row that has no role and holds a reply. Its id sorts after the first's."""
        if "role" in turn or not self._wants_roles or not (text := reply_in(row.spare)):
            return None
        turn_id = turn.get("turn_id") or _id_by_content(turn)
        shared = {name: turn[name] for name in _SHARED_WITH_A_REPLY if name in turn}
        return shared | {"turn_id": turn_id and f"{turn_id}-reply", "role": "assistant", "text": text}

    def _id_by_position(self, stated: dict[str, Any], number: int) -> str:
        """A row with neither id nor time is named after its file's opening, its position and its content.

        The file's name and bytes play no part, so the ids survive renaming, saving again and appending.
        """
        whose = (stated.get(name) for name in ("role", "conversation_id", "agent_id"))
        said = ascii((plain(stated["text"]), *whose))
        return f"{self._name}-{number}-{fingerprint(said, width=8)}"


def _id_by_content(stated: dict[str, Any]) -> str | None:
    """An id from what the row states, without its details. With None, intake names the whole turn."""
    try:
        return format_1_id(Turn(**{**stated, "user_id": "any"}), Arrival("file", received_at=0))
    except ValidationError:
        return None


def _unpadded(around: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Spaces around an id cannot be seen, and would make another user of the same person."""
    turn = around | own
    for name in turn.keys() & _IDS:
        turn[name] = _bare(own.get(name, "")) or _bare(around.get(name, ""))
        if not turn[name]:
            del turn[name]
    return turn


def _bare(name: str) -> str:
    return name.strip().strip("\u200b\ufeff").strip()
