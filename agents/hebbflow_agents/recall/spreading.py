"""Activation spreads from the best matches along sequence, entity and learned edges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from hebbflow_agents.fold.association import weight_at
from hebbflow_agents.indexing import point_ids, ref_in
from hebbflow_agents.recall.candidates import Candidate, Pool
from hebbflow_agents.rules import HebbianRules
from hebbflow_schemas.queries import Match
from hebbflow_schemas.rows import Edge, MemoryRow

ENTITY_SEEDS = 3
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
    """The turn before each, where that is known."""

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


def along_sequence(
    activation: Activation, seed: Candidate, before: Sequence[MemoryRow], after: Sequence[MemoryRow]
) -> None:
    """`before` and `after` are nearest first. What follows a match matters more than what led to it."""
    turn = seed.memory
    run = [*reversed(before), turn, *after]
    activation.previous.update((later.ref, earlier.ref) for earlier, later in pairwise(run))
    for neighbour in before:
        activation.raise_to("sequence", neighbour.ref, seed.match / 2, turn.ref)
    for neighbour in after:
        activation.raise_to("sequence", neighbour.ref, seed.match, turn.ref)
    if after and "?" in turn.text and (after[0].speaker, after[0].role) != (turn.speaker, turn.role):
        activation.raise_to("reply", after[0].ref, seed.match, turn.ref)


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


def names_to_follow(pool: Pool, seeds: Sequence[Candidate]) -> dict[str, Candidate]:
    """Names that the best matches bring up and the question does not. A common one links nothing."""
    asked = {*pool.question.terms, *pool.question.speakers}
    spread: dict[str, set[str]] = defaultdict(set)
    for candidate in pool.candidates.values():
        for name in candidate.memory.names:
            spread[name].add(candidate.memory.ref)
    followed: dict[str, Candidate] = {}
    for seed in seeds[:ENTITY_SEEDS]:
        words = seed.memory.terms[seed.passage].split()
        for name in seed.memory.names:
            if name in words and name not in asked and len(spread[name]) <= 4:
                followed.setdefault(name, seed)
    return dict(list(followed.items())[:6])


def along_entities(activation: Activation, pool: Pool, followed: Mapping[str, Candidate]) -> None:
    for name, seed in followed.items():
        sharing = {c.memory.ref for c in pool.candidates.values() if name in c.memory.names}
        sharing.discard(seed.memory.ref)
        for ref in sharing:
            activation.raise_to("entity", ref, seed.match / len(sharing), seed.memory.ref)


def along_associations(
    activation: Activation,
    front: Mapping[str, float],
    edges: Mapping[str, Sequence[Edge]],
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
            for edge in sorted(edges[source], key=lambda edge: edge.key)
            if (weight := weight_at(edge, now, rules)) > least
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
