"""Keeping a mind's sleep schedule as records arrive."""

from msgspec.structs import replace

from hebbflow_agents.fold import schedule
from hebbflow_agents.fold.slice import FoldRules, Slice
from hebbflow_schemas.names import scope_of
from hebbflow_schemas.records import Record
from hebbflow_schemas.rows import Mind


def mind_of(state: Slice, record: Record) -> Mind:
    stored = state.get(Mind, scope_of(record.owner, record.agent_id))
    return stored or Mind(owner=record.owner, agent_id=record.agent_id)


def roused(mind: Mind, record: Record, rules: FoldRules) -> Mind:
    heard_at = max(mind.heard_at, record.reimported_at or record.received_at)
    awake_since = mind.awake_since or heard_at
    due_at = schedule.after_activity(mind.key, heard_at, awake_since, rules.schedule)
    return replace(mind, heard_at=heard_at, heard_from=record.source, awake_since=awake_since, due_at=due_at)
