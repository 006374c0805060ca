"""From rows as they are spelled to turns, the same for every format."""

import json
import unicodedata
from collections.abc import Iterator
from typing import Any

from hebbflow.ingest.files.options import ReadOptions
from hebbflow.ingest.files.peeking import peek
from hebbflow.ingest.files.rows import Read, Row
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.parsing import load_json
from hebbflow_schemas.spelled_times import LONGEST, DayOrMonth, read_time
from hebbflow_schemas.spelled_values import kind_of, read_id, read_text

OPENING_ROWS = 8
NO_USER = "has no user. Pass --user, or --field user_id=COLUMN."

_ROLES = dict.fromkeys(("user", "human", "customer"), "user")
_ROLES |= dict.fromkeys(("assistant", "ai", "bot", "model", "agent", "gpt", "chatgpt"), "assistant")
_ROLES |= {"system": "system", "developer": "system", "tool": "tool", "function": "tool"}


def turns_of(rows: Iterator[Row], options: ReadOptions) -> Iterator[Read]:
    """A row with neither id nor time is named after its file's opening, its position and its content.

    The file's name and bytes play no part, so the ids survive renaming, saving again and appending.
    Rejected rows are counted, so mending one in place does not rename those after it.
    """
    opening, rows = peek(rows, OPENING_ROWS)
    file = name_of_texts(opening, width=12)
    speller = _Speller(options)
    for number, row in enumerate(rows, 1):
        if row.error:
            yield Read(row.place, error=row.error)
            continue
        try:
            own = speller.fields(row.fields)
            turn = speller.defaults | (speller.fields(row.inherited) if row.inherited else {}) | own
        except InvalidInput as error:
            yield Read(row.place, error=str(error))
            continue
        if "text" not in turn:
            yield Read(row.place, error='"text" is null.')
        elif "user_id" not in turn:
            yield Read(row.place, error=NO_USER)
        else:
            if "turn_id" not in own and "timestamp" not in own:
                said = ascii(
                    (
                        _plain(turn["text"]),
                        turn.get("role"),
                        turn.get("conversation_id"),
                        turn.get("agent_id"),
                    )
                )
                turn["turn_id"] = f"{file}-{number}-{fingerprint(said, width=8)}"
            yield Read(row.place, turn)


def name_of_texts(rows: list[Row], width: int) -> str:
    return fingerprint(*(ascii(_plain(str(row.fields.get("text")))) for row in rows), width=width)


def _plain(text: str) -> str:
    """Without what saving a file again may change: how accents are composed, and kinds of space."""
    return unicodedata.normalize("NFKC", text).strip()


class _Speller:
    def __init__(self, options: ReadOptions) -> None:
        given = {"user_id": options.user, "agent_id": options.agent, "conversation_id": options.conversation}
        self.defaults: dict[str, Any] = {name: value for name, value in given.items() if value}
        self._zone, self._day_first = options.zone(), options.day_first

    def fields(self, spelled: dict[str, Any]) -> dict[str, Any]:
        turn: dict[str, Any] = {}
        for name, value in spelled.items():
            if value is None or value != value or (value == "" and name != "text"):  # pandas writes NaN
                continue
            try:
                if name == "timestamp":
                    turn[name] = self._time(value)
                elif name in ("metadata", "revision"):
                    turn[name] = _metadata(value) if name == "metadata" else _revision(value)
                elif type(value) is str:
                    turn[name] = value
                elif name == "text":
                    turn[name] = read_text(value)
                elif name == "speaker" and isinstance(value, dict):
                    author = {"role": value.get("role"), "speaker": value.get("name")}
                    turn = {key: who for key, who in author.items() if isinstance(who, str)} | turn
                else:
                    turn[name] = read_id(value)
            except InvalidInput as error:
                advice = f" Pass --field {name}=PATH." if isinstance(value, dict) else ""
                raise InvalidInput(f'"{name}" {error}.{advice}') from None
        if "role" in turn:
            role = _plain(turn["role"]).lower().rstrip(".:")
            turn["role"] = _ROLES.get(role, role)
        elif turn.get("speaker", "").lower() in _ROLES:  # a "sender" column holds either roles or names
            turn["role"] = _ROLES[turn.pop("speaker").lower()]
        return turn

    def _time(self, value: Any) -> str:
        try:
            return read_time(value, day_first=self._day_first, zone=self._zone).isoformat()
        except InvalidInput as error:
            shown = kind_of(value) if isinstance(value, dict | list) else json.dumps(value)[:LONGEST]
            advice = ". Pass --day-first or --month-first" if isinstance(error, DayOrMonth) else ""
            raise InvalidInput(f"is {shown}, which {error}{advice}") from None


def _metadata(value: Any) -> dict[str, Any]:
    """A table holds it as JSON text."""
    value = load_json(value) if isinstance(value, str) and value.lstrip().startswith("{") else value
    if not isinstance(value, dict):
        raise InvalidInput(f"is {kind_of(value)}, not a JSON object. Pass --field metadata= to leave it out")
    return value


def _revision(value: Any) -> int:
    try:
        return int(read_id(value))
    except ValueError:
        raise InvalidInput("is not a whole number") from None
