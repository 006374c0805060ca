"""The I/O of forgetting: finding what the refiner or a budget may take, and what must stay."""

from dataclasses import dataclass, field
from itertools import islice

from hebbflow.sleep.sleeper import Sleeper
from hebbflow_agents.sleep import forgetting, refiner
from hebbflow_schemas.queries import under
from hebbflow_schemas.results import Change
from hebbflow_schemas.rows import MemoryRow, Trace

MARGIN = 200
"""Candidates that are weighed beyond twice the number needed, since use and links can save some."""
MOST_PAGES = 50


@dataclass
class Archiving:
    sleeper: Sleeper
    most: int
    """Archived by each budget in one cycle, so that the cycle's record stays small."""
    demoted: list[str] = field(default_factory=list)
    archived: dict[str, MemoryRow] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    unfinished: bool = False

    def refine(self, memories: dict[str, MemoryRow], traces: dict[str, Trace]) -> None:
        """Sink what was shown again and passed over again, and archive what can sink no further."""
        rules = self.sleeper.settings.forgetting
        noisy = refiner.noise_among(memories, traces, self.sleeper.mind, rules)
        spent = self._unpinned([each for each in noisy if refiner.is_spent(each, traces[each.ref], rules)])
        for memory in noisy:
            trace = traces[memory.ref]
            why = f"it was shown {trace.shown} times and used {trace.used}"
            if memory in spent:
                self._archive(memory, why)
            elif trace.demotions < rules.importance:
                self.demoted.append(memory.ref)
                self.changes.append(Change(change="demoted", ids=[memory.id], why=why))

    def fit_turns(self, budget: int, fresh: list[MemoryRow]) -> None:
        """`fresh` are the turns that this cycle has appraised, which the shelf does not list yet."""
        if (excess := self._active("episodic") + len(fresh) - len(self.archived) - budget) > 0:
            wanted, candidates = 2 * min(excess, self.most) + MARGIN, self._eligible(fresh)
            pages = self.sleeper.graph.pages(MemoryRow, "shelf", self._shelf("episodic"), wanted)
            for page in islice(pages, MOST_PAGES):  # the first may hold only what is young or pinned
                candidates += (eligible := self._eligible(page))
                if (wanted := wanted - len(eligible)) <= MARGIN:
                    break
            self._archive_the_least(candidates, excess, budget)

    def fit_derived(self, budget: int) -> None:
        """What has been superseded or said again goes before what still holds."""
        if (excess := self._active("semantic") - budget) > 0:
            pages = self.sleeper.graph.pages(MemoryRow, "shelf", self._shelf("semantic"))
            derived = [memory for page in islice(pages, MOST_PAGES) for memory in page]
            candidates = forgetting.discounted(derived)
            self._archive_the_least(self._eligible(candidates), excess, budget)

    def _archive_the_least(self, candidates: list[MemoryRow], excess: int, budget: int) -> None:
        sleeper = self.sleeper
        traces = sleeper.traces([memory.ref for memory in candidates])
        valued = forgetting.by_value(
            candidates, traces, sleeper.linkage(traces), sleeper.at, sleeper.settings.forgetting
        )
        self.unfinished |= min(excess, len(valued)) > self.most
        for memory, value in valued[: min(excess, self.most)]:
            self._archive(memory, f"{excess} over the budget of {budget}, and its value is {value:.2f}")

    def _archive(self, memory: MemoryRow, why: str) -> None:
        self.archived[memory.ref] = memory
        self.changes.append(Change(change="archived", ids=[memory.id], why=why))

    def _eligible(self, memories: list[MemoryRow]) -> list[MemoryRow]:
        rules, at = self.sleeper.settings.forgetting, self.sleeper.at
        old = [m for m in memories if forgetting.may_go(m, at, rules) and m.ref not in self.archived]
        return self._unpinned(old)

    def _unpinned(self, memories: list[MemoryRow]) -> list[MemoryRow]:
        dependents = self.sleeper.memories([ref for memory in memories for ref in memory.dependents])
        return forgetting.unpinned(memories, dependents.values())

    def _active(self, layer: str) -> int:
        return self.sleeper.graph.count(under(MemoryRow, "shelf", self._shelf(layer)))

    def _shelf(self, layer: str) -> str:
        return f"{self.sleeper.mind.key}{layer}:"
