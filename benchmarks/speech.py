"""Precision and recall of the speech rules on the model-labelled sets. Prints totals, never a row."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hebbflow_agents.speech.facts import statements_in, supersedes
from hebbflow_agents.speech.instructions import instructions_in
from hebbflow_agents.speech.promises import promises_in
from hebbflow_agents.speech.questions import slots_asked

SETS = Path(__file__).parent / "sets"


def rows_of(name: str, half: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (SETS / f"{name}.{half}.jsonl").read_text("utf-8").splitlines()]


def later_turn(row: dict[str, Any]) -> str:
    """Facts are read from a user's turns only, so an assistant's counts as empty."""
    return str(row.get("new") or row["look_alike"]) if row.get("role", "user") == "user" else ""


def superseded_slots(row: dict[str, Any]) -> set[str]:
    before = statements_in(row["old"])
    return {old.slot for new in statements_in(later_turn(row)) for old in before if supersedes(new, old)}


def share(outcomes: Iterable[object]) -> str:
    hits = [bool(outcome) for outcome in outcomes]
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)}/{len(hits)})" if hits else "none"


def report(name: str, judged: list[tuple[bool, bool]]) -> None:
    """Each pair is the label, then what the rule found."""
    precision = share(label for label, found in judged if found)
    recall = share(found for label, found in judged if label)
    print(f"{name:<17}precision {precision:<18}recall {recall}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="score the half that is kept out of tuning")
    half = "held-out" if parser.parse_args().held_out else "tune"

    facts = rows_of("changed-facts", half)
    changes = [row for row in facts if "new" in row]
    look_alikes = [row for row in facts if "new" not in row and row["role"] == "user"]

    print(f"{half} half")
    report("promises", [(r["promise"], bool(promises_in(r["text"]))) for r in rows_of("promises", half)])
    report(
        "instructions",
        [(r["instruction"], bool(instructions_in(r["text"]))) for r in rows_of("instructions", half)],
    )
    report("supersession", [("new" in r, bool(superseded_slots(r))) for r in facts])
    print("a user's look-alike supersedes:", share(map(superseded_slots, look_alikes)))
    print(
        "the question asks for the superseded slot:",
        share(superseded_slots(r).intersection(slots_asked(r["question"])) for r in changes),
    )


if __name__ == "__main__":
    main()
