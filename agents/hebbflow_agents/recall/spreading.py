"""Activation spreads from the best matches along conversations, names, sources and learned edges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from hebbflow_agents.fold.association import weight_at
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.pool import Pool
from hebbflow_agents.recall.threads import Threads
from hebbflow_agents.rules import HebbianRules
from hebbflow_agents.text.terms import terms
from hebbflow_schemas.rows import Edge

HOP_DAMPING = 0.7
FAINTEST = 0.005
MOST_ONWARD = 8
RARE_NAME = 3
"""A name leads to the other memories that have it, if there are no more than this."""

Links = dict[str, dict[str, float]]


class Activation:
    """What has reached each passage of a pool, by the kind of edge, and from where."""

    def __init__(self, pool: Pool, threads: Threads, links: Links) -> None:
        self.pool, self.threads, self.links = pool, threads, links
        self.levels: dict[str, Array] = {}
        self.hops: dict[str, str] = {}
        """For a memory that learned edges have spread on from, the one that they came from."""
        self._raised: dict[str, tuple[Array, Array, Array]] = {}

    def of(self, edge: str) -> Array:
        return self.levels[edge] if edge in self.levels else np.zeros(self.pool.size)

    def reach(self, edge: str, targets: Array, levels: Array, sources: Array) -> None:
        """Targets and sources are memories' numbers. A target takes the highest level that it is given."""
        if len(targets):
            order = levels.argsort(kind="stable")
            self._raised[edge] = targets, levels, sources = targets[order], levels[order], sources[order]
            self.levels[edge] = self.pool.by_place(targets, levels)

    def reach_refs(self, edge: str, reached: Sequence[tuple[str, float, str]]) -> None:
        if reached:
            (targets, levels, sources), numbers = zip(*reached, strict=True), self.pool.table.numbers_of
            self.reach(edge, numbers(targets), np.array(levels), numbers(sources))

    def path_to(self, ref: str) -> list[tuple[str, str]]:
        """Each edge that reached a memory with the ref that it came from. Learned ones go back to a seed."""
        table, strongest = self.pool.table, {}
        for edge, (targets, levels, sources) in self._raised.items():
            for source in sources[(targets == table.numbers.get(ref)) & (levels > 0)][-1:]:
                strongest[edge] = table.refs[source]
        path, seen, step = list(strongest.items()), {ref}, strongest.get("association")
        while step and (earlier := self.hops.get(step)) and earlier not in seen:
            path.append(("association", earlier))
            seen.add(step)
            step = earlier
        return path


def along_sequence(activation: Activation, seeds: Array) -> None:
    """To the turns around each seed, and to the reply to one that asks something."""
    pool, beside = activation.pool, activation.threads.beside(seeds)
    match = pool.match[places := pool.best[seeds]]
    activation.reach("sequence", beside.T.ravel(), match.repeat(len(beside)), seeds.repeat(len(beside)))
    activation.reach("reply", beside[2], match * pool.traits.asks[places], seeds)


def along_names(activation: Activation, leaders: Sequence[int]) -> None:
    """From the passages in these places, to the few others that share a name with one."""
    pool, reached = activation.pool, []
    for place in leaders:
        seed = pool.passage(place)
        own = sorted(set(terms(" ".join(seed.memory.names))).difference(pool.question.speakers))
        for holders in pool.having(pool.table.names, own) if own else ():
            others = {pool.table.refs[n] for n in pool.memory[holders > 0].tolist()} - {seed.ref}
            if len(others) <= RARE_NAME:
                reached += [(ref, pool.match[place] / len(others), seed.ref) for ref in others]
    activation.reach_refs("entity", reached)


def from_cues(activation: Activation) -> None:
    """A memory that answered a question like this one is likely to answer it again."""
    pool, (rows, cosines) = activation.pool, activation.pool.found.of["cue"]
    if len(rows):
        cued = pool.table.memory[rows]
        fits = np.append(pool.fits, False)[pool.best[cued]]
        activation.reach("cue", cued, pool.found.above_background(cosines) * fits, cued)


def from_derived(activation: Activation) -> None:
    """A quotation lends its cosine to the turn that it quotes, and a subject its best to all of its turns."""
    found, passages = activation.pool.found, activation.pool.table.passages
    quoted, subjects = [], defaultdict(list)
    for rows, cosines in (found.of["semantic"], found.of["summary"]):
        for derived, cosine in zip(passages[rows].tolist(), cosines.tolist(), strict=True):
            level = max(cosine - found.background, 0.0)
            quoted += [(source, level, derived.ref) for source in derived.sources]
            if derived.memory.kind == "summary":
                subjects[derived.ref].append((level, derived.memory.reads))
    activation.reach_refs("distilled", quoted)
    gathering = ((ref, sum(level for level, _ in own[:3]) / 3, own[0][1]) for ref, own in subjects.items())
    activation.reach_refs(
        "subject", [(turn, level, ref) for ref, level, turns in gathering for turn in turns]
    )


def links_of(edges: Sequence[Edge], now: int, least: float, rules: HebbianRules) -> Links:
    """A mature edge counts for a little more than its weight."""
    links: Links = defaultdict(dict)
    for edge in sorted(edges, key=lambda edge: (edge.a, edge.b)):
        if (weight := weight_at(edge, now, rules)) > least:
            links[edge.a][edge.b] = links[edge.b][edge.a] = weight * (1 + 0.2 * weight / edge.variance**0.1)
    return links


def along_associations(activation: Activation, front: Mapping[str, float], hops: int) -> None:
    """Each source's spread is divided by its degree, so that a hub cannot flood an answer.

    A link counts by its square: one joint use may be chance, and three are a habit.
    """
    levels: dict[str, float] = defaultdict(float)
    first_from: dict[str, str] = {}
    for _ in range(hops):
        gained: dict[str, float] = defaultdict(float)
        strongest: dict[str, tuple[float, str]] = {}
        for source, level in front.items():
            links = activation.links.get(source, {})
            degree = max(sum(links.values()), 1.0)
            for target, weight in links.items():
                if target != activation.hops.get(source):  # never straight back
                    gained[target] += (share := level * weight**2 / degree)
                    strongest[target] = max(strongest.get(target, (0.0, "")), (share, source))
        onward = {}
        for target, gain in gained.items():
            if gain >= FAINTEST:
                levels[target] = min(levels[target] + gain, 1.0)
                first_from.setdefault(target, strongest[target][1])
                if target not in front and target not in activation.hops:
                    activation.hops[target], onward[target] = strongest[target][1], gain * HOP_DAMPING
        front = dict(sorted(onward.items(), key=lambda item: (-item[1], item[0]))[:MOST_ONWARD])
    activation.reach_refs("association", [(ref, level, first_from[ref]) for ref, level in levels.items()])
