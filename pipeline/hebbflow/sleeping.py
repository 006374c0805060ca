"""One sleep cycle: load what is new, let the agents decide, and journal their outcomes. It writes no store."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from hebbflow import clock, metrics
from hebbflow.graph import Graph
from hebbflow.logs import log
from hebbflow.runtime import Runtime
from hebbflow.views import latest, role_play_frames
from hebbflow_agents.association import linkage_of
from hebbflow_agents.identity.autobiography import new_chapters
from hebbflow_agents.intake import Arrival
from hebbflow_agents.retrieval import currency
from hebbflow_agents.sleep import forgetting, prompting, reflection
from hebbflow_agents.sleep.reconsolidation import reconsolidate
from hebbflow_agents.sleep.reflection import Insight
from hebbflow_agents.sleep.replay import replay
from hebbflow_schemas.errors import Unavailable
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.queries import under
from hebbflow_schemas.records import Erased, Record, Slept
from hebbflow_schemas.results import Change
from hebbflow_schemas.rows import Edge, MemoryRow, Mind, Trace
from hebbflow_schemas.times import DAY

MOST_ARCHIVED = 2000
MOST_KNOWN = 500


@dataclass
class Cycle:
    runtime: Runtime
    mind: Mind
    at: int
    budget: int | None = None
    use_model: bool = True

    turns: list[MemoryRow] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    model_calls: int = 0
    model_failures: int = 0
    unfinished: bool = False

    @property
    def graph(self) -> Graph:
        return self.runtime.stores(self.mind.owner).graph

    def outcomes(self) -> list[Record]:
        """The records of this cycle. Their event ids repeat if it is run again, so it counts once."""
        mind, settings, hebbian = (
            self.mind,
            self.runtime.settings,
            self.runtime.stores(self.mind.owner).rules.hebbian,
        )
        most = settings.sleep.turns
        self.turns, stirred, frames = self.graph.read(
            [
                under(MemoryRow, "shelf", f"{mind.key}new:", most),
                under(Trace, "stirred", mind.owner, most),
                role_play_frames(mind.key),
            ]
        )
        recalled = {m.ref: m for m in self.graph.get_many(MemoryRow, [trace.key for trace in stirred])}
        stirred = [t for t in stirred if t.ref not in recalled or recalled[t.ref].agent_id == mind.agent_id]
        traces = {trace.ref: trace for trace in stirred}
        edges = self.graph.links(mind.owner, list(traces))
        priorities = {
            t.ref: forgetting.priority(t, traces.get(t.ref), settings.forgetting) for t in self.turns
        }

        earnest = [turn for turn in self.turns if not currency.played(turn, frames)]
        insights = self._reflect(earnest, linkage_of(edges, self.at, hebbian), priorities, frames)
        active = {
            m.ref: m
            for m in (*self.turns, *recalled.values())
            if m.agent_id == mind.agent_id and not m.archived
        }
        adjusted = self._replay(active, edges, traces)
        demoted, archived = self._refine(active, traces)
        self.unfinished = len(self.turns) == most
        if not self.unfinished:  # a memory is weighed against all of the others, so all must have been read
            archived += self._forget(priorities)
        slept = Slept(
            appraised=[(turn.ref, turn.version, priorities[turn.ref]) for turn in self.turns],
            adjusted=adjusted,
            reviewed=list(traces),
            demoted=demoted,
            archived=list(dict.fromkeys(archived)),
            model_calls=self.model_calls,
            unfinished=self.unfinished,
            heard_at=mind.heard_at,
        )
        arrival, cycle = (
            Arrival("sleep", clock.now()),
            fingerprint("slept", mind.key, mind.heard_at, mind.cycles),
        )
        return [
            *(
                arrival.record(mind.owner, mind.agent_id, fingerprint(i.derived.id), i.at, i.derived)
                for i in insights
            ),
            arrival.record(mind.owner, mind.agent_id, cycle, self.at, slept),
            *self._expire(cycle),
        ]

    def _reflect(
        self,
        turns: list[MemoryRow],
        linkage: dict[str, float],
        priorities: dict[str, float],
        frames: list[MemoryRow],
    ) -> list[Insight]:
        rules, scope, insights = self.runtime.settings.sleep, self.mind.key, []
        if turns and rules.reflection:
            hubs = reflection.neighbourhoods(turns, linkage, priorities, rules.hubs)
            insights = self._reconsolidate(
                reflection.extract(turns, hubs), turns, frames
            ) + self._ask_the_model(hubs)
        if turns and rules.autobiography:
            insights += new_chapters(turns, begun=bool(self.graph.scan(latest(scope, "chapter", 1))))
        insights = list({found.derived.id: found for found in insights}.values())
        for derived, _, why in insights:
            self.changes.append(
                Change(change="derived", ids=[derived.id, *derived.sources], why=why, text=derived.text)
            )
        return insights

    def _reconsolidate(
        self, insights: list[Insight], turns: list[MemoryRow], frames: list[MemoryRow]
    ) -> list[Insight]:
        prompted = {turn.id: turn for turn in turns if turn.prompted_by and turn.statements}
        if not prompted or not self.runtime.settings.sleep.reconsolidation:
            return insights
        facts, preferences = self.graph.read(
            [latest(self.mind.key, kind, MOST_KNOWN) for kind in ("fact", "preference")]
        )
        known = currency.current([*facts, *preferences], frames)
        read = {self.mind.owner + ref for memory in known for ref in memory.reads}
        versions = {memory.ref: memory.version for memory in self.graph.get_many(MemoryRow, list(read))}
        return [
            reconsolidate(found, turn, known, versions)
            if (turn := prompted.get(found.derived.sources[0]))
            else found
            for found in insights
        ]

    def _ask_the_model(self, hubs: Sequence[Sequence[MemoryRow]]) -> list[Insight]:
        """A failure ends this cycle's calls. What was extracted stands in for them."""
        provider, settings, mind = self.runtime.provider, self.runtime.settings, self.mind
        if provider is None or not settings.model.reflect or not self.use_model:
            return []
        spent_today = mind.model_calls if mind.model_day == self.at // DAY else 0
        allowed = min(settings.sleep.model_calls_per_cycle, settings.sleep.model_calls_per_day - spent_today)
        form = {
            "type": "json_schema",
            "json_schema": {"name": "reflection", "schema": prompting.ANSWER_SCHEMA},
        }
        insights = []
        for hood in hubs[: max(allowed, 0)]:
            turns = sorted(hood, key=lambda turn: turn.position)
            self.model_calls += 1
            try:
                answer = provider.complete(
                    prompting.prompt_for(turns), "reflection", response_format=form, temperature=0
                )
            except Unavailable as error:
                log.warning("reflection falls back to extraction", cause=str(error))
                answer = ""
            if (believed := prompting.believed(answer, turns)) is None:
                self.model_failures += 1
                break
            insights += believed
        return insights

    def _replay(
        self, memories: dict[str, MemoryRow], edges: list[Edge], traces: dict[str, Trace]
    ) -> list[tuple[str, str, float]]:
        rules, hebbian = self.runtime.settings.sleep, self.runtime.stores(self.mind.owner).rules.hebbian
        pairs = replay(memories, edges, traces, self.at, rules, hebbian) if rules.replay else []
        for a, b, tag, change in pairs:
            why = f"its TAG score is {tag:.2f}"
            self.changes.append(
                Change(change="strengthened" if change > 0 else "weakened", ids=[a.id, b.id], why=why)
            )
        return [(pair.a.ref, pair.b.ref, pair.change) for pair in pairs]

    def _refine(
        self, memories: dict[str, MemoryRow], traces: dict[str, Trace]
    ) -> tuple[list[str], list[str]]:
        rules = self.runtime.settings.forgetting
        noisy = [
            t
            for t in traces.values()
            if self.mind.reports_use and t.ref in memories and forgetting.is_noise(t, rules)
        ]
        spent = self._unpinned([memories[t.ref] for t in noisy if t.demotions + 1 >= rules.importance])
        for trace in noisy:
            memory, why = memories[trace.ref], f"it was shown {trace.shown} times and used {trace.used}"
            self.changes.append(
                Change(change="archived" if memory in spent else "demoted", ids=[memory.id], why=why)
            )
        return [trace.ref for trace in noisy], [memory.ref for memory in spent]

    def _forget(self, priorities: dict[str, float]) -> list[str]:
        rules, scope, owner = self.runtime.settings.forgetting, self.mind.key, self.mind.owner
        fresh = [replace(turn, priority=priorities[turn.ref]) for turn in self.turns]
        archived = []
        for layer, budget, new in (
            ("episodic", self.budget or rules.budget, fresh),
            ("semantic", rules.derived_budget, []),
        ):
            excess = self.graph.count(under(MemoryRow, "shelf", f"{scope}{layer}:")) + len(new) - budget
            if excess <= 0:
                continue
            count = min(excess, MOST_ARCHIVED)
            weakest = self._unpinned(
                [*self.graph.scan(under(MemoryRow, "shelf", f"{scope}{layer}:", 2 * count + 200)), *new]
            )
            traces = {
                trace.ref: trace for trace in self.graph.get_many(Trace, [memory.key for memory in weakest])
            }
            linkage = linkage_of(
                self.graph.links(owner, list(traces)), self.at, self.runtime.stores(owner).rules.hebbian
            )
            chosen = forgetting.least_valuable(weakest, traces, linkage, count, self.at, rules)
            self.unfinished |= len(chosen) == MOST_ARCHIVED
            for memory, value in chosen:
                why = f"{excess} over the budget of {budget}, and its value is {value:.2f}"
                self.changes.append(Change(change="archived", ids=[memory.id], why=why))
                archived.append(memory.ref)
        return archived

    def _unpinned(self, memories: list[MemoryRow]) -> list[MemoryRow]:
        """Without the turns that a core memory, an instruction or a commitment rests on."""
        keys = {memory.owner + ref for memory in memories for ref in memory.dependents}
        standing = {row.ref for row in self.graph.get_many(MemoryRow, list(keys)) if row.layer != "semantic"}
        return [memory for memory in memories if standing.isdisjoint(memory.dependents)]

    def _expire(self, cycle: str) -> list[Record]:
        days, mind = self.runtime.settings.retention_days, self.mind
        cutoff = int(self.at - days * DAY) if days else -1
        if cutoff < 0 or not self.graph.scan(latest(mind.key, "turn", 1, cutoff)):
            return []
        arrival = Arrival("retention", clock.now())
        return [
            arrival.record(
                mind.owner, mind.agent_id, fingerprint("expired", cycle), cutoff, Erased(reach="retention")
            )
        ]

    def run(self) -> bool:
        """Returns whether the outcomes have been folded."""
        with metrics.STAGE_SECONDS.labels("sleep").time():
            records = self.outcomes()
            folded = self.runtime.submit(records) is not None
        if isinstance(records[-1].body, Erased):
            self.runtime.scrub()
        metrics.SLEEP_CYCLES.labels("slept").inc()
        for change in self.changes:
            metrics.SLEEP_CHANGES.labels(change.change).inc()
        return folded
