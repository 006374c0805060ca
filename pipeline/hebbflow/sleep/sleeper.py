"""What the steps of one cycle share."""

from dataclasses import dataclass

from hebbflow.settings import Settings
from hebbflow.stores.graph import Graph
from hebbflow_agents.fold.association import linkage_of
from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas.rows import MemoryRow, Mind, Trace


@dataclass(frozen=True)
class Sleeper:
    """One mind at the time of its cycle, and the reads of its graph."""

    mind: Mind
    at: int
    graph: Graph
    settings: Settings
    hebbian: HebbianRules
    frames: list[MemoryRow]
    """The turns that open and close role-plays."""

    def memories(self, refs: list[str]) -> dict[str, MemoryRow]:
        keys = [self.mind.owner + ref for ref in dict.fromkeys(refs)]
        return {memory.ref: memory for memory in self.graph.get_many(MemoryRow, keys)}

    def traces(self, refs: list[str]) -> dict[str, Trace]:
        keys = [self.mind.owner + ref for ref in refs]
        return {trace.ref: trace for trace in self.graph.get_many(Trace, keys)}

    def linkage(self, traces: dict[str, Trace]) -> dict[str, float]:
        """Only a memory with a trace can have an edge."""
        return linkage_of(self.graph.links(self.mind.owner, list(traces)), self.at, self.hebbian)
