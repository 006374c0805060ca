"""Each switch of sleep and forgetting, off and on, by the measure that it is meant to move."""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks import diary, labelled, refiner
from benchmarks.forgetting import archive, copy_of, sleep
from benchmarks.labelled import LabelledSet, Question
from hebbflow import Memory
from hebbflow.settings import load_settings
from hebbflow_agents.rules import ForgettingRules, SleepRules

Settings = dict[str, Any]
Measure = Callable[[Settings], list[float]]

SESSION = 5
"""Questions between two cycles, where a user sleeps as they go."""
RESTATED = {
    "Where do I live?": ("I live in Lisbon.", "I moved to Porto."),
    "Where do I work?": ("I work at Contoso.", "I now work at Fabrikam."),
    "What car do I drive?": ("I drive a Volvo.", "I sold the Volvo and drive a Fiat now."),
}
FEELINGS = {
    "Thank you so much, you really helped me.": True,
    "I love talking to you, you always understand.": True,
    "You are useless and I hate talking to you.": False,
    "You lied to me. I don't trust you any more.": False,
}
"""Whether each is warm."""
TURNING_POINTS = (
    "I got married to my best friend and I am overjoyed.",
    "My mother died and I am heartbroken.",
    "I was promoted to head of my ward.",
    "I was diagnosed with diabetes and I am scared.",
)


@dataclass
class Conversations:
    """Measures on a labelled set: the share of each question's evidence that is in the context."""

    data: LabelledSet
    folder: Path
    _known: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.half = len(self.data.questions) // 2
        with Memory(self.folder / "fresh") as memory:
            memory.add_turns(self.data.turns)
        with Memory(self.folder / "taught") as memory:
            memory.add_turns(self.data.turns)
            labelled.score(memory, replace(self.data, questions=self.data.questions[: self.half]), "used")

    def slept(self, settings: Settings, start: str = "fresh", **how: Any) -> list[float]:
        key = f"{load_settings(settings)!r}{start}{how}"
        if key not in self._known:
            with copy_of(self.folder / start, **settings) as memory:
                sleep(memory, self.data, **how)
                self._known[key] = [self._found(memory, question) for question in self.data.questions]
        return self._known[key]

    def asked_before(self, settings: Settings, **how: Any) -> list[float]:
        return self.slept(settings, "taught", **how)[: self.half]

    def new(self, settings: Settings, **how: Any) -> list[float]:
        return self.slept(settings, "taught", **how)[self.half :]

    def sleeping_often(self, settings: Settings) -> list[float]:
        with copy_of(self.folder / "fresh", **settings) as memory:
            for user in self.data.users:
                taught = [q for q in self.data.questions[: self.half] if q.user_id == user]
                for n in range(0, len(taught), SESSION):
                    session = replace(self.data.of_users([user]), questions=taught[n : n + SESSION])
                    labelled.score(memory, session, "used")
                    sleep(memory, session, days=0)
            return [self._found(memory, question) for question in self.data.questions[self.half :]]

    def asked_in(self, settings: Settings, its_own: bool) -> list[float]:
        """Asked inside the conversation of its evidence, or inside the last one. By the first three hits."""
        turns = {(turn["user_id"], turn["turn_id"]): turn for turn in self.data.turns}
        last = {turn["user_id"]: turn for turn in self.data.turns}
        with copy_of(self.folder / "fresh", **settings) as memory:
            return [
                self._found(memory, q, limit=3, in_conversation=turn["conversation_id"])
                for q in self.data.questions[: self.half]
                for turn in [turns[q.user_id, min(q.evidence)] if its_own else last[q.user_id]]
            ]

    def _found(self, memory: Memory, question: Question, **options: Any) -> float:
        hits = memory.recall(question.user_id, question.text, at=question.at, learn=False, **options).hits
        quoted = self.data.quoted_in(question, ((hit.turn_id, hit.text) for hit in hits if hit.turn_id))
        return len(question.evidence & quoted) / len(question.evidence)


def scripted(scenario: Callable[[Memory], Iterator[float]]) -> Measure:
    def measure(settings: Settings) -> list[float]:
        with tempfile.TemporaryDirectory() as folder, Memory(folder, **settings) as memory:
            return [float(value) for value in scenario(memory)]

    return measure


def daily_talk(user: str, days: int) -> list[dict[str, Any]]:
    return [turn for turns, _ in islice(diary.days(user), days) for turn in turns]


@scripted
def dated_events(memory: Memory) -> Iterator[float]:
    """Whether what happened on a day is still recalled, once the turn that told of it is archived."""
    told = list(islice(diary.days("ana"), 20))
    memory.add_turns(turn for turns, _ in told for turn in turns)
    memory.sleep("ana", at=diary.time_of(30))
    archive(memory, "ana", [f"{day}-1" for day in range(len(told))])
    for day, (_, question) in enumerate(told):
        hits = memory.recall("ana", question, at=diary.time_of(31), learn=False).hits
        yield any(f"{day}-1" in hit.sources for hit in hits)


@scripted
def restatements(memory: Memory) -> Iterator[float]:
    """Whether the profile says how a fact changed, when it is recalled and then corrected."""
    for user, (question, (first, second)) in zip("abc", RESTATED.items(), strict=True):
        memory.add_turns([diary.turn(user, 0, 0, first)])
        memory.recall(user, question, at=diary.time_of(2))
        memory.add_turns([diary.turn(user, 2, 1, second)])
        profile = memory.profile(user)
        yield any(known.mode for known in (*profile.core, *profile.facts))


@scripted
def feelings_felt(memory: Memory) -> Iterator[float]:
    """Whether warmth raises affection or trust, and hurt lowers them."""
    for user, (text, warm) in zip("abcd", FEELINGS.items(), strict=True):
        before = memory.relationship(user)
        memory.add_turns([diary.turn(user, 0, 0, text)])
        memory.sleep(user, at=diary.time_of(1))
        after = memory.relationship(user)
        change = (after.affection - before.affection) + (after.trust - before.trust)
        yield change > 0 if warm else change < 0


@scripted
def turning_points(memory: Memory) -> Iterator[float]:
    planted = [diary.turn("ana", 10 + 20 * n, 9, text) for n, text in enumerate(TURNING_POINTS)]
    memory.add_turns(daily_talk("ana", 90) + planted)
    memory.sleep("ana", at=diary.time_of(90))
    story = [chapter.text for chapter in memory.autobiography("ana")]
    return (text in story for text in TURNING_POINTS)


@scripted
def turning_points_kept(memory: Memory) -> Iterator[float]:
    """Whether the turn of each turning point outlasts a budget of a sixth of the turns."""
    planted = [diary.turn("ana", 10 + 20 * n, 9, text) for n, text in enumerate(TURNING_POINTS)]
    memory.add_turns(daily_talk("ana", 90) + planted)
    memory.sleep("ana", at=diary.time_of(365), budget=90)
    kept = [turn.text for turn in memory.memories("ana", layer="episodic", archived=False)]
    return (text in kept for text in TURNING_POINTS)


@scripted
def lasting_links(memory: Memory) -> Iterator[float]:
    """Whether turns that were used together 2 to 21 times are still associated 6 to 36 months later."""
    for user, uses in ((str(uses), uses) for uses in range(2, 22)):
        said = ("The boiler is in the attic.", "Rui comes on Fridays.")
        pair = memory.add_turns(diary.turn(user, n, 0, text) for n, text in enumerate(said)).turn_ids
        for _ in range(uses):
            memory.feedback(user, [turn_id for turn_id in pair if turn_id], at=diary.time_of(2))
        for months in range(6, 37, 6):
            hits = memory.recall(
                user, "Where is the boiler?", at=diary.time_of(30 * months), learn=False
            ).hits
            yield any("association" in hit.via for hit in hits)


@scripted
def said_here(memory: Memory) -> Iterator[float]:
    """Of like statements in several conversations, whether the one in the asker's conversation is first."""
    memory.add_turns(diary.turn("ana", n, 0, f"The parcel code is {4100 + 37 * n}.") for n in range(20))
    for n in range(20):
        hits = memory.recall("ana", "What is the parcel code?", in_conversation=str(n), learn=False).hits
        yield hits[0].conversation_id == str(n)


def use_rate(settings: Settings) -> list[float]:
    return [refiner.run(settings["forgetting"]["refiner"], 30)[-1].use_rate]


def rows(talk: Conversations) -> Iterator[tuple[str, str, Measure]]:
    yield "sleep.reflection", "Dated event recalled, its turn archived", dated_events
    yield "sleep.reflection", "In context", talk.slept
    yield "sleep.reconsolidation", "A correction is marked as one", restatements
    yield "sleep.relationship", "Warmth and hurt move the relationship", feelings_felt
    yield "sleep.autobiography", "Turning points in the story", turning_points
    for switch in ("sleep.replay", "sleep.counterfactuals"):
        yield switch, "In context, asked before", talk.asked_before
        yield switch, "In context, new questions", talk.new
    for switch in ("forgetting.novelty", "forgetting.priority_map"):
        yield switch, "In context, 75% budget", partial(talk.slept, share=0.75)
    yield "forgetting.priority_map", "Turning points kept, budget of a sixth", turning_points_kept
    for switch in ("forgetting.strength", "forgetting.triple_copy"):
        yield switch, "Asked before, 50% budget a year on", partial(talk.asked_before, days=365, share=0.5)
        yield switch, "New questions, the same", partial(talk.new, days=365, share=0.5)
    yield "forgetting.refiner", "Use rate with planted noise", use_rate
    yield "forgetting.refiner", "In context, new questions", talk.sleeping_often
    yield (
        "recall.weights.active",
        "Recall@3, asked in its own conversation",
        partial(talk.asked_in, its_own=True),
    )
    yield "recall.weights.active", "Recall@3, asked in the last one", partial(talk.asked_in, its_own=False)
    yield "recall.weights.active", "Of like statements, this conversation's first", said_here
    yield "hebbian.maturity_shield", "Linked turn recalled, 6 to 36 months on", lasting_links


def switched(switch: str, on: bool) -> Settings:
    if switch == "sleep.counterfactuals":
        return {"sleep": {"replay": True, "counterfactuals": on}}
    setting: Any = {"recall.weights.active": 0.3 * on, "hebbian.maturity_shield": 0.1 * on}.get(switch, on)
    for name in reversed(switch.split(".")):
        setting = {name: setting}
    return dict(setting)


def switches() -> set[str]:
    groups = (("sleep", SleepRules), ("forgetting", ForgettingRules))
    return {
        f"{g}.{name}" for g, rules in groups for name, f in rules.model_fields.items() if f.annotation is bool
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a labelled set's folder")
    parser.add_argument("--only", nargs="+", metavar="SWITCH")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table = list(rows(Conversations(labelled.load(args.set), Path(folder))))
        assert switches() <= {switch for switch, *_ in table}, "every switch needs a row"
        print("| Switch | Measure | Cases | Off | On | Change, points |")
        print("|---" * 6 + "|")
        for switch, name, measure in table:
            if switch in (args.only or [switch]):
                off, on = measure(switched(switch, False)), measure(switched(switch, True))
                change = labelled.interval(b - a for a, b in zip(off, on, strict=True))
                points = change.points if len(on) >= 20 else f"{100 * change.mean:+.1f}"
                means = " | ".join(f"{statistics.mean(values):.3f}" for values in (off, on))
                print(f"| `{switch}` | {name} | {len(on)} | {means} | {points} |", flush=True)


if __name__ == "__main__":
    main()
