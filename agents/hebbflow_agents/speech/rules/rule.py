"""What a fact rule is made of."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from hebbflow_agents.speech.clauses import Clause
from hebbflow_agents.speech.reading import cues, phrase
from hebbflow_agents.speech.slots import value_of


class Fact(NamedTuple):
    slot: str
    value: str
    exclusive: bool = True


class Found(NamedTuple):
    """A pattern's match, with what surrounds it."""

    match: re.Match[str]
    clause: Clause
    following: str
    """The next clause of the sentence, as in "my new therapist, Karim"."""
    turn: str
    """Every asserted clause, for a topic that is named away from its value."""

    def group(self, name: str) -> str:
        """Give the group `name`, or its twin `name2` or `name3` from another branch of the pattern."""
        groups = self.match.groupdict()
        return groups.get(name) or groups.get(f"{name}2") or groups.get(f"{name}3") or ""

    @property
    def value(self) -> str:
        return value_of(self.group("value"))

    def is_name(self, value: str) -> bool:
        return value.partition(" ")[0].removesuffix("'s") in self.clause.names

    def may_be_name(self, value: str) -> bool:
        """Someone who types no capitals gives no sign either way."""
        return self.is_name(value) or not self.clause.names


Reader: TypeAlias = Callable[[Found], Iterable[Fact]]


class Rule(NamedTuple):
    cues: frozenset[bytes]
    """The pattern is tried only on a turn and a clause that hold one of these words."""
    pattern: re.Pattern[str]
    read: Reader


def rule(cue_words: str, pattern: str) -> Callable[[Reader], Rule]:
    return lambda read: Rule(cues(cue_words), phrase(pattern), read)


def fills(slot: str, cue_words: str, pattern: str) -> Rule:
    """Make a rule that puts the pattern's `value` in `slot`."""
    return rule(cue_words, pattern)(lambda found: [Fact(slot, found.value)])


def means(facts: dict[str, str], cue_words: str, pattern: str) -> Rule:
    """Make a rule whose wording gives fixed values."""
    return rule(cue_words, pattern)(lambda _: [Fact(slot, value) for slot, value in facts.items()])
