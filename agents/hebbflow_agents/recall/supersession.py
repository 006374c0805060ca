"""Facts that change. Which statement is current is decided on read, from the statements that are present.

So nothing has to be undone when the newer one is forgotten, and `as_of` needs no history of its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import inf

from hebbflow_agents.recall.candidates import Candidate, Pool
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_agents.recall.scoring import adjust, ranked
from hebbflow_agents.speech.clauses import opens_fiction
from hebbflow_agents.speech.facts import supersedes
from hebbflow_agents.speech.questions import asks_own_present
from hebbflow_agents.speech.updates import Update, update_of
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.rows import MemoryRow, Statement
from hebbflow_schemas.times import DAY, SECOND

LEADING = 5
"""The facts in this many of the best hits are looked up for later statements."""
LONGEST_GAME = DAY
AHEAD = 0.01
ONE_OCCASION = 3600 * SECOND
"""Turns of one conversation that are closer than this elaborate on each other."""
RIVALS = 12
"""The later turns, nearest in meaning to the leading answer, that are read as possible updates of it."""
CHANCE = 0.1
"""The least cosine that unrelated texts are taken to score. A short history understates it."""
AS_GOOD = 0.2
"""An update is at least this share as close as the answer is to the question."""
COMPARABLE = 0.75
"""Of several updates the latest wins, if it is at least this share as close as the closest."""

_DOUBT = {
    Update.LIKELY: 1.0,
    Update.CHANGE: 1.4,
    Update.POSSIBLE: 1.9,
    Update.UNMARKED: 3.2,
    Update.NONE: inf,
}
"""The weaker a turn's wording, the closer in meaning it must be."""
_KINDS = ("favourite:", "record:", "when:", "count:", "dose:", "allergy:")
"""A favourite podcast is close in meaning to a favourite book, and is no update of it."""


def played(memory: MemoryRow, frames: Iterable[MemoryRow]) -> bool:
    """Whether this was said inside a role-play. One that is never closed lapses after a day."""
    earlier = [
        frame
        for frame in frames
        if frame.conversation_id == memory.conversation_id and 0 <= memory.at - frame.at <= LONGEST_GAME
        if memory.kind != "turn" or frame.position <= memory.position
    ]
    return bool(earlier) and max(earlier, key=lambda frame: frame.position).frame == "opens"


def successors(
    memories: Iterable[MemoryRow], frames: Sequence[MemoryRow]
) -> dict[tuple[str, str], MemoryRow]:
    """For each ref and slot whose statement no longer holds, the next memory that changed it."""
    slots: dict[tuple[str, str], list[tuple[MemoryRow, Statement]]] = defaultdict(list)
    for memory in sorted(memories, key=lambda memory: (memory.position[:16], memory.received_at, memory.ref)):
        if memory.statements and not played(memory, frames):
            for statement in memory.statements:
                slots[memory.subject, statement.slot].append((memory, statement))
    changed: dict[tuple[str, str], MemoryRow] = {}
    for stated in slots.values():
        holding: list[tuple[MemoryRow, Statement]] = []
        for memory, new in stated:
            for earlier, old in holding:
                if earlier is not memory and supersedes(new, old):
                    changed[earlier.ref, old.slot] = memory
            holding = [(m, s) for m, s in holding if (m.ref, s.slot) not in changed] + [(memory, new)]
    return changed


def current(memories: Sequence[MemoryRow], frames: Sequence[MemoryRow]) -> list[MemoryRow]:
    """The derived memories that still hold, each meaning once, oldest first."""
    gone = {ref for ref, _ in successors(memories, frames)}
    revised = {memory.revises for memory in memories}
    holding = [m for m in memories if m.ref not in gone and m.id not in revised and not played(m, frames)]
    distinct = {_meaning(memory): memory for memory in sorted(holding, key=lambda memory: memory.position)}
    return sorted(distinct.values(), key=lambda memory: memory.position)


def slots_in_play(pool: Pool, seeds: Sequence[Candidate]) -> list[str]:
    stated = [statement.slot for seed in seeds[:LEADING] for statement in _relevant(pool, seed)]
    return list(dict.fromkeys([*pool.question.slots, *stated]))[:8]


def put_current_first(
    pool: Pool, candidates: Sequence[Candidate], frames: Sequence[MemoryRow], rules: RecallRules
) -> list[Candidate]:
    """However well used a statement is, the one that changed it goes above, unless the past is asked for."""
    question = pool.question
    stating = [c for c in candidates if _statements(c) and not played(c.memory, frames)]
    changed = successors({c.memory.ref: c.memory for c in stating}.values(), frames)
    for c in stating:
        asked = any(statement.slot in question.slots for statement in _statements(c))
        if asked and (c.by_subject or not question.speakers):
            adjust(c, "stated", rules.weights.stated)
            c.via.add("fact")
    leading = set(candidates[:LEADING])
    dated = question.periods or (question.when and not asks_own_present(question.text))
    for old in sorted(stating, key=lambda c: c.memory.position):
        for statement in _statements(old):
            later = changed.get((old.memory.ref, statement.slot))
            if later is None or statement not in _relevant(pool, old):
                continue
            old.superseded = True
            if (old in leading or "stated" in old.parts) and not dated:
                for new in (c for c in stating if c.memory is later):
                    above, below = (old, new) if question.history else (new, old)
                    if above.score <= below.score:
                        adjust(above, "currency", below.score - above.score + AHEAD)
                        above.via.add("fact")
                        leading.add(above)
    return ranked(candidates)


def open_to_update(pool: Pool, best_first: Sequence[Candidate]) -> Candidate | None:
    """The leading answer, if it is the user's own and the question is about how things stand for them now."""
    question = pool.question
    if (
        question.periods
        or question.speakers
        or question.of_the_assistant
        or not asks_own_present(question.text)
    ):
        return None
    own = (c for c in best_first[:LEADING] if c.memory.role == "user" and c.memory.layer != "procedural")
    answers = (c for c in own if "stated" in c.parts or _above_chance(pool, c.cosine))
    return next((c for c in answers if c.memory.statements or not c.text.endswith("?")), None)


def put_update_first(
    pool: Pool,
    best_first: Sequence[Candidate],
    answer: Candidate,
    likeness: Mapping[Candidate, float],
    frames: Sequence[MemoryRow],
    rules: RecallRules,
) -> list[Candidate]:
    """The fall-back for a change that no slot names. It only reorders, since it is less sure than a slot.

    `likeness` is the cosine of later passages to `answer`. Habit plays no part in how close one is.
    """
    stating = {c: 0.0 for c in best_first if "stated" in c.parts}
    closeness = {
        c: (_above_chance(pool, c.cosine) + _above_chance(pool, cosine)) / 2
        for c, cosine in {**stating, **likeness}.items()
        if _said_later(c.memory, answer.memory) and not c.superseded and not played(c.memory, frames)
    }
    least = max(rules.update_closeness, AS_GOOD * _above_chance(pool, answer.cosine))
    updates = [
        c
        for c, close in closeness.items()
        if _fills_the_slot(pool, answer, c)
        or (close >= least and close >= rules.update_closeness * _DOUBT[_wording(pool, answer, c)])
    ]
    if not updates:
        return list(best_first)
    least = COMPARABLE * max(closeness[c] for c in updates)
    latest = max(
        (c for c in updates if closeness[c] >= least), key=lambda c: (c.memory.position, closeness[c])
    )
    if latest is not best_first[0]:
        adjust(latest, "currency", best_first[0].score - latest.score + AHEAD)
        latest.via.add("fact")
    return ranked({*best_first, latest})


def _above_chance(pool: Pool, cosine: float) -> float:
    chance = max(pool.background, CHANCE)
    return max(cosine - chance, 0.0) / max(1 - chance, 0.01)


def _said_later(later: MemoryRow, earlier: MemoryRow) -> bool:
    pause = ONE_OCCASION if later.conversation_id == earlier.conversation_id else 0
    return later.role == "user" and later.subject == earlier.subject and later.at > earlier.at + pause


def _fills_the_slot(pool: Pool, answer: Candidate, later: Candidate) -> bool:
    """Whether the rules could read the later statement, and not the one that it replaces."""
    asked = pool.question.slots
    unread = not any(statement.slot in asked for statement in _statements(answer))
    return unread and any(said.exclusive and said.slot in asked for said in _statements(later))


def _wording(pool: Pool, answer: Candidate, later: Candidate) -> Update:
    """Where the slots do say what a turn is about, they overrule its likeness."""
    if later.passage and opens_fiction(later.memory.text[: later.memory.passages[later.passage][0]]):
        return Update.NONE
    wanted = {*pool.question.slots, *(statement.slot for statement in _relevant(pool, answer))}
    stated = _statements(later)
    update = update_of(answer.text, later.text, pool.question.text)
    if not wanted or not stated or any(said.exclusive and said.slot in wanted for said in stated):
        return update
    kinds = tuple(kind for kind in _KINDS if any(slot.startswith(kind) for slot in wanted))
    sibling = any(statement.slot.startswith(kinds) for statement in stated)
    return Update.POSSIBLE if update in (Update.LIKELY, Update.CHANGE) and not sibling else Update.NONE


def _meaning(memory: MemoryRow) -> tuple[str, ...]:
    said = memory.statements[0] if memory.statements and not memory.by_model else None
    if said and said.value:
        return memory.kind, memory.subject, said.slot, said.value
    return memory.kind, memory.subject, memory.text.casefold(), str(memory.periods)


def _statements(candidate: Candidate) -> list[Statement]:
    start, end = candidate.memory.passages[candidate.passage]
    return [statement for statement in candidate.memory.statements if start <= statement.start < end]


def _relevant(pool: Pool, candidate: Candidate) -> list[Statement]:
    """A turn can match for one reason and state an unrelated fact in passing."""
    text, question = candidate.memory.text, pool.question
    return [
        statement
        for statement in _statements(candidate)
        if statement.slot in question.slots
        or 2 * (statement.end - statement.start) >= len(candidate.text)
        or not candidate.held.isdisjoint(terms(text[statement.start : statement.end]))
    ]
