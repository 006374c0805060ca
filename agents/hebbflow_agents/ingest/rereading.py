"""Laying a new reading over what an earlier one made of the same turn."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from hebbflow_agents.reader.clauses import clauses_of
from hebbflow_schemas.names import derived_id, ref_of
from hebbflow_schemas.readings import Reading, Statement
from hebbflow_schemas.rows import MemoryRow


def carried_over(
    reading: Reading, turn: MemoryRow, derived: Sequence[MemoryRow], forgotten: Collection[str]
) -> Reading:
    """Words that are already a memory keep it, with its id. Words whose memory was removed make no other.

    `derived` are the turn's dependents, and `forgotten` those of `old_refs` that have a marker.
    """
    present = {memory.ref: memory for memory in derived}
    made = [(c.start, c.end, c.memory) for c in turn.clauses if c.memory]
    made += [
        (start, start + len(memory.text), memory.ref)
        for memory in derived
        if memory.kind not in ("event", "chapter", "summary") and not (memory.span or memory.pinned)
        if (start := turn.text.find(memory.text)) >= 0
    ]
    made += [old for old in old_refs(turn) if old[2] in forgotten]

    def stands_as(said: Statement) -> str | None:
        for start, end, ref in made if said.kind else ():
            if (
                start < said.end
                and said.start < end
                and (ref not in present or present[ref].kind == said.kind)
            ):
                return ref
        return None

    return replace(
        reading, statements=[replace(said, stands_as=stands_as(said)) for said in reading.statements]
    )


def old_refs(turn: MemoryRow) -> Iterator[tuple[int, int, str]]:
    """The span and ref of each standing memory that format 1 may have made of an unread turn's sentences."""
    clauses = [] if turn.reader else clauses_of(turn.text, (0, min(len(turn.text), 2000)))
    starts = [clause.start for clause in clauses if clause.opens_sentence]
    for start, end in zip(starts, [*starts[1:], len(turn.text)], strict=False):
        for kind in ("core", "instruction") if turn.role == "user" else ("commitment",):
            quote = turn.text[start:end].strip()
            yield start, end, ref_of(turn.owner, derived_id(kind, turn.id, turn.version, quote))
