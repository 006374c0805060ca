"""Short ways to say things to a memory, and to look at what it made of them."""

from datetime import UTC, datetime, timedelta

START = datetime(2025, 1, 6, 9, tzinfo=UTC)
EVERY_HIT = {"least_answered": 0, "margin": 1000}
"""The `recall` settings under which no candidate is left out for its score."""


def day(number, minutes=0):
    return START + timedelta(days=number, minutes=minutes)


def say(memory, *texts, on=0, user="ana", **fields):
    """One conversation, a minute a turn. Returns the turns' ids."""
    turns = [
        {"user_id": user, "text": text, "timestamp": day(on, n), "conversation_id": f"day {on}", **fields}
        for n, text in enumerate(texts)
    ]
    return memory.add_turns(turns).turn_ids


def chatter(count):
    return [f"Sounds good, thanks {n}" for n in range(count)]


def ask(memory, question, on=100, user="ana", **options):
    return memory.recall(user, question, at=day(on), **{"learn": False, **options})


def texts(memories):
    return [memory.text for memory in memories]


def derived(memory, user="ana"):
    return [each for each in memory.memories(user) if each.turn_id is None]


def active_turns(memory, user="ana", **whose):
    return [each.id for each in memory.memories(user, layer="episodic", archived=False, **whose)]


def changed(report, change):
    return [each.ids for each in report.changes if each.change == change]


def edges(memory, *around):
    links = memory.neighbourhood("ana", around, at=day(1)).links
    return {frozenset((e.source, e.target)): e.weight for e in links if e.kind == "association"}
