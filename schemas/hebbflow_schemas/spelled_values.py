"""Ids and texts as other systems write them. An error's message continues "<the field> ..."."""

from typing import Any

from hebbflow_schemas.errors import InvalidInput


def read_id(value: Any) -> str:
    """7, 7.0 and "7" are one id."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidInput(f"is {kind_of(value)}, not an id")
    if isinstance(value, float) and not abs(value) < 2**53:
        raise InvalidInput("is a number that has lost digits; write ids as text")
    return str(int(value) if value == int(value) else value)


def read_text(value: Any) -> str:
    """A string, a number, or a list of OpenAI-style parts, of which only the text counts."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in value)
        return "\n".join(part for part in parts if isinstance(part, str))
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidInput(f"is {kind_of(value)}, not text")
    return str(value)


def kind_of(value: Any) -> str:
    """Describes a value without repeating it."""
    kinds = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
    return kinds.get(type(value), "a number")
