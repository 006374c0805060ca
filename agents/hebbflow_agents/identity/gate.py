"""The continuity gate. Its verdict comes from signed evidence, never from what a model says of itself."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from hebbflow_agents.identity.relationship import next_moment
from hebbflow_agents.reading import row_of_derived, row_of_turn
from hebbflow_agents.text.terms import names, terms
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.records import Derived, Happened, Record, Said
from hebbflow_schemas.rows import MemoryRow, Moment
from hebbflow_schemas.times import DAY

Status = Literal["PASS", "WARN", "FAIL"]

LONGEST_SILENCE = 365 * DAY
LEAST_TRUST = 0.25
LEAST_SUPPORT = 0.6
APPROVAL_LASTS = DAY

_READING = re.compile(r"(?:read|recall|list|get|view)(?:[_.:-]\w+)?", re.I)
_RECOLLECTING = frozenset(
    terms("remember recall told mentioned said talked time last ago together back first")
)


@dataclass(frozen=True)
class Evidence:
    memories: Sequence[MemoryRow]
    moments: Sequence[Moment]
    """The latest, oldest first, with no gap unless one has gone missing."""
    signed: Mapping[str, Record | None]
    """By event id: what the journal holds, or None where it is missing, altered or unreadable."""
    expected_moments: int
    unknown: Sequence[str] = ()
    unsupported: Sequence[int] = ()
    last_spoke_at: int | None = None
    overwrites: bool = False


def only_reads(action: str) -> bool:
    return bool(_READING.fullmatch(action))


def action_name(action: str) -> str:
    return fingerprint("action", action)


def supports(claim: str, memories: Iterable[MemoryRow]) -> bool:
    """Whether one memory bears a claim out, names and all. A model's own past words are no evidence."""
    claimed, named = set(terms(claim)) - _RECOLLECTING, set(names(claim))
    for memory in memories:
        if memory.kind in ("commitment", "core", "identity") or (memory.kind, memory.role) == (
            "turn",
            "user",
        ):
            heard = set(" ".join(memory.terms).split()) | set(terms(memory.speaker or ""))
            if named <= heard and len(claimed & heard) >= LEAST_SUPPORT * len(claimed):
                return True
    return False


def judge(evidence: Evidence, now: int) -> tuple[Status, list[str]]:
    if faults := list(_faults(evidence)):
        return "FAIL", faults
    doubts = []
    if evidence.last_spoke_at is not None and now - evidence.last_spoke_at > LONGEST_SILENCE:
        doubts.append(f"the user has been silent for {(now - evidence.last_spoke_at) // DAY} days")
    if evidence.moments and evidence.moments[-1].after["trust"] < LEAST_TRUST:
        doubts.append(f"trust is under {LEAST_TRUST}")
    if evidence.overwrites:
        doubts.append("it changes an identity that the user already knows")
    return ("WARN", doubts) if doubts else ("PASS", ["the evidence is whole"])


def unspent_approval(moments: Sequence[Moment], action: str, now: int) -> Moment | None:
    spent, name = {moment.subject for moment in moments if moment.what == "spent"}, action_name(action)
    fresh = (m for m in moments if m.what == "approved" and abs(now - m.at) <= APPROVAL_LASTS)
    return next((moment for moment in fresh if moment.subject == name and moment.event_id not in spent), None)


def _faults(evidence: Evidence) -> Iterator[str]:
    for memory_id in evidence.unknown:
        yield f"the evidence {memory_id!r} is not one of this user's memories with this agent"
    for number in evidence.unsupported:
        yield f"claim {number} is of a shared past that is not stored"
    shown = {memory.events[0] for memory in evidence.memories} | {m.event_id for m in evidence.moments}
    for event_id, record in evidence.signed.items():
        if record is None:
            yield f"the journal record of event {event_id} is missing, altered or unreadable"
        elif event_id not in shown and isinstance(record.body, Derived):
            yield f"the memory {record.body.id} is in the journal and missing from the graph"
    for memory in evidence.memories:
        if not _as_signed(memory, evidence.signed.get(memory.events[0])):
            yield f"the memory {memory.id!r} is not as it was signed"
    last = None
    for moment in evidence.moments:
        record = evidence.signed.get(moment.event_id)
        anchors = (
            last is None and moment.number > 1
        )  # the oldest that is looked at has nothing to follow from
        whole = (
            record and isinstance(record.body, Happened) and next_moment(last, record, record.body) == moment
        )
        if not (whole or anchors):
            yield f"moment {moment.number} of the relationship is not as it was signed"
        last = moment
    if (last.number if last else 0) < evidence.expected_moments:
        yield "the latest moments of the relationship are missing"


def _as_signed(memory: MemoryRow, record: Record | None) -> bool:
    if record is None or not isinstance(record.body, Said | Derived):
        return False
    body = record.body
    signed = row_of_turn(record, body) if isinstance(body, Said) else row_of_derived(record, body)
    fields = ("id", "agent_id", "kind", "role", "text", "terms", "at", "sources", "due_at")
    return all(getattr(memory, field) == getattr(signed, field) for field in fields)
