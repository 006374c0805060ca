"""What a budget costs on a labelled set, against archiving as many turns at random or by age."""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from random import Random
from typing import Any

from benchmarks import labelled
from benchmarks.labelled import LabelledSet, Outcome
from hebbflow import Memory, clock
from hebbflow.runtime import Runtime
from hebbflow_agents.ingest.records import Arrival, refs_of
from hebbflow_schemas.names import fingerprint, owner_of
from hebbflow_schemas.records import Slept

TUNED_CONVERSATIONS = {"conv-26", "conv-41", "conv-43"}
TUNED_USERS = 24


def runtime_of(memory: Memory) -> Runtime:
    runtime: Runtime = memory._backend.runtime  # type: ignore[attr-defined]
    return runtime


@contextmanager
def copy_of(folder: Path, **settings: Any) -> Iterator[Memory]:
    """Embedding a set is the slow part, so each variant starts from a copy."""
    with (
        tempfile.TemporaryDirectory() as parent,
        Memory(shutil.copytree(folder, f"{parent}/copy"), **settings) as memory,
    ):
        yield memory


def sleep(memory: Memory, data: LabelledSet, days: int = 30, share: float | None = None) -> None:
    """Each user sleeps some days after their questions, with a budget of a share of their turns."""
    for user, at in {question.user_id: question.at for question in data.questions}.items():
        budget = round(share * len(turn_ids(data, user))) if share else None
        memory.sleep(user, at=at + timedelta(days=days), budget=budget)


def turn_ids(data: LabelledSet, user: str) -> list[str]:
    """Oldest first."""
    turns = sorted((turn for turn in data.turns if turn["user_id"] == user), key=lambda t: t["timestamp"])
    return [turn["turn_id"] for turn in turns]


def archive(memory: Memory, user: str, ids: Sequence[str]) -> None:
    """Journal a cycle that archives the given turns, which no operation offers."""
    owner, now = owner_of("default", user), clock.now()
    outcome = Slept(archived=refs_of(owner, ids))
    runtime_of(memory).apply(Arrival("sleep", now).record(owner, "default", fingerprint(now), now, outcome))


def archive_blindly(
    memory: Memory, data: LabelledSet, share: float, pick: Callable[[list[str], int], list[str]]
) -> None:
    for user in data.users:
        ids = turn_ids(data, user)
        archive(memory, user, pick(ids, len(ids) - round(share * len(ids))))


def measure(folder: Path, data: LabelledSet, share: float) -> dict[str, list[Outcome]]:
    with Memory(folder) as memory:
        if not any(memory.users()):
            memory.add_turns(data.turns)
        found = {"Never slept": labelled.score(memory, data)}
        for month in range(12):
            sleep(memory, data, days=30 * month)
        found["Twelve cycles, no budget"] = labelled.score(memory, data)
    policies: dict[str, Callable[[Memory], None]] = {
        "By value": lambda memory: sleep(memory, data, days=360, share=share),
        "At random": lambda memory: archive_blindly(memory, data, share, Random(0).sample),
        "By age": lambda memory: archive_blindly(memory, data, share, lambda ids, count: ids[:count]),
    }
    for name, policy in policies.items():
        with copy_of(folder) as memory:
            policy(memory)
            left = sum(len(list(memory.memories(u, layer="episodic", archived=False))) for u in data.users)
            assert abs(left - share * len(data.turns)) <= len(data.users), f"{name} left {left} turns"
            found[name] = labelled.score(memory, data)
    return found


def report(data: LabelledSet, found: dict[str, list[Outcome]]) -> None:
    tuned = TUNED_CONVERSATIONS.intersection(data.users) or set(data.users[:TUNED_USERS])
    print(f"| {data.name} | Recall@10 | Change | In context | Change | Tuned users | The others |")
    print("|---" * 7 + "|")
    before = found["Never slept"]
    for name, after in found.items():
        cells = []
        for what in ("at_10", "in_context"):
            mean = statistics.mean(getattr(outcome, what) for outcome in after)
            cells += [f"{mean:.3f}", "" if after is before else labelled.gain(after, before, what).points]
        for part in (True, False):
            changes = [
                a.in_context - b.in_context
                for a, b in zip(after, before, strict=True)
                if (a.question.user_id in tuned) == part
            ]
            cells.append(f"{100 * statistics.mean(changes):+.1f}" if changes and after is not before else "")
        print("|", " | ".join([name, *cells]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a labelled set's folder")
    parser.add_argument("--share", type=float, default=0.75, help="of each user's turns that stay active")
    parser.add_argument("--ingested", type=Path, help="a data folder with the set in it, never slept")
    args = parser.parse_args()
    data = labelled.load(args.set)
    with tempfile.TemporaryDirectory() as folder:
        if args.ingested:
            shutil.copytree(args.ingested, folder, dirs_exist_ok=True)
        report(data, measure(Path(folder), data, args.share))


if __name__ == "__main__":
    main()
