"""What to ask the vector index, and what to make of its answers before any memory has been read."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hebbflow_agents import indexing
from hebbflow_agents.fold.points import point_id
from hebbflow_agents.reader.network import Array
from hebbflow_agents.recall.filters import Filters
from hebbflow_agents.recall.question import Question
from hebbflow_agents.recall.rules import RecallRules
from hebbflow_schemas.queries import Match, Search
from hebbflow_schemas.readings import Span
from hebbflow_schemas.rows import MemoryRow
from hebbflow_schemas.times import DAY, EPOCH

DEPTH = 4
"""The search by meaning goes this many times as deep as its candidates, to give the others their cosines."""
SEMANTIC, SUMMARY_LINES, WHOLE_SUBJECTS = 8, 48, 2
TIES = 8
"""How many of a full page of matches may have been dropped for being tied."""
TOLD_WITHIN_DAYS = 3
"""People tell of a day during the next few."""
SELDOM = 0.7
"""A speaker whose name is this much rarer than their turns is spoken of, rather than just spoken to."""
PATHS = {"keyword": "keyword", "mention": "keyword", "time": "time", "recent": "recent"}
PATHS |= dict.fromkeys(("meaning", "semantic", "user", "lasting"), "meaning")
"""The searches that give candidates, and what `via` calls each."""


def searches_for(
    scope: str,
    question: Question,
    rarity: Mapping[str, float],
    vector: Array | None,
    aim: Array | None,
    filters: Filters,
    rules: RecallRules,
) -> dict[str, Search]:
    """Memories are searched for with the message's aim, and earlier questions with its own vector."""
    searches = {}
    if question.terms and rules.keyword:
        searches["keyword"] = filters.search(scope, rules.keyword, terms=_ids(scope, question.terms))
    named = [t for t in question.speakers if rarity.get(t, 0) > rarity[indexing.speaker_term(t)] + SELDOM]
    if named and rules.keyword and rules.weights.mention:
        words = _ids(scope, [*named, *question.terms])
        searches["mention"] = filters.search(scope, rules.focused, terms=words)
    if vector is None or aim is None:
        return searches
    dense = aim.tolist()
    searches["meaning"] = filters.search(scope, DEPTH * rules.dense, dense=dense)
    searches["semantic"] = filters.search(indexing.semantic_scope(scope), SEMANTIC, dense=dense)
    if rules.weights.subject:  # its lines only lead to turns, and the filters judge those
        lines = indexing.summary_scope(scope)
        searches["summary"] = Search(scope=lines, limit=SUMMARY_LINES, dense=dense, until=filters.until)
    if rules.weights.assistant and not question.of_the_assistant:
        own = [indexing.tag(scope, "role", "user")]
        searches["user"] = filters.search(scope, rules.focused, own, dense=dense)
    if rules.weights.disclosure:
        lasting = [indexing.tag(scope, "lasting", True)]
        searches["lasting"] = filters.search(scope, 2 * rules.focused, lasting, dense=dense)
    if rules.weights.date and question.periods:
        searches["time"] = _within(filters, question.periods).search(scope, rules.focused, dense=dense)
    if rules.weights.cue or rules.weights.precedent:
        searches["cue"] = Search(scope=indexing.cue_scope(scope), limit=rules.focused, dense=vector.tolist())
    return searches


class Matches(NamedTuple):
    """Of one search, best first. Whoever searched has given each point a number."""

    points: Array = np.zeros(0, np.intp)
    scores: Array = np.zeros(0)

    def first(self, count: int) -> "Matches":
        return Matches(self.points[:count], self.scores[:count])


def settled(points: Array, scores: Array, limit: int) -> Matches:
    """Which of several equal matches make the page is the store's whim, so none of those is kept.

    The matches run past the page, which shows whether its last ones tie with one that was left out.
    """
    if len(scores) > limit and scores[0] != scores[limit]:
        limit = int(np.count_nonzero(scores > scores[limit]))
    return Matches(points[:limit], scores[:limit])


class Found:
    """The matches of each search."""

    def __init__(self, matches: Mapping[str, Matches], wanted: int = 0) -> None:
        """`wanted` is the number of candidates by meaning."""
        # The last digits depend on who has added up, the index or a working set.
        self.of = defaultdict(
            Matches, {name: Matches(m.points, m.scores.round(4)) for name, m in matches.items()}
        )
        deep = self.of["deep"] = self.of["meaning"]
        self.farthest = float(deep.scores[-1]) if len(deep.scores) > wanted + TIES else 0.0
        """Stands for the cosine of a passage that no search reached."""
        page = deep.scores[:wanted]
        last = float(page[-1]) if len(page) else 0.1
        self.background = last if len(page) >= wanted - TIES else min(last, 0.1)
        """What an unrelated text scores: the last of a full page. A small memory may have no such text."""
        self.of["meaning"] = deep.first(int(np.count_nonzero(deep.scores >= last)))

    def cosines(self, size: int) -> Array:
        """Of each point, by its number."""
        cosines = np.full(size, self.farthest)
        for search in ("semantic", "time", "user", "lasting", "deep"):
            cosines[self.of[search].points] = self.of[search].scores
        points, scores = self.of["deep"]
        if not scores.all():  # a text that the embedder refused has zeros, which say nothing against it
            cosines[points[scores == 0]] = np.median(scores)
        return cosines

    def above_background(self, cosine: Array) -> Array:
        """Embedders differ in what unrelated texts score, so cosines count from there."""
        return np.maximum(cosine - self.background, 0.0) / max(1 - self.background, 0.01)

    def candidates(self) -> Array:
        return np.concatenate([self.of[search].points for search in PATHS])

    def seeds(self, most: int) -> Array:
        """The points that activation spreads from: the best matches, and the best of each narrower search."""
        near, keyword = (
            self.of["meaning"],
            self.of["keyword" if len(self.of["keyword"].points) else "mention"],
        )
        points, shares = np.concatenate([near.points, keyword.points]), near.scores - self.background
        shares = np.concatenate([shares / np.maximum(shares[:1], 0.1), keyword.scores / keyword.scores[:1]])
        promise = np.bincount(points, shares + 1e-3).round(5)
        order = (-promise).argsort()[: min(np.count_nonzero(promise), most + 1)]
        narrower = (settled(*self.of[search], most // 4).points for search in ("user", "time"))
        return np.concatenate([settled(order, promise[order], most).points, *narrower])

    def renumber(self, numbers: Array) -> None:
        """Give each point its entry of `numbers`, and drop those whose entry is negative."""
        for search, (points, scores) in self.of.items():
            kept = numbers[points] >= 0
            self.of[search] = Matches(numbers[points[kept]], scores[kept])


def found_among(
    newest_first: Sequence[MemoryRow], asked: Collection[str], working: int
) -> dict[str, list[Match]]:
    """For when the index cannot be asked: the newest few turns, and any passage with a keyword."""
    points = [
        (age, number, point_id(memory.ref, memory.points or "", number), set(words.split()))
        for age, memory in enumerate(newest_first)
        for number, words in enumerate(memory.terms)
    ]
    keyword = [Match(point, n) for *_, point, words in points if (n := len(words.intersection(asked)))]
    return {
        "keyword": sorted(keyword, key=lambda match: -match.score),
        "recent": [Match(point, 0.0) for age, number, point, _ in points if age < working and not number],
    }


def _within(filters: Filters, periods: Sequence[Span]) -> Filters:
    """A day either way allows for time zones."""
    first = min(first for first, _ in periods) - 1
    last = max(last for _, last in periods) + TOLD_WITHIN_DAYS + 1
    since, until = ((day - EPOCH.toordinal()) * DAY for day in (first, last))
    return replace(
        filters, since=max(since, filters.since or since), until=min(until, filters.until or until)
    )


def _ids(scope: str, terms: Sequence[str]) -> list[int]:
    return sorted({indexing.term_id(scope, term) for term in terms})
