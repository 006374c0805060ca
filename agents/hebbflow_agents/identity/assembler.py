"""A prompt within a budget. What changes least comes first, so that a provider's prompt cache hits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from hebbflow_agents.identity.messages import QUOTED, Item, Message, messages_of
from hebbflow_agents.recall.context import CountTokens
from hebbflow_schemas.errors import InvalidInput

MESSAGE_TOKENS = 4
"""What chat formats spend on each message besides its content."""

SYSTEM_SHARE = 0.6
"""Of what the identity leaves, the most that the rest of the system message takes."""
RECENT_SHARE = 0.5
"""Of what the system message leaves, the most that recent turns take before recall has had its share."""
_SHARES = {"core": 0.3, "instructions": 0.25, "commitments": 0.25, "relationship": 0.1, "story": 0.1}
"""In order of need, with the part of the system message that each takes before the others have had theirs."""


class Draft:
    """A prompt in two steps, so that recall can be told what is already in it and how much room is left.

    The system message is chosen without regard to the new message, unless that leaves it no room.
    """

    def __init__(
        self, sections: Mapping[str, Sequence[Item]], message: str, max_tokens: int, count: CountTokens
    ) -> None:
        """Each section lists its items most needed first."""
        self._sections = defaultdict(tuple, sections)
        self._message, self._max_tokens, self._count = message, max_tokens, cache(count)
        self._taken: dict[str, list[Item]] = defaultdict(list)
        self.ids: set[str] = set()
        self.tokens = self._size()
        if self.tokens > max_tokens:
            raise InvalidInput(
                f"the message alone takes {self.tokens} tokens, and max_tokens is {max_tokens}"
            )
        self._fill_system_message()
        self._take("gap", self.room)
        self._take("recent", RECENT_SHARE * self.room)

    @property
    def room(self) -> int:
        return self._max_tokens - self.tokens

    @property
    def messages(self) -> list[Message]:
        return messages_of(self._taken, self._message)

    @property
    def left_out(self) -> dict[str, list[str]]:
        missing = {
            name: [i.id for i in items if i.id not in self.ids] for name, items in self._sections.items()
        }
        return {name: ids for name, ids in missing.items() if ids}

    def finish(self, recalled: Sequence[Item]) -> None:
        """What the system message had no room for joins the recalled memories, which leaves it unchanged."""
        self._sections["recalled"] = recalled
        self._take("recalled", self.room)
        for name in QUOTED:
            self._take(name, self.room, into="recalled")
        self._take("recent", self.room)

    def _fill_system_message(self) -> None:
        message_tokens = self.tokens
        self._take("identity", self.room)
        allowance = SYSTEM_SHARE * (self.room + message_tokens)
        ceiling = self.tokens + allowance
        for name, share in _SHARES.items():
            self._take(name, share * allowance)
        for name in _SHARES:
            self._take(name, ceiling - self.tokens)

    def _take(self, name: str, allowance: float, into: str | None = None) -> None:
        taken, ceiling = self._taken[into or name], min(self.tokens + int(allowance), self._max_tokens)
        for item in self._sections[name]:
            if item.id in self.ids:
                continue
            taken.append(item)
            # The first test spares counting the whole prompt for each item that plainly cannot fit.
            if self._count(item.text) - 1 <= ceiling - self.tokens and (size := self._size()) <= ceiling:
                self.tokens = size
                self.ids.add(item.id)
                continue
            taken.pop()
            if name == "recent":  # a conversation with a hole in it would mislead
                break

    def _size(self) -> int:
        return sum(self._count(message["content"]) + MESSAGE_TOKENS for message in self.messages)
