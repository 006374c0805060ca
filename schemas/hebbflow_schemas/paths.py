"""Paths into someone else's JSON: `message.parts[0].text`, or `labels["app.name"]` for a name with a dot."""

import re
from functools import lru_cache
from typing import Any

from hebbflow_schemas.errors import InvalidInput

Steps = tuple[str, ...]

_STEP = re.compile(r"""(?:^|(?<=.)\.)([^.\[\]]+)|\[(-?[0-9]+)\]|\["([^"]*)"\]|\['([^']*)'\]""")
_INDEX = re.compile(r"-?[0-9]{1,9}")


@lru_cache(maxsize=1024)
def steps_of(path: str) -> Steps:
    found = list(_STEP.finditer(path))
    if not found or "".join(step[0] for step in found) != path:
        raise InvalidInput(f'"{path}" is not a path such as message.parts[0].text')
    return tuple(step[step.lastindex or 0] for step in found)


def follow(value: Any, steps: Steps) -> Any:
    """What is at the end of the path, or None: as in events, null and absent are the same."""
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value
