"""The reader's precision and recall on promises and standing instructions. Prints totals, never a row.

Each row is the only turn of its user. HEBBFLOW_READER__MODEL chooses the reader.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence

from benchmarks.small_sets import rows_of, share
from hebbflow import Memory


def report(memory: Memory, label: str, half: str, role: str, kept: Callable[[str], Sequence[object]]) -> None:
    """`kept` lists what a user's memory holds of this kind."""
    rows = {f"{label}-{number}": row for number, row in enumerate(rows_of(f"{label}s", half))}
    memory.add_turns({"user_id": user, "role": role, "text": row["text"]} for user, row in rows.items())
    judged = [(row[label], bool(kept(user))) for user, row in rows.items()]
    precision = share(true for true, found in judged if found)
    recall = share(found for true, found in judged if true)
    print(f"{label:<13}precision {precision:<18}recall {recall}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="score the half that is kept out of tuning")
    half = "held-out" if parser.parse_args().held_out else "tune"
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        report(memory, "promise", half, "assistant", memory.commitments)
        report(memory, "instruction", half, "user", lambda user: memory.profile(user).instructions)


if __name__ == "__main__":
    main()
