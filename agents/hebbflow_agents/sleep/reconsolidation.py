"""For ten minutes after a memory is recalled, what is said about it makes a new version of it."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hebbflow_agents.sleep.reflection import LONGEST_QUOTE, Insight
from hebbflow_agents.speech.facts import supersedes
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.rows import MemoryRow, Statement

MOST_SOURCES = 8


def prediction_error(old: str, new: str) -> float:
    """The share of the new wording that the old one did not foretell."""
    said = set(terms(new))
    return len(said - set(terms(old))) / max(len(said), 1)


def mode_of(error: float) -> str:
    if error < 0.1:
        return "confirmed"
    if error < 0.3:
        return "selective edit"
    return "integration" if error < 0.7 else "new episode"


def reconsolidate(
    found: Insight, turn: MemoryRow, known: Sequence[MemoryRow], versions: Mapping[str, str]
) -> Insight:
    """`known` are the derived memories that hold, and `versions` those of the turns that they read.

    A second value in a slot that holds several is another fact, not a new version of the first.
    """
    new = found.derived
    statement = Statement("fact", new.slot, new.value, 0, 0, new.exclusive)
    labile = [
        old
        for old in known
        if old.statements
        and (old.statements[0].slot, old.subject) == (new.slot, new.subject)
        and (old.statements[0].value == new.value or supersedes(statement, old.statements[0]))
        and old.at < found.at
        and not set(old.reads).isdisjoint(turn.prompted_by)
    ]
    if not labile:
        return found
    old = max(labile, key=lambda memory: memory.position)
    mode = mode_of(prediction_error(old.text, new.text))
    why = f"{mode} of {old.id}"
    if mode == "new episode" or len(old.reads) >= MOST_SOURCES or not versions.keys() >= set(old.reads):
        return Insight(replace(new, mode="new episode"), found.at, why)
    if supersedes(statement, old.statements[0]):
        # A correction beats any stability: it keeps none of the old wording, which stays as history.
        return Insight(replace(new, mode="selective edit" if mode == "confirmed" else mode), found.at, why)
    joined = f"{old.text} {new.text}"
    text = {"confirmed": old.text, "integration": joined if len(joined) <= LONGEST_QUOTE else new.text}
    version = replace(
        new,
        text=text.get(mode, new.text),
        sources=[*old.sources, *new.sources],
        reads={ref: versions[ref] for ref in old.reads} | new.reads,
        revises=old.id,
        mode=mode,
    )
    return Insight(version, found.at, why)
