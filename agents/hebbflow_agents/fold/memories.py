"""Folding the records that hold text or vectors."""

from msgspec.structs import replace

from hebbflow_agents.fold.association import LABILE
from hebbflow_agents.fold.erasure import dispose, remove
from hebbflow_agents.fold.minds import mind_of, roused
from hebbflow_agents.fold.rows import row_of_derived, row_of_turn
from hebbflow_agents.fold.slice import FoldRules, Slice
from hebbflow_agents.indexing import point_id, point_ids, points_of
from hebbflow_schemas.records import Cued, Derived, Embedded, Entry, Record, Said, Vectors
from hebbflow_schemas.rows import RESTORED, MemoryRow


def fold_said(state: Slice, entry: Entry, record: Record, said: Said, rules: FoldRules) -> None:
    memory, mind = row_of_turn(record, said), mind_of(state, record)
    if edited := state.get(MemoryRow, memory.key):
        remove(state, [edited], entry, "edited")
    recall = mind.last_recall
    if recall and abs(record.at - recall.at) <= LABILE:
        memory = replace(memory, prompted_by=recall.shown)
        if said.role == "assistant":
            state.replies.append((memory, recall))
            mind = replace(mind, last_recall=replace(recall, recall_id=""))  # nothing left to infer
    _index(state, memory, entry, record, said.vectors, rules)
    state.put(roused(replace(mind, user_id=said.user_id), record, rules))


def fold_derived(state: Slice, entry: Entry, record: Record, derived: Derived, rules: FoldRules) -> None:
    memory = row_of_derived(record, derived)
    for read in derived.reads:
        source = state.get(MemoryRow, record.owner + read)
        if source and memory.ref not in source.dependents:
            state.put(replace(source, dependents=[*source.dependents, memory.ref]))
    if derived.vectors:
        _index(state, memory, entry, record, derived.vectors, rules)
    else:  # standing memories are in every context, so nothing searches for them
        state.put(memory)
    state.put(mind_of(state, record))


def fold_embedded(state: Slice, entry: Entry, record: Record, body: Embedded, rules: FoldRules) -> None:
    memory = _present(state, record, body.ref)
    memory = replace(memory, events=[*memory.events, record.event_id])
    if body.restores:
        memory = replace(memory, priority=RESTORED)
    if body.restores or (not memory.archived and body.vectors.embedder == rules.embedder):
        state.removed_points += point_ids(replace(memory, cues=[]))
        _index(state, replace(memory, archived=False), entry, record, body.vectors, rules)
    else:
        state.put(memory)


def fold_cued(state: Slice, entry: Entry, record: Record, cued: Cued, rules: FoldRules) -> None:
    memory = _present(state, record, cued.ref)
    if cued.vectors.embedder != rules.embedder or not rules.hebbian.cues:
        # After a migration it has no point, but erasure must still find its record.
        state.put(replace(memory, events=[*memory.events, record.event_id]))
        return
    cues = [*memory.cues, (record.event_id, entry.key)]
    oldest = max(len(cues) - rules.hebbian.cues, 0)
    for event_id, key in cues[:oldest]:
        dispose(state, record.owner, event_id, entry, "displaced")
        state.removed_points.append(point_id(memory.ref, key, 0))
    state.put(replace(memory, cues=cues[oldest:]))
    state.added_points += points_of(memory, entry, record, rules.embedder)


def _index(
    state: Slice, memory: MemoryRow, entry: Entry, record: Record, vectors: Vectors | None, rules: FoldRules
) -> None:
    lacks_vectors = vectors is None or vectors.embedder != rules.embedder
    state.put(replace(memory, points=entry.key, lacks_vectors=lacks_vectors))
    state.added_points += points_of(memory, entry, record, rules.embedder)


def _present(state: Slice, record: Record, ref: str) -> MemoryRow:
    memory = state.get(MemoryRow, record.owner + ref)
    assert memory, "admission refuses vectors for a memory that is gone"
    return memory
