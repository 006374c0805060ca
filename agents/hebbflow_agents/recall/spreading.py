"""Activation spreads from the best matches along conversations, sources and learned edges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hebbflow_agents.fold.association import weight_at
from hebbflow_agents.fold.points import point_ids, ref_in
from hebbflow_agents.recall.candidates import Candidate, Pool
from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas.queries import Match
from hebbflow_schemas.rows import Edge, MemoryRow, Next

HOP_DAMPING = 0.7
FAINTEST = 0.005
MOST_ONWARD = 8
MOST_LEARNED = 32


@dataclass
class Activation:
    """What has reached each memory, by the kind of edge, and the strongest source of each."""

    levels: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    sources: dict[tuple[str, str], str] = field(default_factory=dict)
    previous: dict[str, str] = field(default_factory=dict)
    following: dict[str, str] = field(default_factory=dict)
    """The turn before each and the turn after it, where those are known."""

    def raise_to(self, edge: str, ref: str, level: float, source: str) -> None:
        if level > self.levels[edge].get(ref, 0.0):
            self.levels[edge][ref], self.sources[edge, ref] = level, source

    def reached(self) -> list[str]:
        """Where sequence, learned and source edges led. Of the learned, only the strongest are followed."""
        learned = _strongest(self.levels["association"], MOST_LEARNED)
        return [*self.levels["sequence"], *self.levels["distilled"], *learned]

    def path_to(self, ref: str) -> list[tuple[str, str]]:
        """Each edge that reached a memory with the ref that it came from. Learned ones go back to a seed."""
        path = [(edge, self.sources[edge, ref]) for edge in self.levels if (edge, ref) in self.sources]
        seen, step = {ref}, self.sources.get(("association", ref))
        while step and (earlier := self.sources.get(("hop", step))) and earlier not in seen:
            path.append(("association", earlier))
            seen.add(step)
            step = earlier
        return path


def along_sequence(activation: Activation, seeds: Sequence[Candidate], steps: Sequence[Next]) -> None:
    """Note which turn follows which, and how the turns around each seed were reached."""
    activation.previous.update((step.b, step.a) for step in steps)
    activation.following.update((step.a, step.b) for step in steps)
    for seed in seeds:
        for side in (activation.previous, activation.following):
            near = side.get(seed.memory.ref, "")
            for ref in filter(None, (near, side.get(near))):
                activation.raise_to("sequence", ref, seed.match, seed.memory.ref)
        if seed.asks and (reply := activation.following.get(seed.memory.ref)):
            activation.raise_to("reply", reply, seed.match, seed.memory.ref)


def from_cues(
    activation: Activation, pool: Pool, matches: Sequence[Match], memories: Mapping[str, MemoryRow]
) -> None:
    """A memory that answered a question like this one is likely to answer it again."""
    for match in matches:
        memory, level = memories.get(ref_in(match.point)), pool.above_background(match.score)
        if memory and level and match.point in point_ids(memory) and pool.fits(pool.add_turn(memory)[0]):
            activation.raise_to("cue", memory.ref, level, memory.ref)


def from_derived(
    activation: Activation, pool: Pool, derived: Candidate, memories: Mapping[str, MemoryRow]
) -> None:
    """A quotation lends its match to the turn that it quotes, and is a hit only once that is archived."""
    read = [memories[ref] for ref in derived.memory.reads if ref in memories]
    sources = [memory for memory in read if memory.id in derived.memory.sources]
    for source in sources:
        activation.raise_to("distilled", source.ref, derived.match, derived.memory.ref)
    if sources and not derived.memory.by_model:
        pool.set_aside(derived)


def along_associations(
    activation: Activation,
    front: Mapping[str, float],
    edges: Sequence[Edge],
    now: int,
    least: float,
    rules: HebbianRules,
) -> dict[str, float]:
    """One hop. Each source's spread is divided by its degree, so that a hub cannot flood an answer.

    A link counts by its square: one joint use may be chance, and three are a habit.
    Returns the front of the next hop.
    """
    gained: dict[str, float] = defaultdict(float)
    strongest: dict[str, tuple[float, str]] = {}
    for source, level in front.items():
        links = {
            edge.other(source): weight * (1 + 0.2 * weight * (1 / edge.variance) ** 0.1)
            for edge in sorted(edges, key=lambda edge: edge.key)
            if source in (edge.a, edge.b) and (weight := weight_at(edge, now, rules)) > least
        }
        degree = max(sum(links.values()), 1.0)
        for target, weight in links.items():
            if target != activation.sources.get(("hop", source)):  # never straight back
                gained[target] += (share := level * weight**2 / degree)
                strongest[target] = max(strongest.get(target, (0.0, "")), (share, source))
    levels, onward = activation.levels["association"], {}
    for target, gain in gained.items():
        if gain >= FAINTEST:
            levels[target] = min(levels.get(target, 0.0) + gain, 1.0)
            activation.sources.setdefault(("association", target), strongest[target][1])
            if target not in front and ("hop", target) not in activation.sources:
                activation.sources["hop", target] = strongest[target][1]
                onward[target] = gain * HOP_DAMPING
    return _strongest(onward, MOST_ONWARD)


def _strongest(levels: Mapping[str, float], most: int) -> dict[str, float]:
    return dict(sorted(levels.items(), key=lambda item: (-item[1], item[0]))[:most])
