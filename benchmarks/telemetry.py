"""What telemetry adds to a recall: `python -m benchmarks.telemetry`.

One memory answers each question twice in a row, with telemetry on and off in a random order, so that a busy
machine slows both alike. Writing the events is timed apart, and added to the side that has them. Prometheus's
metrics cannot be turned off, and are on both sides.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hebbflow import Memory
from hebbflow.api.client.local import Local
from hebbflow.runners.wiring import open_embedded
from hebbflow.settings import TelemetrySettings, load_settings
from hebbflow.telemetry import Telemetry

TARGET = 1.03
BLOCK = 100
"""Recalls between two writes: about a second's worth."""
TOPICS = (
    "sister dentist garden bicycle Lisbon invoice holiday piano recipe marathon landlord puppy exam concert "
    "allergy train passport tomato promotion wedding laptop library river winter coffee neighbour museum"
)
WORDS = TOPICS.split()


class _WrittenOnDemand(Telemetry):
    """In the background, its writing would be charged to whichever side happened to be running."""

    def _keep_flushing(self) -> None:
        pass


def timed(work: Callable[[], object]) -> NDArray[np.float64]:
    """Wall and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return np.array([time.perf_counter() - wall, time.process_time() - cpu])


def measure(folder: Path, turns: int, blocks: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The seconds of each recall, with telemetry and without."""
    dice, settings = random.Random(0), load_settings({"embedder": "static"})
    runtime = open_embedded(folder, settings)
    on, off = (_WrittenOnDemand(folder / "usage", TelemetrySettings(enabled=x)) for x in (True, False))
    seconds: dict[Telemetry, list[NDArray[np.float64]]] = {on: [], off: []}
    with Memory._over(Local(runtime), settings.limits) as memory, closing(on), closing(off):
        memory.add_turns({"user_id": "ana", "text": " ".join(dice.sample(WORDS, 8))} for _ in range(turns))
        runtime.telemetry = on
        memory.recall("ana", "warm up", learn=False)
        on.flush()  # the first write loads its libraries
        for _ in range(blocks):
            for _ in range(BLOCK):
                recall = partial(memory.recall, "ana", " ".join(dice.sample(WORDS, 3)), learn=False)
                for side in dice.sample([on, off], 2):
                    runtime.telemetry = side
                    seconds[side].append(timed(recall))
            writing = timed(on.flush) / BLOCK
            for each in seconds[on][-BLOCK:]:
                each += writing
    return np.array(seconds[on]), np.array(seconds[off])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500)
    parser.add_argument("--blocks", type=int, default=20, help=f"Of {BLOCK} pairs of recalls.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        on, off = measure(Path(folder), arguments.turns, arguments.blocks)
    print(f"{len(on)} pairs of recalls over {arguments.turns} turns. The target is a ratio under {TARGET}.")
    resamples = np.random.default_rng(0).integers(len(on), size=(1000, len(on)))
    for column, clock in enumerate(("wall", "CPU")):
        with_, without = on[:, column], off[:, column]
        low, high = np.percentile(with_[resamples].sum(1) / without[resamples].sum(1), (2.5, 97.5))
        print(
            f"{clock:>4}: on {with_.mean() * 1000:.3f} ms, off {without.mean() * 1000:.3f} ms, "
            f"ratio {with_.sum() / without.sum():.3f} (95% interval {low:.3f} to {high:.3f}), "
            f"median pair {np.median(with_ / without):.3f}"
        )


if __name__ == "__main__":
    main()
