"""One small history with every kind of record in it, and what can be seen of a memory from outside."""

import sqlite3
from contextlib import closing

TEXTS = (
    "My name is Ana, and I live in Ouagadougou.",
    "I work at Northwind as a cartographer.",
    "Yesterday I sold the kayak to Bartholomew.",
    "I love marzipan and long walks.",
    "Always answer in short sentences.",
    "The harbour was foggy this morning.",
)
QUESTIONS = ("Where do I live?", "Who bought the kayak?", "What do I love?", "How was the harbour?")
LATER = "2025-04-01T00:00:00Z"


def turns(user="ana", **fields):
    return [
        {
            "user_id": user,
            "turn_id": f"t{n}",
            "text": text,
            "timestamp": f"2025-03-0{n + 1}T10:00:00Z",
            **fields,
        }
        for n, text in enumerate(TEXTS)
    ]


def tell(memory, user="ana"):
    memory.add_turns(turns(user))
    found = memory.recall(user, "Who bought the kayak?", at="2025-03-10T00:00:00Z")
    memory.feedback(user, ["t2", "t5", "t1"], recall_id=found.recall_id, at="2025-03-10T00:01:00Z")
    memory.impact(user, trust=0.4, at="2025-03-11T00:00:00Z")
    memory.sleep(user, at="2025-03-12T00:00:00Z")


def seen(memory, user="ana"):
    digest = memory.digest(user)
    answers = [memory.recall(user, question, at=LATER, learn=False) for question in QUESTIONS]
    assert not any(answer.degraded for answer in answers)
    return digest, [(answer.context, answer.hits) for answer in answers]


def turn_ids(memory, user="ana"):
    return sorted(each.turn_id for each in memory.memories(user) if each.turn_id)


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def kinds(verification):
    return {finding.kind for finding in verification.findings}
