"""Labelled conversations: reading a set, scoring recall on it, and saying how sure the score is.

A set is a folder with `turns.jsonl`, in hebbflow's turn format, and `questions.jsonl`, whose rows have
`user_id`, `question`, `asked_at`, `kind` and `evidence`: the ids of the turns that answer. Either may be
gzipped. Only numpy is imported at run time, so that a peer's environment can use this too.
"""

import gzip
import json
import random
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from hebbflow import Memory

Learning = Literal["off", "shown", "used"]
"""With "shown" recalls teach. With "used" the evidence that came back is also reported as used."""

UNLIMITED = 100_000
SHORTEST_PASSAGE = 200
RESAMPLES = 2000


@dataclass(frozen=True)
class Question:
    user_id: str
    text: str
    at: datetime
    kind: str
    evidence: frozenset[str]
    answer: str = ""


@dataclass(frozen=True)
class Outcome:
    """The share of one question's evidence that came back."""

    question: Question
    at_5: float
    at_10: float
    in_context: float
    characters: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class LabelledSet:
    name: str
    turns: list[dict[str, Any]]
    questions: list[Question]

    @property
    def users(self) -> list[str]:
        return sorted({question.user_id for question in self.questions})

    def of_users(self, users: Collection[str]) -> "LabelledSet":
        turns = [turn for turn in self.turns if turn["user_id"] in users]
        return LabelledSet(self.name, turns, [q for q in self.questions if q.user_id in users])

    def quoted_in(self, question: Question, passages: Iterable[tuple[str, str]]) -> set[str]:
        """Given a context's turn ids and texts: the turns of which it has all, or a fair passage."""
        sizes: Counter[str] = Counter()
        for turn_id, text in passages:
            sizes[turn_id] += len(squeezed(text))
        whole = self._lengths
        return {t for t, size in sizes.items() if size >= min(SHORTEST_PASSAGE, whole[question.user_id, t])}

    @cached_property
    def _lengths(self) -> dict[tuple[str, str], int]:
        return {(turn["user_id"], turn["turn_id"]): len(squeezed(turn["text"])) for turn in self.turns}


class Interval(NamedTuple):
    """A mean and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.3f} ({self.low:.3f}–{self.high:.3f})".replace("0.", ".")

    @property
    def points(self) -> str:
        """A difference, in percentage points."""
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(round(100 * value, 1) + 0.0 for value in self))


def load(folder: Path | str, seed: int = 0) -> LabelledSet:
    """The questions are shuffled, so that learning cannot profit from the order of their evidence."""
    folder = Path(folder)
    questions = [
        Question(
            row["user_id"],
            row["question"],
            datetime.fromisoformat(row["asked_at"]),
            row["kind"],
            frozenset(row["evidence"]),
            str(row.get("answer", "")),
        )
        for row in _rows(folder, "questions")
    ]
    random.Random(seed).shuffle(questions)
    return LabelledSet(folder.resolve().name, _rows(folder, "turns"), questions)


def score(memory: "Memory", labelled: LabelledSet, learn: Learning = "off") -> list[Outcome]:
    """Ask each question of a memory that already holds the set's turns."""
    return [_ask(memory, labelled, question, learn) for question in labelled.questions]


def judge(question: Question, ranked: Iterable[str], quoted: Collection[str], **cost: Any) -> Outcome:
    turns, evidence = list(dict.fromkeys(ranked)), question.evidence
    shares = (len(evidence.intersection(found)) / len(evidence) for found in (turns[:5], turns[:10], quoted))
    return Outcome(question, next(shares), next(shares), next(shares), **cost)


def interval(values: Iterable[float]) -> Interval:
    """Bootstrap over questions. Those of one conversation are not independent, so it is a little narrow."""
    sample = np.fromiter(values, float)
    means = np.random.default_rng(0).choice(sample, (RESAMPLES, len(sample))).mean(axis=1)
    low, high = np.quantile(means, (0.025, 0.975))
    return Interval(float(sample.mean()), float(low), float(high))


def gain(after: Sequence[Outcome], before: Sequence[Outcome], measure: str) -> Interval:
    """The paired difference in "at_5", "at_10" or "in_context" over the same questions."""
    return interval(getattr(a, measure) - getattr(b, measure) for a, b in zip(after, before, strict=True))


def squeezed(text: str) -> str:
    return " ".join(text.split())


def _ask(memory: "Memory", labelled: LabelledSet, question: Question, learn: Learning) -> Outcome:
    user, text, at = question.user_id, question.text, question.at
    first_ten = memory.recall(user, text, at=at, limit=10, max_tokens=UNLIMITED, learn=False)
    started = time.perf_counter()
    result = memory.recall(user, text, at=at, learn=learn != "off")
    seconds, context = time.perf_counter() - started, squeezed(result.context)
    quoted = labelled.quoted_in(
        question, ((hit.turn_id, hit.text) for hit in result.hits if hit.turn_id and hit.text in context)
    )
    if learn == "used" and (used := sorted(question.evidence & quoted)):
        memory.feedback(user, used=used, recall_id=result.recall_id, at=at)
    ranked = (hit.turn_id for hit in first_ten.hits if hit.turn_id)
    return judge(question, ranked, quoted, characters=len(result.context), seconds=seconds)


def _rows(folder: Path, stem: str) -> list[dict[str, Any]]:
    plain, packed = folder / f"{stem}.jsonl", folder / f"{stem}.jsonl.gz"
    if not (plain.exists() or packed.exists()):
        raise SystemExit(f"{folder} is not a labelled set: it has neither {plain.name} nor {packed.name}")
    data = plain.read_bytes() if plain.exists() else gzip.decompress(packed.read_bytes())
    return [json.loads(line) for line in data.splitlines() if line.strip()]
