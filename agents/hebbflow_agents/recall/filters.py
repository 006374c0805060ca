"""Which memories may answer. The index narrows a search, and `allow` has the last word on each memory."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hebbflow_agents import indexing
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.queries import Search
from hebbflow_schemas.rows import MemoryRow

MOST_SPARE = 200

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_OPERATORS = (*_ORDERINGS, "eq", "ne", "in")
_UNKNOWN = ("nin", "contains", "icontains", "like", "regex", "exists", "not", "and", "or", "any", "all")
"""Other systems' operators. As a plain value each would match nothing, so it is refused instead."""


@dataclass(frozen=True)
class Filters:
    agent_id: str
    conversation_id: str | None = None
    role: str | None = None
    since: int | None = None
    until: int | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    excluded: int = 0
    """How many memories the caller will leave out. A search brings as many more, so they crowd out none."""
    values: Mapping[str, list[Any]] = field(default_factory=dict)
    """For each name in `compared`, the stored values that pass. The index knows values only by their hash."""

    def __post_init__(self) -> None:
        for name, wanted in self.metadata.items():
            _refuse_unknown(name, wanted)

    @property
    def spare(self) -> int:
        return min(self.excluded, MOST_SPARE)

    @property
    def compared(self) -> list[str]:
        return [name for name, wanted in self.metadata.items() if _operators(wanted)]

    def passing(self, memories: Iterable[MemoryRow]) -> dict[str, list[Any]]:
        """The `values` among these memories."""
        found: dict[str, dict[str, Any]] = {name: {} for name in self.compared}
        for memory in memories:
            for name in found.keys() & memory.metadata:
                if _meets(value := memory.metadata[name], self.metadata[name]):
                    found[name][repr(value)] = value
        return {name: list(values.values()) for name, values in found.items()}

    def allow(self, memory: MemoryRow) -> bool:
        own = memory.agent_id == self.agent_id
        return own and is_open(memory, self.role) and (not self.narrow or self._admit(memory))

    @cached_property
    def narrow(self) -> bool:
        """Whether there is any filter at all."""
        return bool(self.metadata or {self.conversation_id, self.role, self.since, self.until} - {None})

    def _admit(self, memory: MemoryRow) -> bool:
        return (
            self.conversation_id in (None, memory.conversation_id)
            and (self.since is None or memory.at >= self.since)
            and (self.until is None or memory.at <= self.until)
            and all(n in memory.metadata and _meets(memory.metadata[n], w) for n, w in self.metadata.items())
        )

    def search(self, scope: str, limit: int, *also: list[int], **what: Any) -> Search:
        named = (("conversation", self.conversation_id), ("role", self.role))
        tags = [[indexing.tag(scope, name, value)] for name, value in named if value is not None]
        for name, wanted in self.metadata.items():
            tags.append(indexing.metadata_tags(scope, {name: self.values.get(name, wanted)}))
        limit += self.spare
        return Search(
            scope=scope, limit=limit, tags=[*tags, *also], since=self.since, until=self.until, **what
        )


def is_open(memory: MemoryRow, role: str | None = None) -> bool:
    """System prompts and tools' output answer only a recall that asks for their role."""
    return not (memory.archived or memory.withheld_by) and (memory.role == role if role else memory.is_speech)


def _operators(wanted: Any) -> dict[str, Any]:
    found = (
        {key.removeprefix("$"): value for key, value in wanted.items()} if isinstance(wanted, dict) else {}
    )
    return found if all(key in _OPERATORS for key in found) else {}


def _meets(stored: Any, wanted: Any) -> bool:
    """A stored list meets what any of its items meets, and a wanted list is met by any of its items."""
    if stored == wanted:
        return True
    have = stored if isinstance(stored, list) else [stored]
    if not (operators := _operators(wanted)):
        return any(value in have for value in (wanted if isinstance(wanted, list) else [wanted]))
    orderings = {_ORDERINGS[name]: bound for name, bound in operators.items() if name in _ORDERINGS}
    in_range = (
        all(_comparable(v, bound) and holds(v, bound) for holds, bound in orderings.items()) for v in have
    )
    named = (
        _meets(stored, value) != (name == "ne") for name, value in operators.items() if name not in _ORDERINGS
    )
    return (not orderings or any(in_range)) and all(named)


def _comparable(value: Any, bound: Any) -> bool:
    return isinstance(value, str) if isinstance(bound, str) else type(value) in (int, float)


def _refuse_unknown(name: str, wanted: Any) -> None:
    keys = list(wanted) if isinstance(wanted, dict) and not _operators(wanted) else []
    odd = [key for key in keys if key.startswith("$") or key in (*_UNKNOWN, *_OPERATORS)]
    if odd or (name.removeprefix("$").lower() in ("and", "or", "not") and isinstance(wanted, list)):
        unknown = next((key for key in keys if key.removeprefix("$") not in _OPERATORS), name)
        raise InvalidInput(
            f"the metadata filter has no operator {unknown!r}; it knows {', '.join(_OPERATORS)}"
        )
    for key, bound in _operators(wanted).items():
        if key in _ORDERINGS and type(bound) not in (int, float, str):
            raise InvalidInput(f"the metadata filter's {key!r} on {name!r} needs a number or a string")
