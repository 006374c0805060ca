"""Any number of turns and users, dealt from a stock of real sentences."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

SETS = Path(__file__).parents[1] / "sets"
START = 1_700_000_000
Event = dict[str, Any]


@dataclass(frozen=True)
class Corpus:
    texts: list[str]
    questions: list[str]

    @classmethod
    def read(cls, folder: Path | None) -> "Corpus":
        """A labelled set's turns and questions, or else the project's own short, model-written ones."""
        if folder:
            return cls(
                _column(folder / "turns.jsonl", "text"), _column(folder / "questions.jsonl", "question")
            )
        facts, promises = SETS / "changed-facts.tune.jsonl", SETS / "promises.tune.jsonl"
        return cls(_column(facts, "old") + _column(promises, "text"), _column(facts, "question"))

    def question(self, number: int) -> str:
        return self.questions[number % len(self.questions)]

    def turn(self, user: str, number: int, place: int) -> Event:
        return {
            "user_id": user,
            "turn_id": f"t{number}",
            "conversation_id": f"c{number // 20}",
            "text": self.texts[place % len(self.texts)],
            "timestamp": START + number * 600,
        }

    def turns(self, users: range, each: range) -> list[Event]:
        """Users take turns, as they do on a platform."""
        return [self.turn(f"u{user}", number, user * 97 + number) for number in each for user in users]

    def traffic(self, users: int, seed: int, tag: str) -> Iterator[tuple[str, Event]]:
        """Zipf-skewed users, and by topic: 70% turns, 22% recalls and 8% feedback."""
        dice, said = Random(seed), [0] * users
        weights = list(accumulate(1 / (rank + 1) for rank in range(users)))
        while True:
            (user,), roll = dice.choices(range(users), cum_weights=weights), dice.random()
            if roll < 0.7 or said[user] < 10:
                turn = self.turn(f"u{user}", said[user], dice.randrange(len(self.texts)))
                said[user] += 1
                yield "turns", turn | {"turn_id": tag + turn["turn_id"]}
            else:
                ids = [f"{tag}t{n}" for n in dice.sample(range(said[user]), 10)]
                report = {"shown": ids} if roll < 0.92 else {"used": ids[:2]}
                yield "recalls", {"user_id": f"u{user}", "recall_id": f"{dice.getrandbits(64):x}", **report}


def _column(path: Path, name: str) -> list[str]:
    return [row[name] for row in map(json.loads, path.read_text().splitlines()) if name in row]
