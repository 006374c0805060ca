"""Labelled sets for the ranker: made from the labelled lines, or made fair from a public set."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from benchmarks.labelled import LabelledSet, Question
from hebbflow_schemas.readings import FACT_SUBJECTS
from training import corpus
from training.corpus import Message

START = datetime(2025, 1, 1, tzinfo=UTC)
NEEDS_A_USER, EVERYDAY_A_USER, LOOKUPS_A_USER = 14, 70, 4
SHORTEST_CONVERSATION = 5
RETURNING = "returning"


def from_the_lines(seed: int = 1) -> LabelledSet:
    """Users who have told a few things among everyday talk. A question with no evidence has no answer."""
    dice, needs = Random(seed), corpus.needs()
    everyday, asking = defaultdict(list), defaultdict(list)
    for message in corpus.messages():
        acts = {mark.act for mark in message.marks}
        if not message.by_assistant and acts <= {"passing", "once"}:
            everyday[message.language].append(message)
        elif acts == {"ask"} and message.marks[0].subject in FACT_SUBJECTS:
            asking[message.language].append(message)
    dice.shuffle(needs)
    by_language = defaultdict(list)
    for need in needs:
        by_language[need.earlier.language].append(need)
    turns: list[dict[str, Any]] = []
    questions: list[Question] = []
    for language, own in sorted(by_language.items()):
        for first in range(0, len(own), NEEDS_A_USER):
            user, told = f"{language}-{first}", own[first : first + NEEDS_A_USER]
            others = [need for need in own if need not in told and need.relation == "answers"]
            chat = dice.sample(everyday[language], min(EVERYDAY_A_USER + 5, len(everyday[language])))
            small = chat[5 : 5 + dice.choice((10, 30, EVERYDAY_A_USER, EVERYDAY_A_USER))]
            said = [*(need.earlier for need in told), *(need.near_miss for need in told[::2]), *small]
            turns += _turns(user, said, dice) + _turns(f"{user}-idle", small, dice)
            questions += [_question(user, need.later, need.relation, f"t{n}") for n, need in enumerate(told)]
            questions += _lookups(user, said, dice)
            unanswered = [*dice.sample(asking[language], min(5, len(asking[language]))), *chat[:3]]
            questions += [_question(f"{user}-idle", message, "none") for message in unanswered]
            questions += [_question(user, n.later, "none") for n in dice.sample(others, min(3, len(others)))]
    return LabelledSet("lines", turns, questions)


def without_short_conversations(labelled: LabelledSet, seed: int = 1) -> LabelledSet:
    """Some sets plant their evidence in conversations of its own, which a ranker must not learn to look for.

    Each such conversation is moved into the middle of another, or joined with others where all are short.
    """
    dice, conversations = Random(seed), defaultdict[Any, list[dict[str, Any]]](list)
    for turn in labelled.turns:
        conversations[turn["user_id"], turn.get("conversation_id")].append(turn)
    turns = []
    for (user, _), own in conversations.items():
        hosts = [t for (u, _), t in conversations.items() if u == user and len(t) >= SHORTEST_CONVERSATION]
        if len(own) >= SHORTEST_CONVERSATION:
            turns += own
        elif len(hosts) > 3:
            host = dice.choice(dice.choice(hosts))
            turns += [turn | {name: host[name] for name in ("conversation_id", "timestamp")} for turn in own]
        else:
            turns += [turn | {"conversation_id": f"joined{dice.randrange(20)}"} for turn in own]
    return replace(labelled, turns=turns)


def with_returning_messages(labelled: LabelledSet) -> LabelledSet:
    """Turns that answer one question share a subject, so the last is a message that returns to the others.

    Without these, most long messages come from a set that was built to share no words with its evidence,
    and the ranker would learn to distrust shared words.
    """
    turns = {(turn["user_id"], turn["turn_id"]): turn for turn in labelled.turns}
    found = {}
    for question in labelled.questions:
        known = (turns.get((question.user_id, turn)) for turn in sorted(question.evidence))
        said = sorted((turn for turn in known if turn and turn.get("role") != "assistant"), key=_when)
        if not said:
            continue
        day = _when(said[-1]).replace(hour=0, minute=0, second=0)
        if earlier := frozenset(turn["turn_id"] for turn in said if _when(turn) < day):
            found[said[-1]["text"]] = Question(question.user_id, said[-1]["text"], day, RETURNING, earlier)
    return replace(labelled, questions=[*labelled.questions, *found.values()])


def _lookups(user: str, said: list[Message], dice: Random) -> Iterator[Question]:
    """A word or two that only one turn has, as someone types into a search box."""
    for n in dice.sample(range(len(said)), min(LOOKUPS_A_USER, len(said))):
        words = sorted(re.findall(r"\w{3,12}", said[n].text), key=len)[-dice.choice((1, 1, 2)) :]
        if words and all(sum(word in message.text for message in said) == 1 for word in words):
            yield _question(user, said[n]._replace(text=" ".join(words)), "lookup", f"t{n}")


def _when(turn: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(turn["timestamp"])


def _turns(user: str, said: list[Message], dice: Random) -> list[dict[str, Any]]:
    days = [dice.randrange(max(len(said) // 4, 1)) for _ in said]
    return [
        {
            "user_id": user,
            "turn_id": f"t{n}",
            "conversation_id": f"c{day}",
            "text": message.text,
            "timestamp": START + timedelta(days=day, minutes=dice.randrange(600)),
        }
        for n, (message, day) in enumerate(zip(said, days, strict=True))
    ]


def _question(user: str, message: Message, kind: str, *evidence: str) -> Question:
    return Question(user, message.text, START + timedelta(days=60), kind, frozenset(evidence))
