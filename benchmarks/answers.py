"""How well a model answers from hebbflow's context, beside the same model given the history itself.

    python -m benchmarks.answers SET --url URL --model MODEL [--questions N] [--users N]

A key for the endpoint is read from HEBBFLOW_MODEL__API_KEY.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import chain, zip_longest
from statistics import fmean
from typing import Any, NamedTuple

from benchmarks.labelled import LabelledSet, Question, interval, load, squeezed
from hebbflow import HebbflowError, Memory
from hebbflow.models.endpoint import Endpoint
from hebbflow.settings import load_settings
from hebbflow_agents.text.tokens import estimate_tokens

LONGEST_ANSWER = 32
_TASK = "Answer the question from the chat history, in as few words as you can."
_ARTICLES = {"a", "an", "the"}


class Answer(NamedTuple):
    question: Question
    f1: float
    tokens: int
    """Prompt and reply, as the endpoint counts them. Estimated if it does not."""


class History(NamedTuple):
    text: str
    kept: set[str]
    turns: int


def token_f1(given: str, expected: str) -> float:
    """As in SQuAD: the overlap of words, without case, punctuation or articles."""
    ours, theirs = (
        Counter(word for word in re.sub(r"[^\w\s]", "", text.lower()).split() if word not in _ARTICLES)
        for text in (given, expected)
    )
    size = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / size if size else 1.0


def sample(labelled: LabelledSet, users: int | None, questions: int | None) -> LabelledSet:
    """Kinds take turns, so a small sample has all of them. Each user's questions stay together."""
    answered = [q for q in labelled.of_users(labelled.users[:users]).questions if q.answer]
    by_kind = [[q for q in answered if q.kind == kind] for kind in sorted({q.kind for q in answered})]
    chosen = [q for q in chain.from_iterable(zip_longest(*by_kind)) if q][:questions]
    turns = labelled.of_users({q.user_id for q in chosen}).turns
    return LabelledSet(labelled.name, turns, sorted(chosen, key=lambda q: q.user_id))


def history_of(turns: Sequence[Mapping[str, Any]], max_tokens: int) -> History:
    """The latest turns that fit. It is the same for all of a user's questions, so a prompt cache hits."""
    lines, kept, spent = [], set(), 0
    for turn in sorted(turns, key=lambda turn: str(turn.get("timestamp", "")))[::-1]:
        who = turn.get("speaker") or turn.get("role", "user")
        line = f"[{str(turn.get('timestamp', ''))[:10]}] {who}: {squeezed(turn['text'])}"
        if (spent := spent + estimate_tokens(line)) > max_tokens:
            break
        lines.append(line)
        kept.add(turn["turn_id"])
    return History("\n".join(reversed(lines)), kept, len(turns))


def ask(endpoint: Endpoint, question: Question, context: str) -> Answer:
    asked = f"{context}\n\nToday is {question.at.date()}. {_TASK}\nQuestion: {question.text}\nShort answer:"
    body = {"messages": [{"role": "user", "content": asked}], "max_tokens": LONGEST_ANSWER, "temperature": 0}
    answer = endpoint.post("chat/completions", body)
    text = answer["choices"][0]["message"]["content"] or ""
    tokens = (answer.get("usage") or {}).get("total_tokens") or estimate_tokens(asked + text)
    return Answer(question, token_f1(text, question.answer), tokens)


def recalled_contexts(labelled: LabelledSet, max_tokens: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, Memory(folder, telemetry={"enabled": False}) as memory:
        memory.add_turns(labelled.turns)
        return [
            memory.recall(q.user_id, q.text, at=q.at, max_tokens=max_tokens, learn=False).context
            for q in labelled.questions
        ]


def report(ours: Sequence[Answer], full: Sequence[Answer], histories: Mapping[str, History]) -> str:
    lines = ["| Kind | Questions | F1, hebbflow | F1, history | Tokens, hebbflow | Tokens, history |"]
    lines.append("|---|---|---|---|---|---|")
    for kind in [*sorted({answer.question.kind for answer in ours}), None]:
        sides = [[a for a in side if kind in (None, a.question.kind)] for side in (ours, full)]
        scores = [f"{fmean(a.f1 for a in side):.3f}" for side in sides]
        tokens = [f"{fmean(a.tokens for a in side):,.0f}" for side in sides]
        lines.append(f"| {' | '.join([kind or 'all', str(len(sides[0])), *scores, *tokens])} |")
    gain = interval(a.f1 - b.f1 for a, b in zip(ours, full, strict=True))
    kept, turns = sum(len(h.kept) for h in histories.values()), sum(h.turns for h in histories.values())
    whole = sum(a.question.evidence <= histories[a.question.user_id].kept for a in full)
    lines += ["", f"hebbflow minus history, in points of F1, with its 95% interval: {gain.points}."]
    if kept < turns:
        lines.append(
            f"The history was truncated to its latest {kept} of {turns} turns, "
            f"which hold all of the evidence for {whole} of {len(full)} questions."
        )
    return "\n".join(lines)


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    labelled = sample(load(options.set), options.users, options.questions)
    if not labelled.questions:
        sys.exit(f'{options.set} has no question with an "answer".')
    histories = {
        user: history_of(labelled.of_users({user}).turns, options.history_tokens) for user in labelled.users
    }
    settings = load_settings({"model": {"url": options.url, "model": options.model, "timeout_seconds": 1800}})
    contexts = recalled_contexts(labelled, options.context_tokens)
    with closing(Endpoint(settings.model)) as endpoint:
        full = [ask(endpoint, q, histories[q.user_id].text) for q in labelled.questions]
        ours = [ask(endpoint, q, context) for q, context in zip(labelled.questions, contexts, strict=True)]
    print(f"{options.model} on {labelled.name}, users: {len(histories)}, embedder: {settings.embedder}\n")
    print(report(ours, full, histories))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.answers", description=__doc__.split("\n")[0])
    parser.add_argument("set", help="a folder with turns.jsonl and questions.jsonl")
    parser.add_argument("--url", required=True, help="an OpenAI-compatible base URL")
    parser.add_argument("--model", required=True)
    parser.add_argument("--questions", type=_positive, help="ask only this many")
    parser.add_argument("--users", type=_positive, help="ask only about the first users")
    parser.add_argument("--context-tokens", type=_positive, default=1000, help="hebbflow's budget")
    parser.add_argument(
        "--history-tokens",
        type=_positive,
        default=100_000,
        help="estimated tokens of history to keep; about two thirds of the model's window is safe",
    )
    return parser


def _positive(text: str) -> int:
    if (number := int(text)) <= 0:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


if __name__ == "__main__":
    try:
        main()
    except HebbflowError as error:
        sys.exit(f"{error}. If the history is longer than the model's window, lower --history-tokens.")
