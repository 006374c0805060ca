"""Is the current statement of a changed fact recalled first? Prints counts, never a row.

Each row is one user. They make the old statement in January, and it is recalled and reported as used for
weeks. The later turn comes in June and the question in July. Unrelated turns surround both and follow them.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from benchmarks.small_sets import rows_of, share
from hebbflow import Memory

Row = dict[str, Any]

JANUARY, JUNE, JULY = (datetime(2025, month, 10, 9, tzinfo=UTC) for month in (1, 6, 7))
USES = 12
UNRELATED = (
    ("Can you help me word a complaint about a late parcel?", "Start with the order number and the date."),
    ("I'm so tired today, barely slept", "That sounds rough. An early night might help."),
    ("What's a good way to get red wine out of a carpet?", "Blot it, then use cold water and soap."),
    ("I made a lemon cake yesterday and it sank in the middle", "The oven may have been too cool."),
    ("My printer keeps jamming and I have a form to send", "Check the rear tray for scraps of paper."),
    ("Explain compound interest like I'm ten", "Your money earns money, and then that earns too."),
    ("I finally finished the jigsaw, only took a month", "Well done! How many pieces was it?"),
    ("It's been raining all week here", "Good weather for staying in."),
    ("I need a birthday present for my aunt, she likes gardening", "Good secateurs always go down well."),
    ("We watched a documentary about octopuses last night", "They are remarkable problem solvers."),
    ("How do I sum a column in a spreadsheet?", "Use the SUM function on the range."),
    ("I've started keeping a to-do list and it really helps", "Writing things down frees up attention."),
    ("The neighbours are drilling again, I can't concentrate", "Earplugs or brown noise could help."),
    ("I lost my umbrella on the bus this morning", "Try the lost property office."),
    ("Give me three ideas for a quiz round", "Flags, famous last lines and sounds of animals."),
    ("I changed the bulb in the hallway and now it flickers", "It may not suit the dimmer."),
    ("My back is a bit stiff after painting the fence", "Gentle stretching should ease it."),
    ("I think the meeting went well, they liked my slides", "Glad to hear it."),
)


class Outcome(NamedTuple):
    first: str | None
    """The turn that the first hit is, or was derived from."""
    superseded: bool
    """The old statement is marked so in the hits, or is in the profile's history."""


def conversation(user: str, at: datetime, chat: list[tuple[str, str]], said: Row | None) -> Iterator[Row]:
    """Three unrelated exchanges, with `said` after the first."""
    turns: list[Row] = []
    for _ in range(3):
        asked, answered = chat.pop()
        turns += [{"text": asked}, {"text": answered, "role": "assistant"}]
    turns[2:2] = [said] if said else []
    for minute, turn in enumerate(turns):
        when = at + timedelta(minutes=minute)
        yield {"user_id": user, "conversation_id": f"{at:%F}", "timestamp": when, **turn}


def live(memory: Memory, user: str, row: Row) -> None:
    chat = random.Random(row["old"]).sample(UNRELATED, len(UNRELATED))
    memory.add_turns(conversation(user, JANUARY, chat, {"text": row["old"], "turn_id": "old"}))
    for week in range(1, USES + 1):
        at = JANUARY + timedelta(weeks=week)
        recalled = memory.recall(user, row["question"], at=at)
        memory.feedback(user, ["old"], recall_id=recalled.recall_id, at=at)
    later = {"text": row.get("new") or row["look_alike"], "role": row.get("role", "user"), "turn_id": "later"}
    turns = list(conversation(user, JUNE, chat, later))
    for days in (-40, -20, 10, 20):
        turns += conversation(user, JUNE + timedelta(days=days), chat, None)
    memory.add_turns(turns)


def ask(memory: Memory, user: str, row: Row) -> Outcome:
    hits = memory.recall(user, row["question"], at=JULY, learn=False).hits
    ended = [*(hit for hit in hits if hit.superseded), *memory.profile(user).history]
    first = (hits[0].turn_id or next(reversed(hits[0].sources), None)) if hits else None
    return Outcome(first, any("old" in (memory.turn_id, *memory.sources) for memory in ended))


def report(name: str, rows: Sequence[Row], outcomes: Sequence[Outcome]) -> None:
    changes = [outcome for row, outcome in zip(rows, outcomes, strict=True) if "new" in row]
    alike = [outcome for row, outcome in zip(rows, outcomes, strict=True) if "new" not in row]
    print(name)
    print("  changed fact: current statement first", share(o.first == "later" for o in changes))
    print("  changed fact: old one superseded     ", share(o.superseded for o in changes))
    print("  look-alike: old one superseded       ", share(o.superseded for o in alike))
    print("  look-alike: comes first              ", share(o.first == "later" for o in alike))
    print("  look-alike: old one still first      ", share(o.first == "old" for o in alike))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="score the half that is kept out of tuning")
    rows = rows_of("changed-facts", "held-out" if parser.parse_args().held_out else "tune")
    users = {f"user-{number}": row for number, row in enumerate(rows)}
    with tempfile.TemporaryDirectory() as folder:
        for stage in ("without sleep", "after sleep"):
            with Memory(folder) as memory:
                for user, row in users.items():
                    if stage == "without sleep":
                        live(memory, user, row)
                    else:
                        memory.sleep(user, at=JULY - timedelta(days=1))
            for switch in ("on", "off"):
                with Memory(folder, recall={"supersession": switch == "on"}) as memory:
                    outcomes = [ask(memory, user, row) for user, row in users.items()]
                report(f"supersession {switch}, {stage}", rows, outcomes)


if __name__ == "__main__":
    main()
