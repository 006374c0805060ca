"""A commitment is a derived memory. Its fate is a moment of the relationship, and it has only one."""

from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.results import Commitment
from hebbflow_schemas.rows import MemoryRow, Moment
from hebbflow_schemas.times import moment_of

OPEN = ("made", "due")


def resolution_id(ref: str) -> str:
    return fingerprint("resolved", ref)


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
