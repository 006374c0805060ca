"""The fold has marked the facts that have changed. This decides what that means for a question."""

from hebbflow_agents.recall.candidates import Candidate, ranked
from hebbflow_agents.recall.passages import Passage
from hebbflow_agents.recall.pool import Pool
from hebbflow_schemas.rows import MemoryRow, Outdated

LEADING = 5
"""What has replaced a fact is brought up only for this many of the best hits."""
AHEAD = 0.01
ASKS = 0.3
"""The chance from which a message is taken to ask for a fact of the user's own."""


def holds_at(fact: MemoryRow, until: int) -> bool:
    ended = [at for at in (fact.replaced_at, fact.repeated_at) if at is not None and at <= until]
    return fact.at <= until and not (ended or fact.played or fact.withheld_by)


def put_current_first(pool: Pool, best_first: list[Candidate], until: int | None) -> list[Candidate]:
    """However well used a statement is, the one that changed it goes above, unless the past is asked for."""
    if not any(c.passage.memory.outdated or c.passage.memory.replaced_by for c in best_first):
        return best_first
    question, acts = pool.question, pool.question.intent.acts
    turns = {c.passage.ref: c for c in reversed(best_first)}
    held_then = (
        {f.now: c for c in turns.values() for f in c.memory.outdated if f.since > until} if until else {}
    )
    dated = question.periods or (question.when and acts["ask"] < ASKS)
    for rank, old in enumerate(best_first):
        ended = (memory := old.passage.memory).replaced_at
        old.superseded = ended is not None and ended <= (until or ended)
        for fact in old.passage.outdated if memory.outdated else ():
            new = turns.get(fact.now) or held_then.get(fact.now)
            if until is not None and fact.since > until:
                continue
            if not _found_for(pool, old.passage, fact):
                old.outdated = old.memory.text[fact.start : fact.end]
                continue
            old.superseded = True
            named = "code" in old.parts  # the question gives this one's own number
            if new and rank < LEADING and not (dated or named or question.speakers):
                above, below = (old, new) if acts["askpast"] > max(acts["ask"], ASKS) else (new, old)
                if above.score <= below.score:
                    above.adjust("currency", below.score - above.score + AHEAD)
                    above.via |= {"fact"}
    return ranked(best_first)


def put_latest_of_a_wording_first(best_first: list[Candidate]) -> list[Candidate]:
    """Words that were said again are quoted once, and with their latest date."""
    first: dict[str, Candidate] = {}
    for candidate in best_first:
        leader = first.setdefault(candidate.passage.wording, candidate)
        if leader is not candidate and candidate.memory.plausible_at > leader.memory.plausible_at:
            candidate.adjust("currency", leader.score - candidate.score + AHEAD)
            first[candidate.passage.wording] = candidate
    return ranked(best_first) if len(first) < len(best_first) else best_first


def _found_for(pool: Pool, passage: Passage, fact: Outdated) -> bool:
    """A turn can match for one fact and state another in passing."""
    standing = passage.facts.keys() - {each.fact for each in passage.outdated}
    if not standing:
        return True
    asked = pool.question.intent.subjects
    fit = {
        ref: pool.covered(words) + asked.get(subject, 0.0) for ref, (subject, words) in passage.facts.items()
    }
    return fit.get(fact.fact, 0.0) >= max(fit[ref] for ref in standing)
