"""Which facts hold, and which have been replaced, repeated or only played.

That is a function of the facts that are present, worked out again for each family that a batch has touched.
So a late turn takes its proper place, and forgetting the newer fact makes the older one hold again.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hebbflow_agents.fold.slice import Slice
from hebbflow_schemas.names import REF_WIDTH, scope_of
from hebbflow_schemas.queries import Query, Scan, under
from hebbflow_schemas.readings import PAIR_WIDTH
from hebbflow_schemas.records import Record, Said
from hebbflow_schemas.rows import MemoryRow, Outdated
from hebbflow_schemas.times import DAY, MINUTE

LONGEST_PLAY = {"opens": DAY, "implies": 30 * MINUTE, "closes": -1}
"""How long an unclosed role-play lasts. One that nobody asked for hides real facts if it is wrong."""
_ALL_FAMILIES = ("fact", "rule", "commitment")


class _Fate(NamedTuple):
    replaced_by: str | None = None
    replaced_at: int | None = None
    repeated_at: int | None = None
    current_in: str | None = None
    played: bool = False


_fate_of = attrgetter(*_Fate._fields)


def needs(record: Record) -> list[Query]:
    """What the commonest change, a turn that states a fact, will have to be compared with."""
    reading = record.body.reading if isinstance(record.body, Said) else None
    if not (reading and any(said.kind and said.subject for said in reading.statements)):
        return []
    scope = scope_of(record.owner, record.agent_id)
    return [_frames(scope), _family(scope, "fact")]


def mend_facts(state: Slice) -> None:
    """Run once a batch's records have been folded. Like them, it may raise `NotLoaded`."""
    families, gone = _touched(state)
    if not families:
        return
    scopes = sorted({scope for scope, _ in families})
    of_frames = list(map(_frames, scopes))
    of_facts = [_family(scope, family) for scope, family in families]
    state.require([*of_frames, *of_facts])
    frames = dict(zip(scopes, state.scan_many(of_frames), strict=True))
    changed = []
    for (scope, _), facts in zip(families, state.scan_many(of_facts), strict=True):
        as_folded = {fact.ref: fact for fact in facts}
        for new in succession(facts, frames[scope]):
            # One that this batch has rewritten may have a new span, or be of a rewritten turn.
            if new is not as_folded[new.ref] or (state.has_written(new) and new != state.before(new)):
                changed.append(new)
    for fact in changed:
        state.put(fact)
    _mark_turns(state, [*map(unsettled, gone), *changed])


def unsettled(memory: MemoryRow) -> MemoryRow:
    return replace(memory, **_Fate()._asdict())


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
    """One family's facts, each with what has become of it. Most are the very rows that were given."""
    fates, speakers = [], defaultdict(list)
    for fact in sorted(facts, key=lambda fact: (_when(fact), fact.received_at, fact.ref)):
        in_play = bool(frames) and played(fact, frames)
        if in_play or fact.withheld_by or fact.kind == "commitment":
            fates.append((fact, _Fate(played=in_play)))
        else:
            speakers[fact.whose].append(fact)
    for own in speakers.values():
        fates += zip(own, _fates(own), strict=True)
    return [fact if _fate_of(fact) == fate else replace(fact, **fate._asdict()) for fact, fate in fates]


def _fates(facts: Sequence[MemoryRow]) -> list[_Fate]:
    """They come oldest first. A fact that is repeated shares the fate of its repeat."""
    fates, never = [_Fate()] * len(facts), len(facts)
    if len(facts) > 1:
        repeats, ends = (np.where(each.any(axis=1), each.argmax(axis=1), never) for each in _relations(facts))
        for n in np.flatnonzero(np.minimum(repeats, ends) < never)[::-1].tolist():
            if repeats[n] < ends[n]:
                fates[n] = fates[repeats[n]]._replace(repeated_at=facts[repeats[n]].at)
            else:
                new = facts[ends[n]]
                now = fates[ends[n]].current_in or (new.reads[0] if new.span else new.ref)
                fates[n] = _Fate(replaced_by=new.ref, replaced_at=new.at, current_in=now)
    return fates


def _relations(facts: Sequence[MemoryRow]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each fact and each later one: whether that repeats it, and whether it replaces it."""

    def same(earlier: Iterable[object], later: Iterable[object] | None = None) -> NDArray[np.bool_]:
        numbers: dict[object, int] = {}
        rows = np.array([numbers.setdefault(v, len(numbers)) if v else -1 for v in earlier], np.int32)
        columns = rows if later is None else np.array([numbers.get(v, -1) for v in later], np.int32)
        return np.equal.outer(rows, np.where(columns < 0, -2, columns))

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
    for n in np.flatnonzero((by_meaning & later & ~on_subject).any(axis=1)).tolist():
        if facts[n].subject and facts[n].span:
            by_meaning[n] &= on_subject[n] | (scores[n] >= scores[together[n]].max(axis=0))
    by_slot = same(  # a pin whose slot is a subject corrects what was read about that subject
        (fact.slot or fact.subject for fact in facts), (fact.exclusive and fact.slot for fact in facts)
    )
    by_name = same((fact.id for fact in facts), (fact.revises for fact in facts))
    confirms = np.array([fact.mode in ("confirmed", "integration") for fact in facts])
    repeats |= by_name & confirms
    return later & repeats, later & ~repeats & (by_meaning | by_slot | by_name)


def _frames(scope: str) -> Scan[MemoryRow]:
    return under(MemoryRow, "frames", scope)


def _family(scope: str, name: str) -> Scan[MemoryRow]:
    return under(MemoryRow, "family", f"{scope}{name}:")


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
