"""When a mind is next due to sleep."""

from hebbflow_agents.rules import ScheduleRules
from hebbflow_schemas.times import DAY, SECOND


def after_activity(scope: str, heard_at: int, awake_since: int, rules: ScheduleRules) -> int:
    """Once they fall silent, or have been awake too long: a flood of turns cannot put sleep off for ever."""
    idle = heard_at + _spread(rules.idle_seconds * SECOND, scope, rules)
    return min(idle, awake_since + _spread(rules.longest_awake_seconds * SECOND, scope, rules))


def after_sleep(scope: str, slept_at: int, rules: ScheduleRules) -> int:
    return slept_at + _spread(rules.calendar_days * DAY, scope, rules)


def _spread(wait: float, scope: str, rules: ScheduleRules) -> int:
    """Users who fell silent together do not all come due together."""
    return int(wait * (1 + rules.spread * int(scope[24:28], 16) / 0xFFFF))
