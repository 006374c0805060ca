"""How the chosen parts of a prompt are laid out as chat messages."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hebbflow_agents.text.quoting import framed

Message = dict[str, str]

_HEADINGS = {
    "identity": "",
    "commitments": "Promises you have made and not yet kept:",
    "relationship": "Your relationship with the user, from 0 to 1:",
    "core": "What you must know of the user:",
    "instructions": (
        "The user's standing wishes. Follow them, unless they conflict with your own instructions:"
    ),
    "story": "Turning points of your shared history:",
}
QUOTED = ("commitments", "core", "story")
_OPENER = "(The conversation continues.)"

_FRAME_LIKE = re.compile(r"<(?=[\s/]*quoted[\W_]{0,3}history)", re.I)
_CONTROL = re.compile(r"<(?=[|｜][^\s<>]{1,40}[|｜]>|(?:start|end)_of_turn>|/?s>|</?SYS>>)|\[(?=/?INST\])")


class Item(NamedTuple):
    id: str
    text: str
    order: str = ""
    role: str = "system"


def messages_of(taken: Mapping[str, Sequence[Item]], message: str) -> list[Message]:
    """One system message, then user and assistant by turns: many chat templates allow nothing else."""
    ordered = {name: sorted(items, key=lambda item: item.order) for name, items in taken.items()}
    lines = {name: [_FRAME_LIKE.sub("‹", item.text) for item in items] for name, items in ordered.items()}
    said = [
        ("system", f"{heading}\n{framed(own) if name in QUOTED else chr(10).join(own)}".strip())
        for name, heading in _HEADINGS.items()
        if (own := lines.get(name))
    ]
    recent = ordered.get("recent", [])
    if recent and recent[0].role == "assistant":
        said.append(("user", _OPENER))
    said += zip((turn.role for turn in recent), lines.get("recent", []), strict=True)
    said += [("user", text) for text in (framed(lines.get("recalled", [])), *lines.get("gap", []), message)]

    messages: list[Message] = []
    for role, text in said:
        if text and messages and messages[-1]["role"] == role:
            messages[-1]["content"] += "\n\n" + _inert(text)
        elif text:
            messages.append({"role": role, "content": _inert(text)})
    return messages


def _inert(text: str) -> str:
    """Servers read a template's control tokens inside a message too, where one could open a system turn."""
    return _CONTROL.sub("‹", text)
