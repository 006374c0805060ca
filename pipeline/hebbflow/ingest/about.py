"""Finding a user's turns about a topic, for a caller who forgets by topic and for a user who asks to."""

from hebbflow.models.embedders import Matrix
from hebbflow.projection.projector import Projector
from hebbflow.runtime import Runtime
from hebbflow_agents import indexing
from hebbflow_agents.fold.points import ref_in
from hebbflow_agents.ingest import about
from hebbflow_schemas.names import OWNER_WIDTH
from hebbflow_schemas.queries import Search, beside
from hebbflow_schemas.rows import MemoryRow

MOST_FOUND = 500
"""By meaning, and as many by keyword."""


def turns_about(
    stores: Projector, scope: str, text: str, topic: Matrix, until: int | None = None
) -> list[MemoryRow]:
    words = about.topic_terms(text)
    searches = [Search(scope=scope, limit=MOST_FOUND, dense=topic.tolist(), until=until)]
    if words:
        ids = [indexing.term_id(scope, word) for word in words]
        searches.append(Search(scope=scope, limit=MOST_FOUND, terms=ids, until=until))
    by_meaning, *by_words = stores.vectors.search(searches)
    cosines = {ref_in(match.point): 0.0 for matches in by_words for match in matches}
    cosines |= {ref_in(match.point): match.score for match in reversed(by_meaning)}
    turns = stores.graph.get_many(MemoryRow, [scope[:OWNER_WIDTH] + ref for ref in cosines])
    others = [turn for turn in turns if not turn.requests]  # a request would be its own closest match
    found = about.about(words, [(turn, cosines[turn.ref]) for turn in others])
    return found + about.about(words, [(turn, 0.0) for turn in turns if turn.requests])


def turns_meant_by(runtime: Runtime, stores: Projector, request: MemoryRow) -> list[MemoryRow]:
    """The turns that a user asks to be forgotten. The request is among them, as it names the topic."""
    text = " ".join(request.text[c.start : c.end] for c in request.clauses if c.act == "forget")
    vectors = runtime.models.embedder(stores.rules.embedder).embed(
        [text, *about.BARE_REQUESTS], questions=True
    )
    if (topic := about.topic_of(vectors[0], vectors[1:])) is not None:
        found = turns_about(stores, request.scope, text, topic, request.at)
    else:
        before = stores.graph.scan(beside(request, 2)[0])
        own = next((n for n, turn in enumerate(before) if turn.role == "user"), -1)
        found = before[: own + 1]
    # In a group, nobody can have another's words hidden.
    return [request, *(turn for turn in found if turn.role == "assistant" or turn.whose == request.whose)]
