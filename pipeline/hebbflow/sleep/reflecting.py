"""The I/O of reflection: reading what is already known, and asking the model."""

from dataclasses import dataclass

from hebbflow.models.provider import Provider
from hebbflow.runtime.views import latest
from hebbflow.sleep.sleeper import Sleeper
from hebbflow.telemetry.logs import log
from hebbflow_agents.identity.autobiography import new_chapters
from hebbflow_agents.recall import supersession
from hebbflow_agents.sleep import prompting, reflection
from hebbflow_agents.sleep.reconsolidation import reconsolidate
from hebbflow_agents.sleep.reflection import Insight
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.rows import MemoryRow

MOST_KNOWN = 500
RECENT_CHAPTERS = 50


@dataclass
class Reflecting:
    sleeper: Sleeper
    provider: Provider | None
    model_calls: int = 0
    model_failures: int = 0

    def insights(self, turns: list[MemoryRow], linkage: dict[str, float]) -> list[Insight]:
        """What some appraised turns give, each once. Nothing that was said in a role-play counts."""
        rules, found = self.sleeper.settings.sleep, []
        earnest = [turn for turn in turns if not supersession.played(turn, self.sleeper.frames)]
        if earnest and rules.reflection:
            hubs = reflection.neighbourhoods(earnest, linkage, rules.hubs)
            found += self._reconsolidated(reflection.extract(earnest, hubs), earnest)
            found += self._from_the_model(hubs)
        if earnest and rules.autobiography:
            told = self.sleeper.graph.scan(latest(self.sleeper.mind.key, "chapter", RECENT_CHAPTERS))
            found += reflection.paced(new_chapters(earnest, begun=bool(told)), told)
        return list({each.derived.id: each for each in found}.values())

    def _reconsolidated(self, insights: list[Insight], turns: list[MemoryRow]) -> list[Insight]:
        sleeper = self.sleeper
        prompted = {turn.id: turn for turn in turns if turn.prompted_by and turn.statements}
        if not prompted or not sleeper.settings.sleep.reconsolidation:
            return insights
        facts, preferences = sleeper.graph.read(
            [latest(sleeper.mind.key, kind, MOST_KNOWN) for kind in ("fact", "preference")]
        )
        known = supersession.current([*facts, *preferences], sleeper.frames)
        read = sleeper.memories([ref for memory in known for ref in memory.reads])
        versions = {ref: memory.version for ref, memory in read.items()}
        return [
            reconsolidate(found, turn, known, versions)
            if (turn := prompted.get(found.derived.sources[0]))
            else found
            for found in insights
        ]

    def _from_the_model(self, hubs: list[list[MemoryRow]]) -> list[Insight]:
        """A failure ends this cycle's calls. What was extracted stands in for them."""
        sleeper, insights = self.sleeper, []
        if self.provider is None or not sleeper.settings.model.reflect:
            return []
        for hood in hubs[: prompting.calls_allowed(sleeper.mind, sleeper.at, sleeper.settings.sleep)]:
            self.model_calls += 1
            believed = _ask(self.provider, sorted(hood, key=lambda turn: turn.position))
            if believed is None:
                self.model_failures += 1
                break
            insights += believed
        return insights


def _ask(provider: Provider, turns: list[MemoryRow]) -> list[Insight] | None:
    try:
        answer = provider.complete(
            prompting.prompt_for(turns), "reflection", response_format=prompting.ANSWER_FORM, temperature=0
        )
    except Unavailable as error:
        log.warning("reflection falls back to extraction", cause=str(error))
        return None
    return prompting.believed(answer, turns)
