"""What to ask the vector store."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hebbflow_agents import indexing
from hebbflow_agents.recall.filters import Filters
from hebbflow_agents.recall.question import Question
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_schemas.queries import Match, Search
from hebbflow_schemas.readings import Span
from hebbflow_schemas.times import DAY, EPOCH

SEMANTIC = 8
TOLD_WITHIN_DAYS = 3
"""People tell of a day during the next few."""
SELDOM = 0.7
"""A speaker whose name is this much rarer than their turns is spoken of, rather than just spoken to."""


def searches_for(
    scope: str,
    question: Question,
    rarity: Mapping[str, float],
    vector: list[float] | None,
    filters: Filters,
    rules: RecallRules,
) -> dict[str, Search]:
    searches = {}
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
    searches["semantic"] = filters.search(indexing.semantic_scope(scope), SEMANTIC, dense=vector)
    if rules.weights.assistant and not question.of_the_assistant:
        searches["user"] = filters.search(
            scope, rules.focused, [indexing.tag(scope, "role", "user")], dense=vector
        )
    if rules.weights.disclosure:
        lasting = [indexing.tag(scope, "lasting", True)]
        searches["lasting"] = filters.search(scope, 2 * rules.focused, lasting, dense=vector)
    if rules.weights.date and question.periods:
        searches["time"] = _within(filters, question.periods).search(scope, rules.focused, dense=vector)
    if rules.weights.cue or rules.weights.precedent:
        searches["cue"] = Search(scope=indexing.cue_scope(scope), limit=rules.focused, dense=vector)
    return searches


def _within(filters: Filters, periods: Sequence[Span]) -> Filters:
    """A day either way allows for time zones."""
    first, last = (
        min(first for first, _ in periods) - 1,
        max(last for _, last in periods) + TOLD_WITHIN_DAYS + 1,
    )
    since, until = ((day - EPOCH.toordinal()) * DAY for day in (first, last))
    return replace(
        filters, since=max(since, filters.since or since), until=min(until, filters.until or until)
    )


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
