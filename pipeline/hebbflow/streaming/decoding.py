"""From one record of an input topic to journal records, or to a dead letter."""

from base64 import b64encode
from contextlib import suppress
from typing import Any

from hebbflow import clock
from hebbflow.logs import trace_in
from hebbflow.settings import Settings
from hebbflow.streaming.broker import Inbound, Outbound
from hebbflow.streaming.topics import Topics
from hebbflow_agents.intake import Arrival, record_of_command, record_of_recall, records_of_turn
from hebbflow_agents.mapping import map_event, unwrap_cloud_event
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import Command, DeadLetter, RecallEvent, Turn
from hebbflow_schemas.parsing import load_json, parse
from hebbflow_schemas.records import Record
from hebbflow_schemas.times import moment_of

FIRST_RECEIVED = "hebbflow-first-received"
"""A header on a dead letter that is sent again, so that an erasure since then still refuses it."""
LARGEST_KEPT = 4 * 2**20


class Decoder:
    def __init__(self, settings: Settings, topics: Topics) -> None:
        self._settings, self._topics = settings, topics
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
        value = None if inbound.value is None else load_json(inbound.value)
        mappings = [mapping for mapping in self._settings.mappings if mapping.topic == inbound.topic]
        if mappings:
            events = [event for mapping in mappings if (event := map_event(mapping, inbound.key, value))]
        elif value is None:
            raise InvalidInput("the record has no value")
        else:
            events = [(self._kinds[inbound.topic], unwrap_cloud_event(value))]  # type: ignore[list-item]
        arrival = _arrival(inbound, value)
        return [record for kind, fields in events for record in self._records(kind, fields, arrival)]

    def dead_letter(self, inbound: Inbound, reason: str) -> Outbound:
        def kept(data: bytes | None) -> str | None:
            return b64encode(data).decode() if data is not None and len(data) <= LARGEST_KEPT else None

        letter = DeadLetter(
            topic=inbound.topic,
            partition=inbound.partition,
            offset=inbound.offset,
            received_at=moment_of(_arrival(inbound, None).received_at),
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


def _arrival(inbound: Inbound, value: Any) -> Arrival:
    """The broker's clock counts milliseconds, so the offset orders the records within one."""
    headers = dict(inbound.headers)
    plausible = (
        0 < inbound.millis * 1000 < clock.now() + 60_000_000
    )  # on a platform's topic, a producer sets it
    received_at = inbound.millis * 1000 + inbound.offset % 1000 if plausible else clock.now()
    if FIRST_RECEIVED in headers:
        with suppress(TypeError, ValueError):
            received_at = min(received_at, max(int(headers[FIRST_RECEIVED]), 0))
    stated = value.get("traceparent") if isinstance(value, dict) else None
    trace = trace_in(headers.get("traceparent") or (stated if isinstance(stated, str) else None))
    place = f"{inbound.topic}/{inbound.partition}/{inbound.offset}/{inbound.millis}"
    return Arrival(inbound.topic, received_at, place, trace)
