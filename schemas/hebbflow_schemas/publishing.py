"""The published JSON Schemas, and what counts as breaking one. `python -m` this module to write them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hebbflow_schemas.events import EVENTS

FOLDER = Path(__file__).parent / "json"
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")

Schema = dict[str, Any]


def schema_of(name: str) -> Schema:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **EVENTS[name].model_json_schema()}
    if name == "turn":
        schema["properties"]["content"] = {
            "type": ["string", "array", "null"],
            "description": "Instead of `text`.",
        }
        schema["required"].remove("text")
        schema["anyOf"] = [{"required": ["text"]}, {"required": ["content"]}, {"required": ["tool_calls"]}]
    return schema


def breaking_changes(old: Schema, new: Schema, path: str = "") -> Iterator[str]:
    """Each way in which an event that was valid would now be refused, or would mean something else."""
    for field in sorted({*new.get("required", ())} - {*old.get("required", ())}):
        yield f"{path}{field} has become required"
    for field, before in old.get("properties", {}).items():
        after = new.get("properties", {}).get(field)
        if after is None:
            yield f"{path}{field} is gone"
        elif before.get("default") != after.get("default"):
            yield f"{path}{field} has another default"
        elif not all(
            any(_accepts(now, was) for now in after.get("anyOf", [after]))
            for was in before.get("anyOf", [before])
        ):
            yield f"{path}{field} accepts less than it did"
        else:
            yield from breaking_changes(before, after, f"{path}{field}.")


def _accepts(new: Schema, old: Schema) -> bool:
    endless = float("inf")
    return (
        all(new.get(word) in (None, old.get(word)) for word in ("type", "format", "pattern", "const"))
        and ("enum" not in new or {*old.get("enum", [object()])} <= {*new["enum"]})
        and all(new.get(bound, -endless) <= old.get(bound, -endless) for bound in _LOWER_BOUNDS)
        and all(new.get(bound, endless) >= old.get(bound, endless) for bound in _UPPER_BOUNDS)
        and ("items" not in new or _accepts(new["items"], old.get("items", {})))
    )


if __name__ == "__main__":
    for event in EVENTS:
        (FOLDER / f"{event}.v1.json").write_text(json.dumps(schema_of(event), indent=2) + "\n")
