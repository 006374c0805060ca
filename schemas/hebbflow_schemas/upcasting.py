"""Decoding a record of any version that has been released. Each step turns one version into the next."""

from collections.abc import Callable
from typing import Any, get_args

import msgspec

from hebbflow_schemas.errors import NeedsUpgrade
from hebbflow_schemas.readings import FACT_SUBJECTS
from hebbflow_schemas.records import AnyBody, Record

Fields = dict[str, Any]

_SLOT_SUBJECTS = {
    slot: subject
    for subject, slots in {
        "contact": "address email",
        "job": "employer shift",
        "study": "school major",
        "partner": "relationship",
        "vehicle": "car",
        "gear": "phone uses",
        "date": "birthday",
        "routine": "when habit gym",
        "taste": "likes favourite",
        "money": "rent salary bank",
        "body": "weight record",
        "medication": "dose",
    }.items()
    for slot in slots.split()
}


def subject_of_slot(slot: str) -> str:
    """The subject of a pin's slot, or of one that format 1 read, such as `allergy:peanut`."""
    head = slot.partition(":")[0]
    return head if head in FACT_SUBJECTS else _SLOT_SUBJECTS.get(head, "misc")


def _said_1(body: Fields) -> Fields:
    """Version 2 may carry a reading. A turn without one is read in the background."""
    return body | {"is": "said.2"}


def _derived_1(body: Fields) -> Fields:
    """`subject` was whom it is about. Of the standing memories, only pins had no conversation."""
    standing = body.get("kind") in ("core", "instruction", "identity")
    return body | {
        "is": "derived.2",
        "whose": body.get("subject", ""),
        "subject": subject_of_slot(slot) if isinstance(slot := body.get("slot"), str) and slot else "",
        "pinned": standing and not body.get("conversation_id"),
    }


_STEPS: dict[str, Callable[[Fields], Fields]] = {"said": _said_1, "derived": _derived_1}
_CURRENT = {body.__struct_config__.tag for body in get_args(AnyBody)}
_PACKED, _JSON = msgspec.msgpack.Decoder(Record), msgspec.json.Decoder(Record)


def from_journal(data: bytes) -> Record:
    """The bytes bear a valid signature, so if they cannot be read, a newer release wrote them."""
    try:
        return _decoded(data, _PACKED.decode, msgspec.msgpack.decode)
    except msgspec.DecodeError:
        raise NeedsUpgrade(_newer("a journal record that this release cannot read")) from None


def from_export(line: str) -> Record:
    """Raises `msgspec.DecodeError` for a line that is no record."""
    return _decoded(line, _JSON.decode, msgspec.json.decode)


def _decoded(data: Any, current: Callable[[Any], Record], plain: Callable[[Any], Any]) -> Record:
    try:
        return current(data)
    except msgspec.ValidationError:
        fields = plain(data)
        body = fields.get("body") if isinstance(fields, dict) else None
        if not isinstance(body, dict) or not isinstance(body.get("is"), str):
            raise
    while step := _STEPS.get(body["is"]):
        body = step(body)
    if body["is"] not in _CURRENT:
        raise NeedsUpgrade(_newer(f"a record of the kind {body['is'][:40]!r}"))
    return msgspec.convert(fields | {"body": body}, Record)


def _newer(what: str) -> str:
    return f"there is {what}, from a newer hebbflow. Nothing was skipped. Upgrade hebbflow."
