"""Speed, as ratios to the bare parts in one run. `python -m benchmarks.speed --help`."""
