"""What makes the stages run: the wiring of a runtime, its upkeep, the scheduler and the workers."""
