"""What a JSON value is: a turn, a list of messages, an object around one, or an exported conversation."""

from collections.abc import Iterable, Iterator
from typing import Any

from hebbflow.ingest.files.columns import columns_of, fold, listed
from hebbflow.ingest.files.exports import export_rows
from hebbflow.ingest.files.options import ReadOptions
from hebbflow.ingest.files.rows import Row
from hebbflow.ingest.files.turns import name_of_texts
from hebbflow_schemas.spelled_values import kind_of

LISTS: tuple[str, ...] = (
    "messages",
    "turns",
    "conversations",
    "conversation",
    "history",
    "chats",
    "dialog",
    "dialogue",
)
LISTS += ("data", "rows", "items", "records", "results", "events")
MOST_LEVELS = 4

_INHERITED = ("tenant", "user_id", "agent_id", "conversation_id")


class Shapes:
    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self._chosen = tuple(options.fields.items())

    def rows(
        self, place: str, value: Any, inherited: dict[str, Any], whole_file: bool = False, level: int = 0
    ) -> Iterable[Row]:
        if isinstance(value, list) and level < MOST_LEVELS:
            return self._messages(place, value, inherited, whole_file, level)
        if not isinstance(value, dict):
            return [Row(place, {}, f"is {kind_of(value)}, not a JSON object.")]
        if "mapping" in value or "chat_messages" in value:
            exported = export_rows(place, value)
            if exported is not None:
                return exported
        columns = columns_of(tuple(value), self._chosen)
        fields = columns.pick(value)
        if "text" not in fields or ("messages" in value and "text" not in self.options.fields):
            inner = _inner(value, whole_file) if level < MOST_LEVELS else None
            if inner is not None:
                inherited = inherited | self.heritage(value, dated=not whole_file)
                return self.rows(place, inner, inherited, whole_file, level + 1)
        if fields.get("text") is None and (value.get("tool_calls") or value.get("function_call")):
            fields["text"] = ""
        if "text" not in fields:
            cause = f"has no text among {listed(value) or 'its keys'}. Pass --field text=PATH."
            return [Row(place, {}, cause)] if value else []
        return [Row(place, fields, columns.doubt, inherited)]

    def heritage(self, outer: dict[str, Any], dated: bool = False) -> dict[str, Any]:
        """What an object says of the messages in it. A whole file's date is that of its saving."""
        fields = columns_of(tuple(outer), self._chosen).pick(outer)
        fields.setdefault("conversation_id", fields.get("turn_id") or outer.get("id"))
        names = (*_INHERITED, "timestamp") if dated else _INHERITED
        return {name: fields[name] for name in names if isinstance(fields.get(name), str | int | float)}

    def _messages(
        self, place: str, messages: list[Any], inherited: dict[str, Any], whole_file: bool, level: int
    ) -> Iterator[Row]:
        """One list among many is a conversation of its own, named after its content if it has no id."""
        rows = [
            row
            for number, message in enumerate(messages, 1)
            for row in self.rows(f"{place}, message {number}", message, inherited, level=level + 1)
        ]
        if not (whole_file or self.options.conversation):
            name = name_of_texts(rows, width=16)
            for row in rows:
                row.inherited = {"conversation_id": f"chat-{name}", **(row.inherited or {})}
        return iter(rows)


def _inner(outer: dict[str, Any], whole_file: bool) -> Any:
    """The list under a usual name or, in an object that is the whole file, its only list of objects."""
    lists = {
        fold(key): value
        for key, value in outer.items()
        if isinstance(value, list) and (not value or any(isinstance(item, dict | list) for item in value))
    }
    if usual := [lists[key] for key in LISTS if key in lists]:
        return next(filter(None, usual), [])
    if not whole_file:
        return None
    if len(filled := list(filter(None, lists.values()))) == 1:
        return filled[0]
    return next((item for key, item in outer.items() if fold(key) in LISTS and isinstance(item, dict)), None)
