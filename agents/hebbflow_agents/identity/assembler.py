"""A prompt within a budget. What changes least comes first, so that a provider's prompt cache hits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hebbflow_agents.retrieval.context import CountTokens
from hebbflow_agents.retrieval.quoting import framed
from hebbflow_schemas.errors import InvalidInput

MESSAGE_TOKENS = 4
"""What chat formats spend on each message besides its content."""

_HEADINGS = {
    "identity": "",
    "commitments": "Promises you have made and not yet kept:",
    "relationship": "Your relationship with the user, from 0 to 1:",
    "core": "What the user has asked you to keep in mind:",
    "story": "Turning points of your shared history:",
}
_QUOTED = ("commitments", "core", "story")
_SHARES = {
    "identity": 0.4,
    "commitments": 0.2,
    "core": 0.2,
    "relationship": 0.1,
    "recent": 0.3,
    "story": 0.1,
    "recalled": 1.0,
}
"""In order of need, with the most of the budget that each takes before the others have had theirs."""


class Item(NamedTuple):
    id: str
    text: str
    order: str = ""
    role: str = "system"


@dataclass
class Assembly:
    messages: list[dict[str, str]]
    tokens: int
    left_out: dict[str, list[str]] = field(default_factory=dict)


def assemble(
    sections: Mapping[str, Sequence[Item]], message: str, max_tokens: int, count: CountTokens
) -> Assembly:
    """Each section lists its items most needed first."""

    def size(messages: list[dict[str, str]]) -> int:
        return sum(count(each["content"]) + MESSAGE_TOKENS for each in messages)

    taken: dict[str, list[Item]] = {name: [] for name in _SHARES}
    used = size(_messages(taken, message))
    if used > max_tokens:
        raise InvalidInput(f"the message alone takes {used} tokens, and max_tokens is {max_tokens}")
    for shares in (_SHARES, dict.fromkeys(_SHARES, 1.0)):
        for name, share in shares.items():
            ceiling = min(used + share * max_tokens, max_tokens)
            for item in (item for item in sections.get(name, ()) if item not in taken[name]):
                taken[name].append(item)
                if (grown := size(_messages(taken, message))) <= ceiling:
                    used = grown
                    continue
                taken[name].pop()
                if name == "recent":  # a conversation with a hole in it would mislead
                    break
    left_out = {
        name: [item.id for item in items if item not in taken[name]] for name, items in sections.items()
    }
    return Assembly(_messages(taken, message), used, {name: ids for name, ids in left_out.items() if ids})


def _messages(taken: Mapping[str, Sequence[Item]], message: str) -> list[dict[str, str]]:
    """Recalled memories go with the new message: many chat templates allow only one system message."""
    ordered = {name: sorted(items, key=lambda item: item.order) for name, items in taken.items()}
    blocks = []
    for name, heading in _HEADINGS.items():
        if lines := [item.text for item in ordered[name]]:
            blocks.append(f"{heading}\n{framed(lines) if name in _QUOTED else chr(10).join(lines)}".strip())
    messages = [{"role": "system", "content": "\n\n".join(blocks)}] if blocks else []
    messages += [{"role": item.role, "content": item.text} for item in ordered["recent"]]
    if last := "\n\n".join(filter(None, [framed([item.text for item in ordered["recalled"]]), message])):
        messages.append({"role": "user", "content": last})
    return messages
