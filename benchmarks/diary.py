"""A simulated user's days, repeatable from a seed. The wording is templated, and new names keep coming."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

START = datetime(2023, 1, 2, 9, tzinfo=UTC)

_THINGS = [
    "bicycle",
    "kettle",
    "laptop",
    "fence",
    "guitar",
    "camera",
    "sofa",
    "printer",
    "tent",
    "oven",
    "watch",
    "boiler",
    "piano",
    "lamp",
    "scooter",
    "wardrobe",
    "telescope",
    "aquarium",
    "mower",
    "canoe",
]
_DEEDS = [
    "repaired",
    "borrowed",
    "painted",
    "sold",
    "cleaned",
    "measured",
    "ordered",
    "returned",
    "tested",
    "photographed",
]
_TREATS = ["coffee", "jazz", "hiking", "chess", "sushi", "swimming", "poetry", "gardening"]
_SMALL_TALK = (
    "Good morning!",
    "Thanks, that helps.",
    "I'm a bit tired today.",
    "Talk later.",
    "Rainy again.",
)
_REPLIES = ("That sounds like a busy day.", "Glad to hear it. Anything else?", "Noted. How did that go?")
_SYLLABLES = [
    "ba",
    "del",
    "fi",
    "gor",
    "han",
    "jo",
    "kel",
    "lu",
    "mir",
    "no",
    "pra",
    "ros",
    "sa",
    "tin",
    "vel",
    "wen",
]


def time_of(day: int, minute: int = 0) -> datetime:
    return START + timedelta(days=day, minutes=minute)


def turn(user: str, day: int, minute: int, text: str, role: str = "user") -> dict[str, Any]:
    return {
        "user_id": user,
        "turn_id": f"{day}-{minute}",
        "conversation_id": str(day),
        "timestamp": time_of(day, minute),
        "role": role,
        "text": text,
    }


def days(user: str, seed: int = 0) -> Iterator[tuple[list[dict[str, Any]], str]]:
    """Each day's six turns, and a question that its second and third answer."""
    dice, day = Random(seed), 0
    while True:
        name, place = ("".join(dice.choices(_SYLLABLES, k=3)).title() for _ in range(2))
        thing, deed = dice.choice(_THINGS), dice.choice(_DEEDS)
        said = [
            dice.choice(_SMALL_TALK),
            f"Yesterday I {deed} my {thing} with {name} in {place}.",
            f"{name} asked {dice.randrange(10, 500)} euros for it.",
            f"I love {dice.choice(_TREATS)}.",
            dice.choice(_SMALL_TALK),
        ]
        turns = [turn(user, day, minute, text) for minute, text in enumerate(said)]
        yield [*turns, turn(user, day, 5, dice.choice(_REPLIES), "assistant")], f"What did I do with {name}?"
        day += 1
