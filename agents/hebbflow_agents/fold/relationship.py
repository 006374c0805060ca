"""A relationship is five numbers with inertia. They are part of the fold, so they are not settings."""

from hebbflow_schemas.records import Happened, Record
from hebbflow_schemas.rows import Moment
from hebbflow_schemas.times import DAY

STRANGERS = {"trust": 0.5, "affection": 0.5, "guardedness": 0.5, "respect": 0.5, "stability": 0.5}

LONGEST_STEP = 0.05
LONGEST_BURST = 0.10
"""The most that a number moves in a burst. The allowance comes back over a day."""
WRONG_CLOCK = 30 * DAY
"""An event dated further ahead than this does not hold back the allowance of those that follow."""

FORCES = {
    "kept": {"trust": 0.6, "respect": 0.3, "guardedness": -0.3, "stability": 0.2},
    "broken": {"trust": -1.0, "respect": -0.5, "guardedness": 0.6, "stability": -0.4},
}


def next_moment(last: Moment | None, record: Record, happened: Happened) -> Moment:
    before = last.after if last else STRANGERS
    since = last.strained_at if last else record.at
    if since > max(record.at, record.received_at) + WRONG_CLOCK:
        since = max(record.at, record.received_at)
    strained_at = max(record.at, since)  # a late event counts, but brings no allowance with it
    eased = LONGEST_BURST * (strained_at - since) / DAY
    inertia = 0.5 + 0.4 * before["stability"]
    after, strain = {}, {}
    for side, value in before.items():
        spent = max(last.strain[side] - eased, 0.0) if last else 0.0
        force = happened.forces.get(side, 0.0)
        step = min(abs(force) * LONGEST_STEP * 2 * (1 - inertia), LONGEST_BURST - spent)
        after[side] = round(min(max(value + (step if force > 0 else -step), 0.0), 1.0), 9)
        strain[side] = round(spent + abs(after[side] - value), 9)
    return Moment(
        owner=record.owner,
        event_id=record.event_id,
        agent_id=record.agent_id,
        number=last.number + 1 if last else 1,
        at=record.at,
        what=happened.what,
        subject=happened.subject,
        forces=happened.forces,
        evidence=happened.evidence,
        by=happened.by,
        after=after,
        strain=strain,
        strained_at=strained_at,
    )
