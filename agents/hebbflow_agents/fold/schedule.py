"""When a mind is next due to sleep."""

from msgspec.structs import replace

from hebbflow_agents.rules import ScheduleRules
from hebbflow_schemas.records import Slept
from hebbflow_schemas.rows import Mind
from hebbflow_schemas.times import DAY, SECOND


def is_due(mind: Mind, now: int) -> bool:
    return mind.due_at is not None and mind.due_at <= now


def after_activity(scope: str, heard_at: int, awake_since: int, rules: ScheduleRules) -> int:
    """Once they fall silent, or have been awake too long: a flood of turns cannot put sleep off for ever."""
    idle = heard_at + _spread(rules.idle_seconds * SECOND, scope, rules)
    return min(idle, awake_since + _spread(rules.longest_awake_seconds * SECOND, scope, rules))


def after_cycle(mind: Mind, slept: Slept, at: int, now: int, rules: ScheduleRules) -> Mind:
    """The mind once a cycle is folded. `at` is the cycle's clock, and `now` the server's."""
    calls = slept.model_calls + (mind.model_calls if mind.model_day == at // DAY else 0)
    mind = replace(mind, cycles=mind.cycles + 1, model_day=at // DAY, model_calls=calls)
    if slept.unfinished:  # to the back of the queue, where further turns leave it
        longest = _spread(rules.longest_awake_seconds * SECOND, mind.key, rules)
        return replace(mind, awake_since=now - longest, due_at=now)
    mind = replace(mind, reports_use=False)  # the refiner judges each stretch between cycles by itself
    if mind.heard_at > slept.heard_at:  # a turn came in while the cycle ran
        return replace(mind, awake_since=now, due_at=after_activity(mind.key, mind.heard_at, now, rules))
    due_at = now + _spread(rules.calendar_days * DAY, mind.key, rules)
    return replace(mind, awake_since=None, due_at=due_at)


def _spread(wait: float, scope: str, rules: ScheduleRules) -> int:
    """Users who fell silent together do not all come due together."""
    return int(wait * (1 + rules.spread * int(scope[24:28], 16) / 0xFFFF))
