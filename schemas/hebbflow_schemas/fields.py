"""Field types that clean and bound what callers send. Limits arrive as the validation context."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from numbers import Number
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ValidationInfo
from pydantic_core import PydanticCustomError

from hebbflow_schemas.spelled_times import read_time
from hebbflow_schemas.times import END_OF_TIME, EPOCH

DEFAULT = "default"
PAST_LIMIT = "past_limit"

_BROKEN = re.compile("[\0\ud800-\udfff]")
_UNFIT_FOR_AN_ID = re.compile("[\0-\x1f\x7f\ud800-\udfff]")
_FIGURE = re.compile(r"\s*[-+.0-9][0-9_.]*(?:[eE][-+]?[0-9]+)?\s*")
_COMPACT_TIME = re.compile(r"[0-9]{8}[Tt ]|[0-9]{4}W[0-9]")
_ROLES = {"human": "user", "ai": "assistant", "bot": "assistant", "model": "assistant"}
_ROLES |= {"developer": "system", "function": "tool"}


def mend(text: str) -> str:
    """Replace what no store can hold: NULs and halves of surrogate pairs."""
    return _BROKEN.sub("\ufffd", text)


def _bound(size: int, limit: str, info: ValidationInfo) -> None:
    if info.context is not None and size > (most := getattr(info.context, limit)):
        raise PydanticCustomError(PAST_LIMIT, f"is past the limit of {most} (limits.{limit})")


def _id(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if isinstance(value, str):
        _bound(len(value), "id_characters", info)
        if not value.strip():
            raise ValueError("is empty")
        if _UNFIT_FOR_AN_ID.search(value):
            raise ValueError("holds a control character or half a surrogate pair")
    return value


def _text_within(limit: str) -> BeforeValidator:
    def check(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, str):
            _bound(len(value), limit, info)  # before any work that grows with the text
            value = mend(value)
            _bound(len(value.encode()), limit, info)
        return value

    return BeforeValidator(check)


def _figure_or_compact(value: Any) -> Any:
    """Pydantic would take any figure, such as 20250301 or 2025, for seconds since 1970."""
    if isinstance(value, bool):
        raise ValueError("is not a time")
    if isinstance(value, Number) or (isinstance(value, str) and _FIGURE.fullmatch(value)):
        return read_time(value if isinstance(value, int | float) else str(value))
    if isinstance(value, str) and _COMPACT_TIME.match(value):
        with suppress(ValueError):  # whose message would quote the value
            return datetime.fromisoformat(value.upper())
    return value


def _possible(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    if not EPOCH <= moment < END_OF_TIME:
        raise ValueError(f"is {moment.isoformat()}, outside the years 1970 to 2199")
    return moment


def _metadata(value: Any, info: ValidationInfo) -> Any:
    def mended(item: Any, level: int) -> Any:
        if isinstance(item, dict | list | tuple):
            _bound(level, "metadata_levels", info)
            if isinstance(item, dict):
                return {mend(str(key)): mended(inner, level + 1) for key, inner in item.items()}
            return [mended(inner, level + 1) for inner in item]
        if isinstance(item, int) and not -(2**63) <= item < 2**63:
            return str(item)
        return mend(item) if isinstance(item, str) else item

    if not isinstance(value, dict) or not value:
        return value
    value = mended(value, 1)
    try:
        encoded = json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise ValueError(f"is not JSON: {error}") from None
    _bound(len(encoded.encode()), "metadata_bytes", info)
    return value


def _role(value: Any) -> Any:
    return _ROLES.get(value.lower(), value.lower()) if isinstance(value, str) else value


Id = Annotated[str, BeforeValidator(_id)]
Name = Annotated[str, _text_within("id_characters")]
Text = Annotated[str, _text_within("text_bytes")]
ShortText = Annotated[str, _text_within("question_bytes")]
Time = Annotated[datetime, BeforeValidator(_figure_or_compact), AfterValidator(_possible)]
Metadata = Annotated[dict[str, Any], BeforeValidator(_metadata)]
Role = Annotated[Literal["user", "assistant", "system", "tool"], BeforeValidator(_role)]
