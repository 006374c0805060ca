"""Recall on labelled sets: beside plain cosine and BM25, each mechanism off in turn, and with learning.

Prints the tables of docs/recall.md. The embedder and other settings come from HEBBFLOW_*. A set that the
ranker was fitted on flatters it; `python -m training.ranker --check` scores such a set across its users.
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

from benchmarks import plain
from benchmarks.labelled import UNLIMITED, LabelledSet, Learning, Outcome, gain, interval, judge, load, score
from benchmarks.small_sets import rows_of
from hebbflow import Memory
from hebbflow.models.embedders import DEFAULT, embedder_id, open_embedder
from hebbflow.settings import load_settings
from hebbflow_agents.recall.rules import Weights
from hebbflow_agents.text.tokens import estimate_tokens

RERANKED_QUESTIONS = 60
PARTS = ("hebbflow", "learning", "channels", "small-talk", "mechanisms", "reranker")


def without(*signals: str) -> dict[str, Any]:
    return {"weights": dict.fromkeys(signals, 0)}


_ONE_CHANNEL = without(*Weights.model_fields.keys() - {"match"})
_ONE_CHANNEL["weights"]["speaker"] = 1e-6  # speakers' names still leave the question, or they would mislead
_ONE_CHANNEL |= {"seeds": 0, "supersession": False, "length_cost": 0}
BASELINES = {"keywords alone": _ONE_CHANNEL | {"dense": 0}, "meaning alone": _ONE_CHANNEL | {"keyword": 0}}
"""hebbflow cut down to one way of finding candidates. `benchmarks.plain` has searches that owe it less."""
MECHANISMS = {
    "meaning": {"dense": 0},
    "the aim": {"aim": False},
    "keywords": {"keyword": 0},
    "sequence edges": without("sequence", "reply", "window"),
    "conversation": without("conversation"),
    "speaker": without("speaker", "mention"),
    "dates": without("date"),
    "entity edges": without("entity"),
    "the shape of a turn": without("answer_type", "names", "personal", "question"),
    "what a turn tells of its speaker": without("stated", "disclosure"),
    "near words": without("wording"),
    "likeness to the best matches": without("theme"),
    "length": without("length"),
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


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_scores(name: str, outcomes: Sequence[Outcome], *, has_context: bool = True) -> None:
    in_context = interval(o.in_context for o in outcomes) if has_context else ""
    row(name, interval(o.at_10 for o in outcomes), interval(o.at_5 for o in outcomes), in_context)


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
    """Returns hebbflow's outcomes, and the others that answer the same questions."""
    settings = load_settings()
    embedder = open_embedder(embedder_id(args.embedder, settings), settings)
    heading("", "recall@10", "recall@5", "in 1,000 tokens")
    print_scores("hebbflow", base := bench.run())
    others = {
        "plain cosine": plain.by_cosine(bench.labelled, embedder),
        "plain BM25": plain.by_bm25(bench.labelled),
    }
    for name, outcomes in others.items():
        print_scores(name, outcomes, has_context=False)
    for rankings in args.mem0:
        if outcomes := mem0_outcomes(bench.labelled, rankings):
            print_scores("mem0", outcomes)
    for mode in ("used", "shown") if "learning" in args.only else ():
        others[f"learning from what is {mode}"] = outcomes = bench.run(mode)
        print_scores(f"hebbflow, learning from what is {mode}", outcomes)
    for name, rules in BASELINES.items() if "channels" in args.only else ():
        others[name] = outcomes = bench.run(recall=rules)
        print_scores(f"hebbflow, {name}", outcomes)
    kinds = sorted({o.question.kind for o in base})
    shares = (f"{k} {mean(o.in_context for o in base if o.question.kind == k):.3f}" for k in kinds)
    print(f"\nIn context: {', '.join(shares)}. Characters ÷ 4: {mean(o.characters for o in base) / 4:.0f}.")
    return base, others


def print_false_recalls(bench: Bench) -> None:
    messages = rows_of("small-talk", "held-out")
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
    if not {"hebbflow", "learning", "channels", "mechanisms"}.isdisjoint(args.only):
        base, others = print_systems(bench, args)
        heading("Against hebbflow", "recall@10, in points")
        for name, outcomes in others.items():
            row(name, gain(outcomes, base, "at_10").points)
        for name, rules in MECHANISMS.items() if "mechanisms" in args.only else ():
            row(f"without {name}", gain(bench.first_ten(recall=rules), base, "at_10").points)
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
    args.embedder = load_settings().embedder or DEFAULT
    embedder = Path(args.embedder).name
    with tempfile.TemporaryDirectory() as scratch:
        for folder in args.sets:
            labelled = load(folder, args.seed)
            print(f"\n### {labelled.name}, {embedder}, {len(labelled.questions)} questions")
            report(Bench(labelled, Path(args.keep or scratch, f"{labelled.name}-{embedder}")), args)


if __name__ == "__main__":
    main()
