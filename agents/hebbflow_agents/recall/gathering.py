"""Which passages make the pool."""

from collections.abc import Mapping, Sequence

import numpy as np

from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.filters import Filters
from hebbflow_agents.recall.searches import Found
from hebbflow_agents.recall.surroundings import Surroundings


def gathered(
    found: Found,
    seeds: Sequence[str],
    rows: Surroundings,
    filters: Filters,
    asked: Mapping[str, float],
    *,
    sees_turns: bool,
) -> Array:
    """The table's rows of the matches, and of what edges lead to from them. The newest come first."""
    table, memories = rows.table, rows.memories
    led_to, left_out = [ref for edge in rows.edges for ref in (edge.a, edge.b)], []
    for seed in filter(None, map(memories.get, seeds)):
        if seed.outdated:
            led_to += [fact.now for fact in seed.outdated]
        if seed.reads and seed.layer == "semantic" and sees_turns:
            led_to += (
                quoted := [ref for ref in seed.reads if ref in memories and filters.allow(memories[ref])]
            )
            if quoted and not seed.by_model:  # a quotation is a hit only once its turn is archived
                left_out.append(seed.ref)
    for line in rows.summary:
        if line.memory.sources:  # its own turn competes in its place
            left_out.append(line.ref)
        elif not line.terms.isdisjoint(asked):
            led_to.append(line.ref)

    reached = np.maximum(*rows.threads) >= 0
    reached[table.numbers_of(led_to)] = reached[table.memory[found.of["cue"].points]] = True
    chosen = reached[table.memory] & table.leading
    chosen[found.candidates()] = True
    pool = table.newest_first[chosen[table.newest_first]]
    if filters.narrow:
        allowed = np.array([filters.allow(passage.memory) for passage in table.passages[pool]], bool)
    else:
        allowed = table.open[pool]
    wanted = np.ones(len(reached), bool)
    wanted[table.numbers_of(left_out)] = False
    taken: Array = pool[allowed & wanted[table.memory[pool]]]
    return taken
