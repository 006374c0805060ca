"""What to ask the vector store, and which memories may answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hebbflow_agents import indexing
from hebbflow_agents.recall.question import Question
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_schemas.queries import Match, Search
from hebbflow_schemas.rows import MemoryRow

SEMANTIC = 8
MOST_SPARE = 200
SELDOM = 0.7
"""A speaker whose name is this much rarer than their turns is spoken of, rather than just spoken to."""


@dataclass(frozen=True)
class Filters:
    """The index narrows a search, and this has the last word on each memory."""

    agent_id: str
    conversation_id: str | None = None
    role: str | None = None
    since: int | None = None
    until: int | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    excluded: int = 0
    """How many memories the caller will leave out. A search brings as many more, so they crowd out none."""

    def allow(self, memory: MemoryRow) -> bool:
        return (
            memory.agent_id == self.agent_id
            and not memory.archived
            and self.conversation_id in (None, memory.conversation_id)
            and self.role in (None, memory.role)
            and (self.since is None or memory.at >= self.since)
            and (self.until is None or memory.at <= self.until)
            and all(
                name in memory.metadata and memory.metadata[name] == v for name, v in self.metadata.items()
            )
        )

    def search(self, scope: str, limit: int, *also: list[int], **what: Any) -> Search:
        named = (("conversation", self.conversation_id), ("role", self.role))
        tags = [indexing.tag(scope, name, value) for name, value in named if value is not None]
        tags += indexing.metadata_tags(scope, self.metadata)
        return Search(
            scope=scope,
            limit=limit + min(self.excluded, MOST_SPARE),
            tags=[*([t] for t in tags), *also],
            since=self.since,
            until=self.until,
            **what,
        )


def first_searches(
    scope: str,
    question: Question,
    rarity: Mapping[str, float],
    vector: list[float] | None,
    filters: Filters,
    rules: RecallRules,
) -> dict[str, Search]:
    searches, semantic = {}, indexing.semantic_scope(scope)
    if question.terms and rules.keyword:
        searches["keyword"] = filters.search(scope, rules.keyword, terms=_ids(scope, question.terms))
    named = [t for t in question.speakers if rarity.get(t, 0) > rarity[indexing.speaker_term(t)] + SELDOM]
    if named and rules.keyword and rules.weights.mention:
        searches["mention"] = filters.search(
            scope, rules.focused, terms=_ids(scope, [*named, *question.terms])
        )
    if vector is None:
        return searches
    searches["meaning"] = filters.search(scope, rules.dense, dense=vector)
    searches["semantic"] = filters.search(semantic, SEMANTIC, dense=vector)
    if rules.weights.assistant and not question.of_the_assistant:
        searches["user"] = filters.search(
            scope, rules.focused, [indexing.tag(scope, "role", "user")], dense=vector
        )
    if rules.weights.date and question.periods:
        days = indexing.asked_period_tags(scope, question.periods)
        searches["time"] = filters.search(scope, rules.focused, days, dense=vector)
    if rules.weights.cue or rules.weights.precedent:
        searches["cue"] = Search(scope=indexing.cue_scope(scope), limit=rules.focused, dense=vector)
    return searches


def second_searches(
    scope: str,
    names: Sequence[str],
    slots: Sequence[str],
    vector: list[float] | None,
    filters: Filters,
    rules: RecallRules,
) -> dict[str, Search]:
    """Entity edges and the statements of one fact are read off the index, so neither is stored."""
    searches = {}
    if names and rules.weights.entity:
        searches["entity"] = filters.search(scope, SEMANTIC, terms=_ids(scope, names))
    if slots and vector is not None and rules.supersession:
        tags = [indexing.tag(scope, "slot", slot) for slot in slots]
        searches["slot"] = filters.search(scope, 2 * rules.focused, tags, dense=vector)
    return searches


def settled(matches: list[Match], search: Search) -> list[Match]:
    """Which of several equal matches make the page is the store's whim, so none of those is kept.

    `matches` runs one past the page, which shows whether its last ones tie with one that was left out.
    """
    page = matches[: search.limit]
    if len(matches) <= search.limit or matches[0].score == matches[-1].score:
        return page
    return [match for match in page if match.score > matches[-1].score]


def _ids(scope: str, terms: Sequence[str]) -> list[int]:
    return sorted({indexing.term_id(scope, term) for term in terms})
