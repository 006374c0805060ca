"""The two searches that anyone could write in an afternoon: cosine, and BM25, over each user's whole turns.

They share hebbflow's embedder and its keyword terms, and none of its stores, passages or ranking.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import log

import numpy as np

from benchmarks.labelled import LabelledSet, Outcome, judge
from hebbflow.models.embedders import Embedder
from hebbflow_agents.text.terms import terms

SATURATION, LENGTH_NORMALISATION = 1.2, 0.75
"""BM25's k1 and b, at Lucene's defaults."""

Scorer = Callable[[str], Sequence[float]]
"""Gives each of a user's turns a score for one question."""


def by_cosine(labelled: LabelledSet, embedder: Embedder) -> list[Outcome]:
    def index(texts: list[str]) -> Scorer:
        vectors = embedder.embed(texts)
        return lambda question: list(vectors @ embedder.embed([question], questions=True)[0])

    return _outcomes(labelled, index, above=-np.inf)


def by_bm25(labelled: LabelledSet) -> list[Outcome]:
    """A turn that has none of the question's terms is not returned."""
    return _outcomes(labelled, _bm25, above=0)


def _bm25(texts: list[str]) -> Scorer:
    counts = [Counter(terms(text)) for text in texts]
    holders = Counter(term for count in counts for term in count)
    usual_length = max(sum(count.total() for count in counts) / len(counts), 1)

    def weight(term: str, count: Counter[str]) -> float:
        rarity = log(1 + (len(counts) - holders[term] + 0.5) / (holders[term] + 0.5))
        length = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * count.total() / usual_length
        return rarity * count[term] * (SATURATION + 1) / (count[term] + SATURATION * length)

    def scores(question: str) -> list[float]:
        asked = terms(question)
        return [sum(weight(term, count) for term in asked if term in count) for count in counts]

    return scores


def _outcomes(labelled: LabelledSet, index: Callable[[list[str]], Scorer], above: float) -> list[Outcome]:
    """In the order of the set's questions. They rank by text alone, so a speaker's name goes in front."""
    said: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for turn in labelled.turns:
        text = f"{turn['speaker']}: {turn['text']}" if turn.get("speaker") else turn["text"]
        said[turn["user_id"]][turn["turn_id"]] = text
    scorers = {user: index(list(said[user].values())) for user in labelled.users if said[user]}
    outcomes = []
    for question in labelled.questions:
        ids = list(said[question.user_id])
        scores = np.array(scorers[question.user_id](question.text) if ids else [])
        best_first = (ids[row] for row in np.argsort(-scores, kind="stable") if scores[row] > above)
        outcomes.append(judge(question, best_first, ()))
    return outcomes
