"""`released/` holds each schema as it was released. A file there is never changed, only joined by others."""

import json
from copy import deepcopy
from pathlib import Path

import jsonschema
import pytest

from hebbflow_schemas.events import EVENTS
from hebbflow_schemas.limits import Limits
from hebbflow_schemas.parsing import parse
from hebbflow_schemas.publishing import FOLDER, breaking_changes, schema_of

RELEASED = sorted((Path(__file__).parent / "released").glob("*.json"))


@pytest.mark.parametrize("name", EVENTS)
def test_the_committed_schema_is_the_models(name):
    assert json.loads((FOLDER / f"{name}.v1.json").read_text()) == schema_of(name), "run `make generated`"


@pytest.mark.parametrize("name", EVENTS)
def test_every_example_satisfies_both_the_schema_and_the_model(name):
    examples = [json.loads(line) for line in (FOLDER / f"{name}.v1.examples.jsonl").read_text().splitlines()]
    assert examples
    for example in examples:
        jsonschema.validate(example, schema_of(name))
        assert parse(EVENTS[name], example | {"added_later": 1}, Limits()) == parse(
            EVENTS[name], example, Limits()
        )


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.name)
def test_no_released_schema_is_broken(path):
    assert list(breaking_changes(json.loads(path.read_text()), schema_of(path.name.split(".")[0]))) == []


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda s: s["properties"].pop("speaker"), "speaker is gone"),
        (lambda s: s["required"].append("turn_id"), "turn_id has become required"),
        (lambda s: s["properties"]["role"]["enum"].remove("tool"), "role accepts less than it did"),
        (lambda s: s["properties"]["revision"].update(minimum=1), "revision accepts less than it did"),
        (lambda s: s["properties"]["timestamp"]["anyOf"].pop(0), "timestamp accepts less than it did"),
        (lambda s: s["properties"]["role"].update(default="assistant"), "role has another default"),
    ],
)
def test_a_breaking_change_is_named(change, complaint):
    changed = deepcopy(schema_of("turn"))
    change(changed)
    assert list(breaking_changes(schema_of("turn"), changed)) == [complaint]
