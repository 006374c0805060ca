"""Sleep: load what is new, let the agents decide, and journal their outcomes. It writes no store."""

from hebbflow.sleep.cycle import Cycle

__all__ = ["Cycle"]
