"""Ways to set up a history, and an everyday one to hide a turn in."""

from datetime import UTC, datetime, timedelta
from itertools import product

START = datetime(2025, 1, 6, 9, tzinfo=UTC)

_DOINGS = ["Cleaned", "Painted", "Measured", "Photographed", "Moved", "Dusted", "Repaired", "Ordered"]
_THINGS = ["shelf", "sofa", "lamp", "rug", "mirror", "desk", "stool", "curtain", "wardrobe", "drawer"]


def day(number):
    return START + timedelta(days=number)


def turn(turn_id, text, on=0, **fields):
    """By default each turn is a conversation of its own, so that it has no neighbours."""
    usual = {"user_id": "ana", "conversation_id": f"about-{turn_id}", "timestamp": day(on)}
    return usual | {"turn_id": turn_id, "text": text} | fields


def chores(count=80, **fields):
    """Ten conversations, a week apart, that have nothing to do with what the tests ask."""
    texts = [f"{doing} the {thing} in the hallway." for doing, thing in product(_DOINGS, _THINGS)]
    return [
        turn(f"chore{n}", text, on=7 * (n % 10) + n / 1000, conversation_id=f"week{n % 10}", **fields)
        for n, text in enumerate(texts[:count])
    ]


def ask(memory, question, user="ana", **options):
    return memory.recall(user, question, **{"learn": False, "at": day(100)} | options)


def ids(result):
    return [hit.id for hit in result.hits]


def hit(result, memory_id):
    return next(each for each in result.hits if each.id == memory_id)
