"""Which facts hold, and which have been replaced, repeated or only played.

That is a function of the facts that are present, worked out again for each family that a batch has touched.
So a late turn takes its proper place, and forgetting the newer fact makes the older one hold again.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hebbflow_agents.fold.slice import Slice
from hebbflow_schemas.names import REF_WIDTH
from hebbflow_schemas.queries import under
from hebbflow_schemas.readings import PAIR_WIDTH
from hebbflow_schemas.rows import MemoryRow, Outdated
from hebbflow_schemas.times import DAY, MINUTE

LONGEST_PLAY = {"opens": DAY, "implies": 30 * MINUTE, "closes": -1}
"""How long an unclosed role-play lasts. One that nobody asked for hides real facts if it is wrong."""
_ALL_FAMILIES = ("fact", "rule", "commitment")


def mend_facts(state: Slice) -> None:
    """Run once a batch's records have been folded. Like them, it may raise `NotLoaded`."""
    families, gone = _touched(state)
    if not families:
        return
    scopes = sorted({scope for scope, _ in families})
    of_frames = [under(MemoryRow, "frames", scope) for scope in scopes]
    of_facts = [under(MemoryRow, "family", f"{scope}{family}:") for scope, family in families]
    state.require([*of_frames, *of_facts])
    frames = dict(zip(scopes, state.scan_many(of_frames), strict=True))
    changed = []
    for (scope, _), facts in zip(families, state.scan_many(of_facts), strict=True):
        as_folded = {fact.ref: fact for fact in facts}
        settled = succession(facts, frames[scope])
        # One that this batch has rewritten may have a new span, or be of a turn that was itself rewritten.
        changed += [new for new in settled if new != as_folded[new.ref] or new != state.before(new)]
    for fact in changed:
        state.put(fact)
    _mark_turns(state, [*map(unsettled, gone), *changed])


def unsettled(memory: MemoryRow, *, played: bool = False) -> MemoryRow:
    return replace(
        memory, replaced_by=None, replaced_at=None, repeated_at=None, current_in=None, played=played
    )


def played(memory: MemoryRow, frames: Iterable[MemoryRow]) -> bool:
    """Whether this was said inside a role-play. `frames` are the turns that open and close them."""
    earlier = [f for f in frames if f.conversation_id == memory.conversation_id and _when(f) <= _when(memory)]
    closed = max((_when(frame) for frame in earlier if frame.frame == "closes"), default=(-1, ""))
    return any(f.frame and _when(f) > closed and memory.at - f.at <= LONGEST_PLAY[f.frame] for f in earlier)


def behind(memory: MemoryRow, family: Sequence[MemoryRow]) -> list[MemoryRow]:
    """The repeats and earlier versions that would hold again, one after another, if this one were removed."""
    found = {memory.ref: memory}
    for fact in sorted(family, key=_when, reverse=True):
        repeats = fact.repeated_at is not None and any(fact.value == other.value for other in found.values())
        if fact.kind == memory.kind and (repeats or fact.replaced_by in found):
            found[fact.ref] = fact
    return [fact for fact in found.values() if fact.ref != memory.ref]


def succession(facts: Sequence[MemoryRow], frames: Sequence[MemoryRow]) -> list[MemoryRow]:
    """One family's facts, each with what has become of it."""
    settled, speakers = [], defaultdict(list)
    for fact in sorted(facts, key=lambda fact: (*_when(fact), fact.received_at, fact.ref)):
        fresh = unsettled(fact, played=played(fact, frames))
        if fresh.played or fresh.withheld_by or fresh.kind == "commitment":
            settled.append(fresh)
        else:
            speakers[fact.whose].append(fresh)
    return settled + [fact for own in speakers.values() for fact in _in_succession(own)]


def _in_succession(facts: list[MemoryRow]) -> list[MemoryRow]:
    """They come oldest first. A fact that is repeated shares the fate of its repeat."""
    repeats, replaces = _relations(facts)
    for n in reversed(range(len(facts))):
        again, ended = (int(row[n].argmax()) if row[n].any() else None for row in (repeats, replaces))
        if again is not None and (ended is None or again < ended):
            fate = {
                name: getattr(facts[again], name) for name in ("replaced_by", "replaced_at", "current_in")
            }
            facts[n] = replace(facts[n], repeated_at=facts[again].at, **fate)
        elif ended is not None:
            new = facts[ended]
            now = new.current_in or (new.reads[0] if new.span else new.ref)
            facts[n] = replace(facts[n], replaced_by=new.ref, replaced_at=new.at, current_in=now)
    return facts


def _relations(facts: Sequence[MemoryRow]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each fact and each later one: whether that repeats it, and whether it replaces it."""

    def same(earlier: Iterable[object], later: Iterable[object] | None = None) -> NDArray[np.bool_]:
        numbers: dict[object, int] = {}
        rows = [numbers.setdefault(value, len(numbers)) if value else -1 for value in earlier]
        columns = rows if later is None else [numbers.get(value, -1) for value in later]
        return np.equal.outer(rows, columns) & (np.array(rows) >= 0)[:, None]

    def matrix(vectors: Iterable[bytes]) -> NDArray[np.float32]:
        """Sums of these small whole numbers are exact, so every machine gives the same result."""
        joined = b"".join(vector or bytes(PAIR_WIDTH) for vector in vectors)
        return np.frombuffer(joined, np.int8).reshape(-1, PAIR_WIDTH).astype(np.float32)

    together = same(fact.span and fact.reads[0] for fact in facts)
    later = np.triu(~together, 1)
    repeats = same(
        (fact.kind, fact.pinned, fact.slot, fact.value or fact.version, *fact.periods) for fact in facts
    )
    scores = matrix(fact.gist for fact in facts) @ matrix(fact.ends for fact in facts).T
    by_meaning, on_subject = scores > 0, same(fact.subject for fact in facts)
    # The facts of one turn colour each other's vectors, so a change is about the one that it fits best.
    for n in np.flatnonzero(together.sum(axis=1) > 1).tolist():
        if facts[n].subject:
            by_meaning[n] &= on_subject[n] | (scores[n] >= scores[together[n]].max(axis=0))
    by_slot = same(  # a pin whose slot is a subject corrects what was read about that subject
        (fact.slot or fact.subject for fact in facts), (fact.exclusive and fact.slot for fact in facts)
    )
    by_name = same((fact.id for fact in facts), (fact.revises for fact in facts))
    confirms = np.array([fact.mode in ("confirmed", "integration") for fact in facts])
    repeats |= by_name & confirms
    return later & repeats, later & ~repeats & (by_meaning | by_slot | by_name)


def _when(memory: MemoryRow) -> tuple[int, str]:
    return memory.plausible_at, memory.tiebreak or "~"


def _touched(state: Slice) -> tuple[list[tuple[str, str]], list[MemoryRow]]:
    """The scope and name of each family that may have changed, and the replaced facts that left theirs."""
    families, gone = set(), []
    for write in state.writes:
        if isinstance(now := write.row, MemoryRow):
            was = state.before(now)
            for row in filter(None, (was, now)):
                if family := row.family:
                    families.add((row.scope, family[len(row.scope) : -REF_WIDTH - 1]))
                elif row.frame and (
                    write.delete or not was or was.frames != now.frames or was.frame != now.frame
                ):
                    families.update((row.scope, family) for family in _ALL_FAMILIES)
            gone += [was] if was and was.current_in and (write.delete or not now.family) else []
    return sorted(families), gone


def _mark_turns(state: Slice, facts: Sequence[MemoryRow]) -> None:
    """A turn lists its outdated facts, so that a recall can tell without reading them."""
    quoting = [fact for fact in facts if fact.span]
    state.get_many(MemoryRow, [fact.owner + fact.reads[0] for fact in quoting])
    for fact in quoting:
        if fact.span and (turn := state.get(MemoryRow, fact.owner + fact.reads[0])):
            outdated = [other for other in turn.outdated if other.fact != fact.ref]
            outdated += (
                [Outdated(fact.ref, *fact.span, fact.replaced_at or 0, fact.current_in)]
                if fact.current_in
                else []
            )
            if (outdated := sorted(outdated, key=lambda each: (each.start, each.fact))) != turn.outdated:
                state.put(replace(turn, outdated=outdated))
