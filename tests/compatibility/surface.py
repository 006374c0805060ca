"""Prints each name of the public surface of whichever hebbflow is imported."""

import inspect
import json
from importlib import import_module
from importlib.util import find_spec

import typer

import hebbflow
from hebbflow.settings import Settings
from hebbflow_schemas.events import EVENTS
from hebbflow_schemas.operations import OPERATIONS


def fields(prefix, model):
    for name, field in model.model_fields.items():
        yield f"{prefix}.{name}"
        for inner in (field.annotation, *getattr(field.annotation, "__args__", ())):
            if hasattr(inner, "model_fields"):
                yield from fields(f"{prefix}.{name}", inner)


def commands(prefix, command):
    yield from (f"{prefix} {option}" for parameter in command.params for option in parameter.opts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{prefix} {name}", inner)


names = [*hebbflow.__all__, *fields("setting", Settings)]
for client in (hebbflow.Memory, hebbflow.AsyncMemory):
    for name, method in inspect.getmembers(client, lambda member: inspect.isfunction(member)):
        if not name.startswith("_"):
            parameters = enumerate(inspect.signature(method).parameters.values())
            names += [
                f"{client.__name__}.{name}({n if p.kind < p.KEYWORD_ONLY else ''} {p.name})"
                for n, p in parameters
            ]
for operation in OPERATIONS.values():
    names += [
        *fields(f"{operation.path} in", operation.request),
        *fields(f"{operation.path} out", operation.result),
    ]
for name, event in EVENTS.items():
    names += fields(name, event)
cli = import_module("hebbflow.cli" if find_spec("hebbflow.cli") else "hebbflow.api.cli")
print(json.dumps([*names, *commands("hebbflow", typer.main.get_command(cli.app))]))
