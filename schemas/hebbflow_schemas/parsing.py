"""From bytes or dicts to models, with errors that name the field and the cause but never repeat text."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from hebbflow_schemas.errors import InvalidInput, TooLarge
from hebbflow_schemas.fields import PAST_LIMIT
from hebbflow_schemas.limits import Limits

Model = TypeVar("Model", bound=BaseModel)


def load_json(data: bytes | str) -> Any:
    """The standard parser, because faster ones refuse a whole record for half a surrogate pair."""
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"not JSON: {error.msg} at character {error.pos}") from None
    except UnicodeDecodeError as error:
        raise InvalidInput(f"not JSON: byte {error.start} is not valid {error.encoding}") from None
    except (RecursionError, ValueError):
        raise InvalidInput("not usable JSON: it is nested too deeply or holds a huge number") from None


def parse(model: type[Model], data: Any, limits: Limits) -> Model:
    if not isinstance(data, dict | model):
        raise InvalidInput(f"expected a JSON object, got {type(data).__name__}")
    try:
        return model.model_validate(data, context=limits)
    except ValidationError as error:
        kind = TooLarge if any(fault["type"] == PAST_LIMIT for fault in error.errors()) else InvalidInput
        raise kind(describe(error)) from None


def describe(error: ValidationError, most: int = 5) -> str:
    faults = []
    for fault in error.errors(include_input=False)[:most]:
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should", 1)
        cause = {"missing": "is missing", "extra_forbidden": "is not known"}.get(fault["type"], cause)
        field = ".".join(map(str, fault["loc"]))[:80]
        faults.append(f"{json.dumps(field)} {cause}" if field else cause)
    return "; ".join(faults)
