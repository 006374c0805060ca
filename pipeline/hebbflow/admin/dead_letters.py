"""Listing dead letters, and sending them again."""

from contextlib import suppress

from pydantic import ValidationError

from hebbflow.ingest.decoding import resent
from hebbflow.journal.broker import Broker
from hebbflow.runtime.calls import Call
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import DeadLetter
from hebbflow_schemas.requests import ListDeadLetters, Resend
from hebbflow_schemas.results import DeadLetters, Letter, Resent


def list_letters(call: Call, request: ListDeadLetters) -> DeadLetters:
    """Input records that could not be accepted, each with its reason and its source."""
    broker = call.runtime.broker
    return DeadLetters(letters=_read(broker, request.after + 1, request.limit) if broker else [])


def resend(call: Call, request: Resend) -> Resent:
    """Put dead letters through intake again. One that is sent twice still counts once."""
    broker, records = call.runtime.broker, []
    for wanted in request.ids:
        found = [letter for letter in _read(broker, wanted, 1) if letter.id == wanted] if broker else []
        if not broker or not found or found[0].value_base64 is None:
            raise InvalidInput(f"there is no dead letter {wanted}, or it holds no value to send")
        records.append(resent(found[0], broker.topics, call.runtime.journal.keyring))
    return Resent(sent=len(broker.send(records)) if broker else 0)


def _read(broker: Broker, start: int, most: int) -> list[Letter]:
    place, letters = (broker.topics.dead_letters.name, 0), []
    for record in broker.read(place, start, broker.ends([place])[place], most):
        with suppress(ValidationError):
            letters.append(
                Letter(id=record.offset, **dict(DeadLetter.model_validate_json(record.value or b"")))
            )
    return letters
