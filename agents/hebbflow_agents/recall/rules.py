"""The tunable numbers of recall. A weight of 0 switches its signal off."""

from typing import Literal

from pydantic import Field

from hebbflow_agents.rules import Rules


class Weights(Rules):
    """How much each signal counts. The ranker is fitted at these defaults, so twice one doubles its input."""

    match: float = Field(2, description="Meaning and keywords fused, as a share of the best match.")
    meaning: float = Field(1.5, description="The cosine, counted from what unrelated texts score.")
    lead: float = Field(5, description="How far the nearest passage leads the second.")
    window: float = Field(1.25, description="The question's terms found in a turn and the two before it.")
    conversation: float = Field(2.5, description="The best match in the same conversation.")
    speaker: float = Field(2.25, description="Said by the person that the question names.")
    mention: float = Field(2.25, description="Speaks of, not to, a speaker that the question names.")
    assistant: float = Field(-5.5, description="Said by the assistant, unless that is what is asked for.")
    date: float = Field(4.5, description="Said in, or about, the period that the question names.")
    answer_type: float = Field(2.25, description="Holds the time or the number that is asked for.")
    names: float = Field(0.75, description="Holds a name.")
    personal: float = Field(1.25, description="Is about its speaker.")
    question: float = Field(-0.5, description="Is itself a question.")
    reply: float = Field(1.25, description="Answers a matching question.")
    sequence: float = Field(0.5, description="Is near a match in its conversation.")
    entity: float = Field(1, description="Shares a rare name with a match.")
    association: float = Field(10, description="Is linked to a match by learned edges.")
    company: float = Field(0.5, description="Is behind a hit that it has been used with. Of the gap.")
    hub: float = Field(-0.5, description="Has been used with many others, and so says little by its links.")
    worn: float = Field(-0.3, description="Is often shown and not used, where the user's other hits are.")
    cue: float = Field(1.5, description="Has answered a similar question.")
    code: float = Field(4, description="Holds a code of letters and digits that the question has.")
    repeat: float = Field(3, description="Has answered this very question.")
    precedent: float = Field(4, description="Is worded like what was used for similar questions.")
    taste: float = Field(27, description="Is worded like what gets used, not like what is only shown.")
    distilled: float = Field(0.25, description="Is the source of a matching derived memory.")
    subject: float = Field(1, description="Belongs to a subject that matches, as sleep gathered it.")
    ignored: float = Field(-0.9, description="Has been passed over, or reported as unhelpful.")
    stated: float = Field(4, description="States the fact that is asked for.")
    disclosure: float = Field(1, description="Tells something lasting of its speaker.")
    wording: float = Field(1, description="Has words that are near the question's in meaning.")
    theme: float = Field(1, description="Is like the best matches.")
    length: float = Field(1, description="Its length, and its place in its turn.")
    active: float = Field(0.3, description="Is in the working or short-term layer of this conversation.")

    def scale(self, signal: str) -> float:
        return float(getattr(self, signal) / _DEFAULTS[signal])


_DEFAULTS = dict(Weights())


class Share(Rules):
    """Lets one agent read some layers of another agent's memory of the same user."""

    source: str
    target: str = Field(description='An agent, or "*" for all.')
    layers: tuple[Literal["episodic", "semantic", "procedural", "core"], ...] = ("semantic", "core")


class RecallRules(Rules):
    weights: Weights = Field(Weights(), description="Of each signal.")
    dense: int = Field(64, ge=0, le=1000, description="Candidates by meaning.")
    aim: bool = Field(True, description="Search near what would answer a message, not near the message.")
    keyword: int = Field(64, ge=0, le=1000, description="Candidates by keyword.")
    focused: int = Field(24, ge=1, le=1000, description="Candidates from each narrower search.")
    seeds: int = Field(20, ge=0, le=100, description="Best matches that activation spreads from.")
    hops: int = Field(2, ge=1, le=4, description="How far it spreads along learned edges.")
    least_link: float = Field(0.02, ge=0, description="It spreads only along heavier edges.")
    margin: float = Field(10, gt=0, description="A hit further than this below the best is dropped.")
    least_answered: float = Field(
        0.45, ge=0, le=1, description="Under this chance of an answer, hits are guesses."
    )
    guesses: int = Field(3, ge=0, description="The most hits when there is nothing better than guesses.")
    length_cost: float = Field(0.5, ge=0, description="How much the context prefers short passages.")
    standing_share: float = Field(0.2, ge=0, le=1, description="Of the context, for core and instructions.")
    supersession: bool = Field(True, description="Put a fact's current statement above its earlier ones.")
    rerank: int = Field(30, gt=0, le=200, description="Hits that the cross-encoder reads, if one is set.")
    rerank_weight: float = Field(0.4, ge=0, description="Of its score.")
    working_set_megabytes: int = Field(
        256, ge=0, description="For active users' memories in each process. With 0 every recall is cold."
    )
    share: tuple[Share, ...] = Field((), max_length=16, description="What crosses between a user's agents.")
