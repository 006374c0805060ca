"""The refiner: what is often shown and hardly ever used sinks in the ranking, and is then archived."""

from collections.abc import Mapping

from hebbflow_agents.rules import ForgettingRules
from hebbflow_schemas.rows import RESTORED, MemoryRow, Mind, Trace


def noise_among(
    recalled: Mapping[str, MemoryRow], traces: Mapping[str, Trace], mind: Mind, rules: ForgettingRules
) -> list[MemoryRow]:
    """Going unused means nothing unless use has been reported since the last cycle."""
    if not (rules.refiner and mind.reports_use):
        return []
    return [memory for ref, memory in recalled.items() if is_noise(traces[ref], rules)]


def is_noise(trace: Trace, rules: ForgettingRules) -> bool:
    """Most of a context is never used, so only a showing among the first hits, or a complaint, counts."""
    failed = trace.passed_over + trace.unhelpful
    return failed >= rules.refiner_showings and trace.used < rules.refiner_use_rate * (failed + trace.used)


def is_spent(memory: MemoryRow, trace: Trace, rules: ForgettingRules) -> bool:
    """A turn that states a fact only sinks: without it, the one that it superseded would seem current."""
    kept = memory.priority == RESTORED or any(clause.memory for clause in memory.clauses)
    return trace.demotions + 1 >= rules.importance and not kept
