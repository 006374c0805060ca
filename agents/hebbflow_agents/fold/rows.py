"""From a record to a memory: all that can be read off one text, without looking at any other."""

import re

from hebbflow_agents.speech.facts import statements_in
from hebbflow_agents.speech.frames import frame_of
from hebbflow_agents.text.dates import periods
from hebbflow_agents.text.terms import names, terms
from hebbflow_schemas.names import fingerprint, ref_of
from hebbflow_schemas.records import Derived, Record, Said
from hebbflow_schemas.rows import MemoryRow, Statement, natural_order, stamp
from hebbflow_schemas.times import day_of

MOST_NAMES = 24

_PERSON = re.compile(r"\b(?:(i|my|we|our|me)|your?)\b")


def personal_share(text: str) -> float:
    """People are asked about what they said of themselves far more than about what they said of others."""
    found = _PERSON.findall(text.lower())
    return round((len(found) - found.count("")) / (len(found) + 1), 3)


def version_of(text: str, revision: int = 0) -> str:
    return fingerprint(revision, text, width=12)


def subject_of(said: Said) -> str:
    """Whom a turn's "I" means: in a group, each author has facts of their own."""
    return said.author_id or said.speaker or ""


def row_of_turn(record: Record, said: Said) -> MemoryRow:
    text, by_user = said.text, said.role == "user"
    return MemoryRow(
        owner=record.owner,
        ref=ref_of(record.owner, said.id),
        id=said.id,
        agent_id=record.agent_id,
        version=version_of(text, said.revision),
        text=text,
        at=record.at,
        received_at=record.received_at,
        utc_offset=said.utc_offset,
        conversation_id=said.conversation_id,
        tiebreak=natural_order(said.id) if said.named else stamp(record.received_at),
        role=said.role,
        speaker=said.speaker,
        subject=subject_of(said),
        author_id=said.author_id,
        author=said.author,
        revision=said.revision,
        metadata=said.metadata,
        passages=said.passages,
        terms=[" ".join(terms(text[start:end])) for start, end in said.passages],
        personal=[personal_share(text[start:end]) for start, end in said.passages],
        names=names(text)[:MOST_NAMES],
        periods=periods(text, day_of(record.at, said.utc_offset)),
        statements=statements_in(text) if by_user else [],
        frame=frame_of(text) if by_user else None,
        events=[record.event_id],
    )


def row_of_derived(record: Record, derived: Derived) -> MemoryRow:
    text = derived.text
    statement = Statement(
        "preference" if derived.kind == "preference" else "fact",
        *(derived.slot, derived.value, 0, len(text), derived.exclusive),
    )
    return MemoryRow(
        owner=record.owner,
        ref=ref_of(record.owner, derived.id),
        id=derived.id,
        agent_id=record.agent_id,
        version=version_of(text),
        text=text,
        at=record.at,
        received_at=record.received_at,
        kind=derived.kind,
        utc_offset=derived.utc_offset,
        conversation_id=derived.conversation_id,
        role="assistant" if derived.kind == "commitment" else "user",
        speaker=derived.speaker,
        subject=derived.subject,
        passages=[(0, len(text))],
        terms=[" ".join(terms(text))],
        personal=[personal_share(text)],
        periods=periods(text, day_of(record.at, derived.utc_offset)),
        statements=[statement] if derived.slot else [],
        sources=derived.sources,
        reads=sorted(derived.reads),
        due_at=derived.due_at,
        revises=derived.revises,
        mode=derived.mode,
        by_model=derived.by_model,
        priority=derived.priority,
        events=[record.event_id],
    )
