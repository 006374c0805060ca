"""A passage that has been ranked, and may be quoted."""

from dataclasses import dataclass, field
from operator import attrgetter

from hebbflow_agents.recall.passages import Passage
from hebbflow_schemas.rows import MemoryRow

LEARNED = frozenset({"association", "company", "hub", "cue", "precedent", "taste", "restraint"})


@dataclass(eq=False, slots=True)
class Candidate:
    passage: Passage
    score: float = 0.0
    confidence: float = 0.0
    via: frozenset[str] = frozenset()
    parts: dict[str, float] = field(default_factory=dict)
    """Of the score. The ranker's own are among them only when an explanation is asked for."""
    superseded: bool = False
    outdated: str = ""
    """The words of a fact in it that no longer holds, where the passage was found for something else."""

    @property
    def memory(self) -> MemoryRow:
        return self.passage.memory

    @property
    def text(self) -> str:
        return self.passage.text

    @property
    def habit(self) -> float:
        """The part of the score that was learned from use."""
        return sum([part for name, part in self.parts.items() if name in LEARNED]) if self.parts else 0.0

    def adjust(self, part: str, by: float) -> None:
        self.parts[part] = self.parts.get(part, 0.0) + by
        self.score += by


def ranked(candidates: list[Candidate]) -> list[Candidate]:
    """Best first. Equals keep their order."""
    return sorted(candidates, key=attrgetter("score"), reverse=True)
