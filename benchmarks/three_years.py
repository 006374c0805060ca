"""Three years of one simulated user's daily talk, recalls, feedback and sleep, under a small budget."""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from random import Random

from benchmarks import diary
from benchmarks.forgetting import runtime_of
from hebbflow import Memory
from hebbflow.recall.listing import rows_of
from hebbflow_schemas.names import owner_of
from hebbflow_schemas.rows import Edge, MemoryRow

USER = "ana"
REPORTED = (30, 91, 182, 365, 547, 730, 912, 1095)
SAID_ONCE = {
    3: ("I'm allergic to penicillin.", "Which medicine must I avoid?"),
    8: ("My blood type is O negative.", "What is my blood type?"),
    14: ("My sister Marta keeps my passport in her safe in Braga.", "Where is my passport?"),
    21: ("The stopcock is behind the panel under the stairs.", "Where is the stopcock?"),
    27: ("My father died of a stroke and I still miss him.", "How did my father die?"),
}
"""By day. Each is asked about only in the measurements, which teach nothing."""


def live_a_day(memory: Memory, day: int, questions: list[str], dice: Random) -> None:
    """Ask about a recent day and about any day, report what answered, and sleep."""
    at = diary.time_of(day, 30)
    for asked in (max(day - dice.randrange(14), 0), dice.randrange(day + 1)):
        result = memory.recall(USER, questions[asked], at=at)
        if used := [hit.id for hit in result.hits if hit.id in (f"{asked}-1", f"{asked}-2")]:
            memory.feedback(USER, used, recall_id=result.recall_id, at=at)
    memory.sleep(USER, at=diary.time_of(day, 90))


def measure(memory: Memory, day: int, questions: list[str]) -> list[object]:
    owner, at = owner_of("default", USER), diary.time_of(day)
    rows = list(rows_of(runtime_of(memory).stores(owner).graph, owner))
    active = Counter(row.kind == "turn" for row in rows if isinstance(row, MemoryRow) and not row.archived)
    edges = {row.key for row in rows if isinstance(row, Edge)}
    seconds = []
    for question in (questions[-30:] * 3)[:90]:
        started = time.process_time()
        memory.recall(USER, question, at=at, learn=False)
        seconds.append(time.process_time() - started)
    lost = [
        text
        for text, question in SAID_ONCE.values()
        if text not in memory.recall(USER, question, at=at, learn=False).context
    ]
    said = sum(isinstance(row, MemoryRow) and row.kind == "turn" for row in rows)
    recalled = f"{len(SAID_ONCE) - len(lost)} of {len(SAID_ONCE)}" + "".join(f"; lost: {t}" for t in lost)
    return [
        day,
        said,
        active[True],
        active[False],
        len(edges),
        f"{1000 * statistics.median(seconds):.1f}",
        recalled,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=REPORTED[-1])
    parser.add_argument("--budget", type=int, default=1000, help="active turns; derived memories get a fifth")
    args = parser.parse_args()
    rules, dice = {"budget": args.budget, "derived_budget": args.budget // 5}, Random(0)
    questions: list[str] = []
    print("| Day | Turns said | Active turns | Active derived | Edges | Recall, CPU ms | Said once |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder, Memory(folder, forgetting=rules) as memory:
        for day, (turns, question) in zip(range(args.days), diary.days(USER), strict=False):
            memory.add_turns(
                turns + ([diary.turn(USER, day, 6, SAID_ONCE[day][0])] if day in SAID_ONCE else [])
            )
            questions.append(question)
            live_a_day(memory, day, questions, dice)
            if day + 1 in (*REPORTED, args.days):
                print("|", " | ".join(map(str, measure(memory, day + 1, questions))), "|", flush=True)


if __name__ == "__main__":
    main()
