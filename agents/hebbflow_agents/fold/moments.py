"""Folding the moments of a relationship."""

from msgspec.structs import replace

from hebbflow_agents.fold.minds import mind_of
from hebbflow_agents.fold.relationship import next_moment
from hebbflow_agents.fold.slice import FoldRules, Slice
from hebbflow_schemas.queries import Scan
from hebbflow_schemas.records import Entry, Happened, Record
from hebbflow_schemas.rows import Moment, stamp


def fold_happened(state: Slice, entry: Entry, record: Record, body: Happened, rules: FoldRules) -> None:
    mind = mind_of(state, record)
    last = state.scan(
        Scan(Moment, "history", mind.key + stamp(mind.moments), mind.key + stamp(mind.moments + 1))
    )
    state.put(next_moment(last[0] if last else None, record, body))
    state.put(replace(mind, moments=mind.moments + 1))
