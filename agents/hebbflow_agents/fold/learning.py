"""Folding recalls and sleep.

Edges and traces depend on refs and numbers alone. They never look at a memory, or at whether there is one,
so they come out the same after a turn's record has been erased from the journal.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, product

from msgspec.structs import replace

from hebbflow_agents.fold import association, schedule
from hebbflow_agents.fold.minds import mind_of, roused
from hebbflow_agents.fold.points import point_ids
from hebbflow_agents.fold.slice import FoldRules, Slice
from hebbflow_agents.fold.succession import unsettled
from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas.queries import Get, Links, Query
from hebbflow_schemas.records import Entry, Recalled, Record, Slept
from hebbflow_schemas.rows import Edge, LastRecall, MemoryRow, Trace

LEADERS = 3
MOST_LINKED = 12
"""One report links at most this many memories: its pairs grow with the square."""


def needs(record: Record, rules: HebbianRules) -> list[Query]:
    owner, body = record.owner, record.body
    if isinstance(body, Recalled):
        linked = [*body.shown[: rules.shown_top], *body.used[:MOST_LINKED], *body.unhelpful]
        linked += body.passed_over
        traced, read = [*body.shown, *body.used, *linked], []
    elif isinstance(body, Slept):
        linked = [*body.reviewed, *body.archived, *(ref for a, b, _ in body.adjusted for ref in (a, b))]
        traced, read = [*linked, *body.demoted], [*body.archived, *(ref for ref, _, _ in body.appraised)]
    else:
        return []
    return [
        *(Links(owner, ref) for ref in linked),
        *(Get(Trace, owner + ref) for ref in traced),
        *(Get(MemoryRow, owner + ref) for ref in read),
    ]


def fold_recalled(state: Slice, entry: Entry, record: Record, body: Recalled, rules: FoldRules) -> None:
    owner, at, hebbian = record.owner, record.at, rules.hebbian
    top, used = body.shown[: hebbian.shown_top], body.used[:MOST_LINKED]
    for a, b in combinations(top, 2):
        _change(state, record, a, b, lambda edge: association.shown_together(edge, len(top) - 1, at, hebbian))
    for a, b in combinations(used, 2):
        _change(state, record, a, b, lambda edge: association.used_together(edge, at, hebbian))
    for a, b in product(body.passed_over[:LEADERS], used):
        _change(state, record, a, b, lambda edge: association.led_to(edge, at, hebbian))
    for ref, edge in ((bad, link) for bad in body.unhelpful for link in state.links(owner, bad)):
        # With nothing reported as used, there is no telling which edge misled, so all of them give way.
        if not used or edge.other(ref) in used:
            state.put(association.misled(edge, at, hebbian))
    _prune(state, record, [*top, *used, *body.unhelpful, *body.passed_over], hebbian)

    for ref in dict.fromkeys([*body.shown, *body.used, *body.unhelpful, *body.passed_over]):
        trace, was_used = _trace(state, owner, ref), ref in body.used
        state.put(
            replace(
                trace,
                shown=trace.shown + (ref in body.shown),
                used=trace.used + was_used,
                unhelpful=trace.unhelpful + (ref in body.unhelpful),
                passed_over=trace.passed_over + (ref in body.passed_over),
                used_at=max(trace.used_at, at) if was_used else trace.used_at,
                demotions=0 if was_used else trace.demotions,
                unreviewed=trace.unreviewed + 1,
            )
        )

    mind = mind_of(state, record)
    if body.used or body.unhelpful:
        mind = replace(mind, reports_use=mind.reports_use or not body.inferred)
        if mind.last_recall and body.recall_id in (None, mind.last_recall.recall_id):
            mind = replace(mind, last_recall=replace(mind.last_recall, recall_id=""))  # nothing left to infer
    else:
        mind = replace(mind, last_recall=LastRecall(body.recall_id or record.event_id, at, body.shown[:10]))
    state.put(roused(mind, record, rules))


def fold_slept(state: Slice, entry: Entry, record: Record, body: Slept, rules: FoldRules) -> None:
    owner, at, hebbian = record.owner, record.at, rules.hebbian
    for a, b, change in body.adjusted:
        _change(state, record, a, b, lambda edge, by=change: association.adjusted(edge, by, at, hebbian))
        state.put(_trace(state, owner, a))
        state.put(_trace(state, owner, b))
    _prune(state, record, [*body.reviewed, *(ref for a, b, _ in body.adjusted for ref in (a, b))], hebbian)
    for ref in body.reviewed:
        if trace := state.get(Trace, owner + ref):
            state.put(replace(trace, unreviewed=0, demotions=trace.demotions + (ref in body.demoted)))

    for ref, version, priority in body.appraised:
        memory = state.get(MemoryRow, owner + ref)
        if memory and memory.version == version:
            state.put(replace(memory, priority=priority))
    for ref in body.archived:
        for edge in state.links(owner, ref):  # nothing would touch them again, so they would never be pruned
            state.delete(edge)
            state.counts["edges_pruned"] += 1
        if memory := state.get(MemoryRow, owner + ref):
            state.removed_points += point_ids(replace(memory, cues=[]))
            state.put(replace(unsettled(memory), archived=True, points=None))

    now = record.reimported_at or record.received_at
    state.put(schedule.after_cycle(mind_of(state, record), body, at, now, rules.schedule))


def _trace(state: Slice, owner: str, ref: str) -> Trace:
    return state.get(Trace, owner + ref) or Trace(owner=owner, ref=ref)


def _change(state: Slice, record: Record, a: str, b: str, rule: Callable[..., Edge]) -> None:
    existing = next((edge for edge in state.links(record.owner, a) if edge.other(a) == b), None)
    edge = rule(existing or association.unformed(record.owner, a, b, record.at))
    if edge != existing:
        state.put(edge)
        state.counts["edges_strengthened"] += existing is None or edge.weight > existing.weight


def _prune(state: Slice, record: Record, refs: Iterable[str], rules: HebbianRules) -> None:
    for ref in dict.fromkeys(refs):
        for edge in association.surplus(state.links(record.owner, ref), record.at, rules):
            state.delete(edge)
            state.counts["edges_pruned"] += 1
