"""From a field as a file spells it to the value that a turn holds."""

import json
import unicodedata
from typing import Any

from hebbflow.ingest.files.options import ReadOptions
from hebbflow.ingest.files.roles import ROLES
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.parsing import load_json
from hebbflow_schemas.spelled_times import LONGEST, DayOrMonth, read_time
from hebbflow_schemas.spelled_values import kind_of, read_id, read_text


def plain(text: str) -> str:
    """Without what saving a file again may change: how accents are composed, and kinds of space."""
    return unicodedata.normalize("NFKC", text).strip()


class Speller:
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
            role = plain(turn["role"]).lower().rstrip(".:")
            turn["role"] = ROLES.get(role, role)
        elif turn.get("speaker", "").lower() in ROLES:  # a "sender" column holds either roles or names
            turn["role"] = ROLES[turn.pop("speaker").lower()]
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
