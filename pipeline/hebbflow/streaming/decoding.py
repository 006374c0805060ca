"""From one record of an input topic to journal records, or to a dead letter."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

import msgspec

from hebbflow import clock
from hebbflow.logs import trace_in
from hebbflow.settings import Settings
from hebbflow.streaming.broker import Inbound, Outbound, Place
from hebbflow.streaming.topics import Topics
from hebbflow_agents.intake import Arrival, record_of_command, record_of_recall, records_of_turn
from hebbflow_agents.mapping import map_event, unwrap_cloud_event
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import Command, DeadLetter, RecallEvent, Turn
from hebbflow_schemas.parsing import load_json, parse
from hebbflow_schemas.records import Record
from hebbflow_schemas.times import MINUTE, SECOND, micros, moment_of

ORIGIN = "hebbflow-origin"
"""A header on a dead letter that is sent again: where and when it first came."""
LARGEST_KEPT = 4 * 2**20


class Decoder:
    def __init__(self, settings: Settings, topics: Topics) -> None:
        self._settings, self._topics = settings, topics
        self._last: dict[Place, int] = {}
        self._kinds = {
            topics.turns.name: "turn",
            topics.backfill.name: "turn",
            topics.recalls.name: "recall",
            topics.commands.name: "command",
        }

    def live_topics(self) -> list[str]:
        return sorted(
            {*self._kinds, *(m.topic for m in self._settings.mappings)} - {self._topics.backfill.name}
        )

    def kind_of(self, topic: str) -> str:
        return self._kinds.get(topic, "mapped")

    def records(self, inbound: Inbound) -> list[Record]:
        inbound = _as_first_sent(inbound)
        value = None if inbound.value is None else load_json(inbound.value)
        mappings = [mapping for mapping in self._settings.mappings if mapping.topic == inbound.topic]
        if mappings:
            events = [event for mapping in mappings if (event := map_event(mapping, inbound.key, value))]
        elif value is None or inbound.topic not in self._kinds:
            raise InvalidInput("the record has no value" if value is None else "its topic has no mapping")
        else:
            events = [(self._kinds[inbound.topic], unwrap_cloud_event(value))]  # type: ignore[list-item]
        arrival = self._arrival(inbound, value)
        return [record for kind, fields in events for record in self._records(kind, fields, arrival)]

    def dead_letter(self, inbound: Inbound, reason: str) -> Outbound:
        def kept(data: bytes | None) -> str | None:
            return b64encode(data).decode() if data is not None and len(data) <= LARGEST_KEPT else None

        inbound = _as_first_sent(inbound)
        letter = DeadLetter(
            topic=inbound.topic,
            partition=inbound.partition,
            offset=inbound.offset,
            received_at=moment_of(_received_at(inbound)),
            reason=reason,
            key_base64=kept((inbound.key or b"")[:4096] or None),
            value_base64=kept(inbound.value),
        )
        trace = [header for header in inbound.headers if header[0] == "traceparent" and trace_in(header[1])]
        return Outbound(self._topics.dead_letters.name, 0, None, letter.model_dump_json().encode(), trace[:1])

    def _records(self, kind: str, fields: Any, arrival: Arrival) -> list[Record]:
        limits = self._settings.limits
        if kind == "turn":
            return records_of_turn(parse(Turn, fields, limits), arrival, self._settings.intake)
        if kind == "recall":
            return [record_of_recall(parse(RecallEvent, fields, limits), arrival)]
        return [record_of_command(parse(Command, fields, limits), arrival)]

    def _arrival(self, inbound: Inbound, value: Any) -> Arrival:
        """The broker's clock counts milliseconds, so records that share one are set a microsecond apart."""
        received_at, last = _received_at(inbound), self._last.get((inbound.topic, inbound.partition), 0)
        if 0 <= last - received_at < SECOND:
            received_at = last + 1
        self._last[inbound.topic, inbound.partition] = received_at
        stated = value.get("traceparent") if isinstance(value, dict) else None
        trace = trace_in(
            dict(inbound.headers).get("traceparent") or (stated if isinstance(stated, str) else None)
        )
        place = f"{inbound.topic}/{inbound.partition}/{inbound.offset}/{inbound.millis}"
        return Arrival(inbound.topic, received_at, place, trace)


def resent(letter: DeadLetter, topics: Topics) -> Outbound:
    """Always through the turns topic: a platform's own topic has other readers, who must not see it again."""
    origin = [letter.topic, letter.partition, letter.offset, micros(letter.received_at) // 1000]
    key, value = (
        b64decode(part) if part is not None else None for part in (letter.key_base64, letter.value_base64)
    )
    return Outbound(topics.turns.name, None, key, value, [(ORIGIN, json.dumps(origin).encode())])


def _as_first_sent(inbound: Inbound) -> Inbound:
    """So that a letter sent twice counts once, and an erasure since it first came still refuses it."""
    for header in (value for name, value in inbound.headers if name == ORIGIN):
        with suppress(TypeError, ValueError):
            topic, partition, offset, millis = msgspec.json.decode(header, type=tuple[str, int, int, int])
            return inbound._replace(
                topic=topic, partition=partition, offset=offset, millis=min(millis, inbound.millis)
            )
    return inbound


def _received_at(inbound: Inbound) -> int:
    """On a platform's own topic it is the producer that sets the time, and it may be wrong."""
    now = clock.now()
    return inbound.millis * 1000 if 0 < inbound.millis * 1000 < now + MINUTE else now
