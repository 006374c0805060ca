"""What a fact rule is made of."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from hebbflow_agents.speech.clauses import Clause
from hebbflow_agents.speech.reading import cues, phrase, words_of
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
        """Give the group `name`, or a twin such as `name2` from another branch of the pattern."""
        groups = self.match.groupdict().items()
        return next((text for key, text in groups if text and key.rstrip("2345") == name), "")

    @property
    def value(self) -> str:
        return value_of(self.group("value"))

    def is_name(self, value: str) -> bool:
        return value.partition(" ")[0].removesuffix("'s") in self.clause.names

    def may_be_name(self, value: str) -> bool:
        """Someone who types no capitals gives no sign either way."""
        return self.is_name(value) or not self.clause.names


I_AM = "m am im been re are"
"""Cue words."""

Reader: TypeAlias = Callable[[Found], Iterable[Fact]]


class Rule(NamedTuple):
    cues: str
    """What a sentence must hold for the pattern to be worth trying.

    "a b & c; d" is a or b together with c, or else d. "#" is any number. The rarest words come first.
    """
    pattern: re.Pattern[str]
    read: Reader


class RuleBook:
    """Finds the rules that are worth trying on a text, without running a pattern."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._by_word: dict[bytes, list[tuple[int, list[frozenset[bytes]]]]] = {}
        for number, each in enumerate(rules):
            for alternative in each.cues.split(";"):
                first, *others = map(cues, alternative.split("&"))
                for word in first:
                    self._by_word.setdefault(word, []).append((number, others))
        self._first_words = frozenset(self._by_word)

    def cued_by(self, text: str) -> list[Rule]:
        listed = words_of(text)
        if not b"".join(listed).isalpha():
            listed.append(b"#")
        first_words = self._first_words.intersection(listed)
        if not first_words:
            return []
        words, numbers = set(listed), set()
        for word in first_words:
            for number, others in self._by_word[word]:
                for needed in others:
                    if words.isdisjoint(needed):
                        break
                else:
                    numbers.add(number)
        return [self._rules[number] for number in sorted(numbers)]


def rule(cue_words: str, pattern: str) -> Callable[[Reader], Rule]:
    return lambda read: Rule(cue_words, phrase(pattern), read)


def fills(slot: str, cue_words: str, pattern: str) -> Rule:
    """Make a rule that puts the pattern's `value` in `slot`."""
    return rule(cue_words, pattern)(lambda found: [Fact(slot, found.value)])


def means(facts: dict[str, str], cue_words: str, pattern: str) -> Rule:
    """Make a rule whose wording gives fixed values."""
    return rule(cue_words, pattern)(lambda _: [Fact(slot, value) for slot, value in facts.items()])
