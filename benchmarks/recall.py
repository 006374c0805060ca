"""Recall on labelled sets: baselines, each mechanism off in turn, learning, and false recalls.

Prints the tables of docs/recall.md. The embedder and other settings come from HEBBFLOW_*.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.labelled import UNLIMITED, LabelledSet, Learning, Outcome, gain, interval, judge, load, score
from hebbflow import Memory
from hebbflow.settings import load_settings
from hebbflow_agents.recall.rules import Weights
from hebbflow_agents.text.tokens import estimate_tokens

SMALL_TALK = Path(__file__).parent / "sets" / "small-talk.held-out.jsonl"
TUNING_USERS = {"locomo-dev": 3, "longmemeval-dev": 24}
"""The weights were fitted to this many of a set's users, the first by id."""
RERANKED_QUESTIONS = 60
PARTS = ("hebbflow", "learning", "peers", "small-talk", "mechanisms", "reranker")


def without(*signals: str) -> dict[str, Any]:
    return {"weights": dict.fromkeys(signals, 0)}


_PLAIN = without(*Weights.model_fields.keys() - {"match"})
_PLAIN["weights"]["speaker"] = 1e-6  # speakers' names still leave the question, or they would mislead it
_PLAIN |= {"seeds": 0, "supersession": False, "least_meaning": 0, "length_cost": 0}
BASELINES = {"BM25 alone": _PLAIN | {"dense": 0}, "Dense alone": _PLAIN | {"keyword": 0}}
MECHANISMS = {
    "meaning": {"dense": 0},
    "keywords": {"keyword": 0},
    "sequence edges": without("sequence", "reply", "window"),
    "conversation": without("conversation"),
    "speaker": without("speaker", "mention"),
    "dates": without("date"),
    "entity edges": without("entity"),
    "the shape of a turn": without("answer_type", "names", "personal", "question"),
    "the user before the assistant": without("assistant"),
    "supersession": {"supersession": False},
}


@dataclass(frozen=True)
class Bench:
    """A set, ingested once. Each run has a copy, so that what it learns reaches no other."""

    labelled: LabelledSet
    folder: Path

    @contextmanager
    def memory(self, **settings: Any) -> Iterator[Memory]:
        if not self.folder.exists():
            draft = self.folder.with_name(self.folder.name + ".partial")
            with Memory(draft) as memory:
                memory.add_turns(self.labelled.turns)
            draft.rename(self.folder)
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(self.folder, Path(scratch, "data"))
            with Memory(copy, **settings) as memory:
                yield memory

    def run(self, learn: Learning = "off", **settings: Any) -> list[Outcome]:
        with self.memory(**settings) as memory:
            return score(memory, self.labelled, learn)

    def first_ten(self, **settings: Any) -> list[Outcome]:
        """Half the work of `run`, where only the ranking is compared."""
        outcomes = []
        with self.memory(**settings) as memory:
            for q in self.labelled.questions:
                found = memory.recall(q.user_id, q.text, at=q.at, limit=10, max_tokens=UNLIMITED, learn=False)
                outcomes.append(judge(q, (hit.turn_id for hit in found.hits if hit.turn_id), ()))
        return outcomes

    def halves(self, outcomes: Sequence[Outcome]) -> list[list[Outcome]]:
        """The tuning part and the held-out part."""
        tuning = self.labelled.users[: TUNING_USERS.get(self.labelled.name, 0)]
        return [[o for o in outcomes if (o.question.user_id in tuning) == wanted] for wanted in (True, False)]


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_scores(bench: Bench, name: str, outcomes: Sequence[Outcome]) -> None:
    parts = [outcomes, *bench.halves(outcomes)]
    measures = [[getattr(o, measure) for o in part] for measure in ("at_10", "in_context") for part in parts]
    row(name, *(interval(values) if values else "" for values in measures))


def print_gains(bench: Bench, name: str, after: Sequence[Outcome], before: Sequence[Outcome]) -> None:
    pairs = zip([after, *bench.halves(after)], [before, *bench.halves(before)], strict=True)
    row(name, *(gain(a, b, "at_10").points if a else "" for a, b in pairs))


def mem0_outcomes(labelled: LabelledSet, rankings: Path) -> list[Outcome]:
    """Its context is its best turns, whole, as many as fit 1,000 tokens with a date and a speaker each."""
    rows = map(json.loads, rankings.read_text().splitlines())
    ranked = {(each["user_id"], each["question"]): each["ranked"] for each in rows}
    lines = {
        (t["user_id"], t["turn_id"]): f"[date here!] {t.get('speaker')}: {t['text']}" for t in labelled.turns
    }
    outcomes = []
    for question in (q for q in labelled.questions if (q.user_id, q.text) in ranked):
        room, quoted = 1000, []
        for turn_id in (found := ranked[question.user_id, question.text]):
            if (cost := estimate_tokens(lines[question.user_id, turn_id])) <= room:
                room -= cost
                quoted.append(turn_id)
        outcomes.append(judge(question, found, quoted))
    return outcomes


def print_systems(bench: Bench, args: argparse.Namespace) -> tuple[list[Outcome], dict[str, list[Outcome]]]:
    """Returns hebbflow's outcomes without learning, and with each kind."""
    heading("", "recall@10", "tuning", "held out", "in 1,000 tokens", "tuning", "held out")
    print_scores(bench, "hebbflow", base := bench.run())
    learned = {}
    for mode in ("used", "shown") if "learning" in args.only else ():
        learned[f"learning from what is {mode}"] = outcomes = bench.run(mode)
        print_scores(bench, f"hebbflow, learning from what is {mode}", outcomes)
    if "peers" in args.only:
        for rankings in args.mem0:
            if outcomes := mem0_outcomes(bench.labelled, rankings):
                print_scores(bench, "mem0", outcomes)
        for name, rules in BASELINES.items():
            print_scores(bench, name, bench.run(recall=rules))
    kinds = sorted({o.question.kind for o in base})
    shares = (f"{k} {mean(o.in_context for o in base if o.question.kind == k):.3f}" for k in kinds)
    print(f"\nIn context: {', '.join(shares)}. Characters ÷ 4: {mean(o.characters for o in base) / 4:.0f}.")
    return base, learned


def print_false_recalls(bench: Bench) -> None:
    messages = [json.loads(line) for line in SMALL_TALK.read_text("utf-8").splitlines()]
    user = bench.labelled.users[0]
    heading("Messages", "count", "that bring back a turn", "mean tokens")
    with bench.memory() as memory:
        for name, small_talk in (("small talk", True), ("short, but not small talk", False)):
            texts = [each["text"] for each in messages if each["small_talk"] == small_talk]
            results = [memory.recall(user, text, learn=False) for text in texts]
            recalled = sum(any(hit.turn_id for hit in result.hits) for result in results)
            row(name, len(texts), recalled, round(mean(result.tokens for result in results)))


def print_reranker(bench: Bench, model: str) -> None:
    questions = bench.labelled.questions[:RERANKED_QUESTIONS]
    few = replace(bench, labelled=replace(bench.labelled, questions=questions))
    before, after = few.run(), few.run(reranker=model)
    heading(f"{len(questions)} questions", "recall@5", "recall@10", "median ms without", "with")
    costs = (round(1000 * median(o.seconds for o in outcomes)) for outcomes in (before, after))
    row("cross-encoder", *(gain(after, before, measure).points for measure in ("at_5", "at_10")), *costs)


def report(bench: Bench, args: argparse.Namespace) -> None:
    if not {"hebbflow", "learning", "peers", "mechanisms"}.isdisjoint(args.only):
        base, learned = print_systems(bench, args)
        heading("Change in recall@10, in points", "all", "tuning", "held out")
        for name, outcomes in learned.items():
            print_gains(bench, name, outcomes, base)
        for name, rules in MECHANISMS.items() if "mechanisms" in args.only else ():
            print_gains(bench, f"without {name}", bench.first_ten(recall=rules), base)
    if "small-talk" in args.only:
        print_false_recalls(bench)
    if "reranker" in args.only and args.reranker:
        print_reranker(bench, args.reranker)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET", help="a folder of turns and questions")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to measure")
    parser.add_argument("--keep", type=Path, help="a folder in which ingested sets are kept for the next run")
    parser.add_argument("--mem0", type=Path, nargs="+", default=[], help="rankings from benchmarks.mem0_peer")
    parser.add_argument("--reranker", help="an ONNX cross-encoder's hub name or folder")
    parser.add_argument("--seed", type=int, default=0, help="of the questions' order, which learning feels")
    args = parser.parse_args()
    embedder = Path(load_settings().embedder).name
    with tempfile.TemporaryDirectory() as scratch:
        for folder in args.sets:
            labelled = load(folder, args.seed)
            print(f"\n### {labelled.name}, {embedder}, {len(labelled.questions)} questions")
            report(Bench(labelled, Path(args.keep or scratch, f"{labelled.name}-{embedder}")), args)


if __name__ == "__main__":
    main()
