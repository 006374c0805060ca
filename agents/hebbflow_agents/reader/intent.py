"""What the reader makes of a message that memory is asked about."""

from typing import NamedTuple

from hebbflow_agents.reader.labels import ACTS, LANGUAGES
from hebbflow_agents.reader.network import Encoded, Weights, batch_of, chances, forward
from hebbflow_schemas.readings import FACT_SUBJECTS, Span


class Intent(NamedTuple):
    acts: dict[str, float] = dict.fromkeys(ACTS, 0.0)
    """How likely it is that some clause does each. For `chat`, that all of them do."""
    subjects: dict[str, float] = dict.fromkeys(FACT_SUBJECTS, 0.0)
    language: str = "en"
    claims: tuple[Span, ...] = ()
    """Where an assistant says that it remembers something."""


def intent_of(weights: Weights, message: Encoded) -> Intent:
    batch, (clauses,) = batch_of([message])
    scores = forward(weights, batch, pairs=False)
    acts, subjects = chances(scores.act), chances(scores.subject[:, : len(FACT_SUBJECTS)])
    strongest = dict(zip(ACTS, acts.max(axis=0).tolist(), strict=True))
    claiming = acts[:, ACTS.index("claim")] > 0.5
    return Intent(
        acts=strongest | {"chat": float(acts[:, ACTS.index("chat")].min())},
        subjects=dict(zip(FACT_SUBJECTS, subjects.max(axis=0).tolist(), strict=True)),
        language=LANGUAGES[scores.language.sum(axis=0).argmax()],
        claims=tuple((c.start, c.end) for c, claims in zip(clauses, claiming, strict=True) if claims),
    )
