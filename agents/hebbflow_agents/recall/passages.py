"""A passage, with what quoting it needs. Each is worked out once, so a working set keeps it."""

from dataclasses import dataclass
from functools import cached_property

from hebbflow_agents.fold.points import point_id
from hebbflow_agents.text.quoting import quotable
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.names import ref_of
from hebbflow_schemas.rows import Clause, MemoryRow, Outdated
from hebbflow_schemas.times import day_of


@dataclass(eq=False)
class Passage:
    memory: MemoryRow
    ref: str
    number: int
    text: str

    @classmethod
    def of(cls, memory: MemoryRow, number: int = 0) -> "Passage":
        start, end = memory.passages[number]
        return cls(memory, memory.ref, number, memory.text[start:end].strip())

    @property
    def point(self) -> str:
        return point_id(self.ref, self.memory.points or "", self.number)

    @property
    def clauses(self) -> list[Clause]:
        start, end = self.memory.passages[self.number]
        return [clause for clause in self.memory.clauses if start <= clause.start < end]

    @property
    def outdated(self) -> list[Outdated]:
        start, end = self.memory.passages[self.number]
        return [fact for fact in self.memory.outdated if start <= fact.start < end]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.memory.terms[self.number].split())

    @cached_property
    def facts(self) -> dict[str, tuple[str, frozenset[str]]]:
        """The subject and terms of each fact that it states, by the fact's ref."""
        text = self.memory.text
        return {
            c.memory: (c.subject, frozenset(terms(text[c.start : c.end]))) for c in self.clauses if c.memory
        }

    @cached_property
    def sources(self) -> list[str]:
        """The refs of the turns that it is derived from. A summary has one for each line."""
        ids = self.memory.sources
        own = ids[self.number :][:1] if self.memory.kind == "summary" else ids
        return [ref_of(self.memory.owner, source) for source in own]

    @cached_property
    def spoken_of(self) -> dict[str, bool]:
        """Whether it speaks of each name, as far as that has been asked."""
        return {}

    @cached_property
    def quotation(self) -> str:
        return quotable(self.text)

    @cached_property
    def line(self) -> str:
        return self.noted("")

    def noted(self, note: str) -> str:
        return _heading(self.memory, note) + self.quotation

    @cached_property
    def place(self) -> tuple[bool, str, int]:
        """In a context: standing memories first, then history in the order in which it was said."""
        return self.memory.layer not in ("core", "procedural"), self.memory.position, self.number

    @cached_property
    def wording(self) -> str:
        """The same for the same words of the same speaker, unless they name another day each time."""
        memory = self.memory
        return repr((memory.whose, memory.speaker, memory.role, memory.periods)) + self.quotation.casefold()


def quoted(memory: MemoryRow, text: str, note: str = "") -> str:
    """One line of a context, with the date as the speaker had it."""
    return _heading(memory, note) + quotable(text)


def _heading(memory: MemoryRow, note: str) -> str:
    kind = "" if memory.kind == "turn" else f", {memory.kind}"
    speaker = quotable(memory.speaker or memory.author_id or "") or memory.role
    return f"[{day_of(memory.at, memory.utc_offset)}{kind}{note}] {speaker}: "
