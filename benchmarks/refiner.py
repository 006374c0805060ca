"""The use rate of hits on a simulated workload with planted noise, with and without the refiner."""

import argparse
import tempfile
from random import Random
from typing import NamedTuple

from benchmarks import diary
from hebbflow import Memory

USER = "ana"
LIMIT = 5
TOPICS = ("ferry", "dentist", "rehearsal", "laundry", "tutoring", "market", "physio", "library")
USEFUL = (
    "The {} is on Tuesdays at nine.",
    "For the {}, bring the green card.",
    "The {} costs twelve euros.",
)
NOISE = (
    "Automatic reminder: details about the {} are available in the app.",
    "Newsletter: all the details to know about the {}, click to subscribe.",
    "Survey: rate the details you received about the {}.",
)


class Day(NamedTuple):
    use_rate: float
    noise_archived: int
    useful_archived: int


def run(refiner: bool, days: int) -> list[Day]:
    """Each topic is asked about daily, and the useful hits are reported as used four times in five."""
    planted = [(topic, line) for line in (*USEFUL, *NOISE) for topic in TOPICS]
    turns = [diary.turn(USER, -1 - n, 0, line.format(topic)) for n, (topic, line) in enumerate(planted)]
    about = {
        turn["turn_id"]: topic for turn, (topic, line) in zip(turns, planted, strict=True) if line in USEFUL
    }
    dice, history = Random(0), []
    with tempfile.TemporaryDirectory() as folder, Memory(folder, forgetting={"refiner": refiner}) as memory:
        memory.add_turns(turns)
        for day in range(days):
            at, shown, used = diary.time_of(day), 0, 0
            for topic in TOPICS:
                result = memory.recall(USER, f"What details do I know about the {topic}?", at=at, limit=LIMIT)
                useful = [hit.id for hit in result.hits if about.get(hit.id) == topic]
                shown, used = shown + len(result.hits), used + len(useful)
                if useful and dice.random() < 0.8:
                    memory.feedback(USER, useful, recall_id=result.recall_id, at=at)
            memory.sleep(USER, at=diary.time_of(day, 60))
            gone = [each.id in about for each in memory.memories(USER, layer="episodic", archived=True)]
            history.append(Day(used / shown, gone.count(False), gone.count(True)))
    return history


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    days = parser.parse_args().days
    without, with_it = run(False, days), run(True, days)
    print("| Day | Use rate without | With the refiner | Noise archived | Useful archived |")
    print("|---" * 5 + "|")
    for day in sorted({0, *range(9, days, 10), days - 1}):
        rate, noise, useful = with_it[day]
        print(f"| {day + 1} | {without[day].use_rate:.3f} | {rate:.3f} | {noise} | {useful} |")


if __name__ == "__main__":
    main()
