"""A commitment is a derived memory. Its fate is a moment of the relationship, and it has only one."""

from collections.abc import Sequence

from msgspec.structs import replace

from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.results import Commitment
from hebbflow_schemas.rows import MemoryRow, Moment
from hebbflow_schemas.times import DAY, moment_of

OPEN = ("made", "due")


def resolution_id(ref: str) -> str:
    return fingerprint("resolved", ref)


def rescheduled(promise: MemoryRow, facts: Sequence[MemoryRow]) -> MemoryRow:
    """A promise about a day that the user has since corrected moves with that day."""
    by_ref = {fact.ref: fact for fact in facts}
    for old in facts if promise.due_at else ():
        new = old
        while later := by_ref.get(new.replaced_by or ""):
            new = later
        days = [
            (was, now) for was in old.periods if was in promise.periods for now in new.periods if now != was
        ]
        if days and new.at >= promise.at and promise.due_at:
            (was, _), (now, _) = days[0]
            return replace(promise, due_at=promise.due_at + (now - was) * DAY)
    return promise


def commitment_of(promise: MemoryRow, resolution: Moment | None, now: int) -> Commitment:
    """Time alone makes a promise due, never broken: only the platform knows whether it was kept."""
    pending = "due" if promise.due_at is not None and promise.due_at <= now else "made"
    return Commitment.model_validate(
        {
            "id": promise.id,
            "text": promise.text,
            "status": resolution.what if resolution else pending,
            "made_at": moment_of(promise.at, promise.utc_offset),
            "due_at": None if promise.due_at is None else moment_of(promise.due_at, promise.utc_offset),
            "resolved_at": moment_of(resolution.at) if resolution else None,
            "sources": promise.sources,
        }
    )
