"""A random history, played through `Memory` with faults. The seed fixes it, the clock and every key."""

import re
import shutil
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from random import Random

import pytest

from hebbflow import Memory
from hebbflow_schemas.errors import Forbidden, InvalidInput, Unavailable
from hebbflow_schemas.names import owner_of
from hebbflow_schemas.times import HOUR, MINUTE, moment_of
from tests.proof.faults import KINDS, Crash, Faults
from tests.proof.oracles import Turns, bytes_in, plain_digest

USERS, AGENTS = ("ana", "ben", "group"), ("default", "default", "tutor")
SAYINGS = (
    "I live in {}.",
    "My name is {}.",
    "I work at {} now, and I love the harbour.",
    "Always call me {}.",
    "Yesterday I sold the kayak to {} at the harbour.",
    "I love {} and long walks.",
    "I promise to remind you about {} tomorrow.",
)
QUESTIONS = ("Where do I live?", "Who bought the kayak at the harbour?", "What do I love?")
ACTS = {"say": 12, "edit": 3, "regenerate": 2, "repeat": 4, "recall": 7, "praise": 3, "sleep": 3, "pin": 2}
ACTS |= {"impact": 2, "restore": 1, "forget": 3, "forget_conversation": 1, "erase": 1.5, "rebuild": 0.7}
ACTS |= {"back_up": 1, "put_back": 1}


@contextmanager
def simulated(seed, folder, fault_rate=0.3):
    with pytest.MonkeyPatch.context() as patch, closing(Simulation(seed, folder, patch, fault_rate)) as world:
        try:
            yield world
        except Exception as error:
            error.add_note(f"Repeat with HEBBFLOW_TEST_SEEDS={seed}. Acts: {' '.join(world.acts)}")
            raise


class Simulation:
    def __init__(self, seed, folder, patch, fault_rate):
        self.random, self.folder, self.fault_rate = Random(seed), folder, fault_rate
        self.turns, self.sent, self.acts, self.backup = Turns(), [], [], None
        self.now, keys = 1_750_000_000_000_000, Random(seed)
        patch.setattr("hebbflow.clock.now", self._tick)
        patch.setattr("secrets.token_bytes", keys.randbytes)
        patch.setattr("hebbflow.projection.projector.ERASURE_CHUNK", 7)
        patch.setattr("hebbflow.projection.purging.MOST_PURGED", 5)
        self.faults = Faults(patch)
        self._open()

    def close(self):
        self.faults.bury(self.memory)

    def play(self, steps):
        for _ in range(steps):
            self.now += self.random.choice((MINUTE, MINUTE, HOUR, 200 * HOUR))
            (act,) = self.random.choices(list(ACTS), list(ACTS.values()))
            self.acts.append(act)
            getattr(self, act)(self.random.choice(USERS), self.random.choice(AGENTS))

    def check(self):
        digests, answers = self._observed()
        runtime = self.memory._backend.runtime
        entries = list(runtime.journal.entries(0, 0, runtime.journal.log.end(0)))
        rules = runtime.generations.reading(0).rules
        for user in USERS:
            memories = list(self.memory.memories(user))
            texts = {memory.turn_id: memory.text for memory in memories if memory.turn_id}
            assert texts == self.turns.texts(user), "the turns differ from the model's"
            assert digests[user] == plain_digest(entries, rules, owner_of("default", user)), "plain fold"
        assert self.memory.verify().findings == []
        self.memory.rebuild()
        assert self._observed() == (digests, answers), "a rebuild differs"

    # Acts

    def say(self, user, agent, **fields):
        late = timedelta(hours=self.random.choice((0, 0, 0, 2, 500)))
        turn = {
            "user_id": user,
            "agent_id": agent,
            "turn_id": f"t{len(self.sent)}",
            "conversation_id": self.random.choice("xy"),
            "role": self.random.choice(("user", "user", "assistant")),
            "author_id": self.random.choice(USERS[:2]) if user == "group" else None,
            "timestamp": moment_of(self.now) - late,
            "revision": 0,
        }
        text = self.random.choice(SAYINGS).format(f"Zq{len(self.sent)}k")
        self._send(turn | fields | {"text": text})

    def edit(self, user, agent):
        if old := self._any_sent(user):
            moved = {"conversation_id": "y"} if self.random.random() < 0.3 else {}
            self.say(user, agent, **old | moved | {"revision": self.random.randint(1, 3), "replaces": None})

    def regenerate(self, user, agent):
        self.say(user, agent, role="assistant", timestamp=moment_of(self.now), replaces=self._any_id(user))

    def repeat(self, user, agent):
        if turn := self._any_sent(user):
            self._send(turn)

    def recall(self, user, agent):
        found = self.memory.recall(user, self.random.choice(QUESTIONS), agent_id=agent)
        if found.hits and self.random.random() < 0.7:
            used = [hit.id for hit in self.random.choices(found.hits, k=2)]
            self._do(Memory.feedback, user, used, recall_id=found.recall_id, agent_id=agent)

    def praise(self, user, agent):
        ids = [f"t{len(self.sent)}", *filter(None, (self._any_id(user) for _ in range(3)))]
        self._do(Memory.feedback, user, ids[:3], unhelpful=ids[3:], agent_id=agent)

    def sleep(self, user, agent):
        self._do(Memory.sleep, user, budget=self.random.choice((None, 1)))

    def pin(self, user, agent):
        if memory := self._any_memory(user):
            with suppress(Forbidden, InvalidInput):  # the gate, or a memory that was on its way out
                self._do(Memory.pin, user, memory_id=memory.id, agent_id=memory.agent_id)

    def impact(self, user, agent):
        self._do(Memory.impact, user, trust=0.3, agent_id=agent, event_id=f"i{len(self.acts)}")

    def restore(self, user, agent):
        if memory := self._any_memory(user, archived=True):
            with suppress(InvalidInput):
                self._do(Memory.restore, user, memory.id)

    def forget(self, user, agent):
        memory = self._any_memory(user)
        target = memory.id if memory and self.random.random() < 0.8 else f"t{len(self.sent)}"
        self.turns.forget(user, target)
        self._erasing(Memory.forget, user, target)

    def forget_conversation(self, user, agent):
        conversation = self.random.choice("xy")
        self.turns.forget_conversation(user, conversation, moment_of(self.now))
        self._erasing(Memory.forget, user, conversation_id=conversation)

    def erase(self, user, agent):
        agent = self.random.choice((None, agent))
        self.turns.erase(user, agent, moment_of(self.now))
        self._erasing(Memory.erase, user, agent_id=agent)

    def rebuild(self, user, agent):
        """One that a crash cuts short is left unfinished."""
        self._do(Memory.rebuild, again=False, fault_rate=self.fault_rate * 2.5)

    def back_up(self, user, agent):
        self.memory.close()
        self.backup = shutil.copy(self.folder / "graph.db", self.folder.parent), dict(self.faults.disk)
        self._open()

    def put_back(self, user, agent):
        """Put back the graph or the vectors of the last backup, or wipe them if there is none."""
        self.memory.close()
        graph, vectors = self.backup or (None, {})
        if self.random.random() < 0.4:
            self.faults.disk.clear()
            self.faults.disk.update(vectors)
        elif graph:
            shutil.copy(graph, self.folder)
        else:
            (self.folder / "graph.db").unlink()
        self._open()

    # Machinery

    def _send(self, turn):
        self.sent.append(turn)
        self.turns.add(turn)
        self._do(Memory.add_turns, [turn] * self.random.choice((1, 1, 2)), wait=self.random.random() < 0.7)

    def _erasing(self, *call, **keywords):
        assert self._do(*call, **keywords).bytes_gone
        words = partial(re.findall, rb"zq\d+k")
        allowed = words(" ".join(turn["text"] for turn in self.turns.present.values()).lower().encode())
        assert not set(words(bytes_in(self.folder))) - set(allowed), "erased text is still in the folder"

    def _do(self, method, *arguments, again=True, fault_rate=None, **keywords):
        """As a client does: call again until the call is acknowledged."""
        if self.random.random() < (fault_rate or self.fault_rate):
            self.faults.arm(int(self.random.expovariate(1 / 8)), self.random.choice(KINDS))
        while True:
            try:
                result = method(self.memory, *arguments, **keywords)
                self.faults.disarm()
                return result
            except Crash:
                self.faults.bury(self.memory)
                self._open()
            except Unavailable:
                if self.faults.struck == self._excused:
                    raise
            self._excused = self.faults.struck
            self.acts.append("!")
            if not again:
                return None

    def _open(self):
        self._excused, batch = self.faults.struck, self.random.choice((1, 3, 500))
        self.memory = Memory(
            self.folder, embedder="static", batch=batch, hebbian={"cues": 1, "degree_cap": 3}
        )

    def _observed(self):
        digests, at = {user: self.memory.digest(user) for user in USERS}, moment_of(self.now // HOUR * HOUR)
        asked = [(user, agent, question) for user in USERS for agent in AGENTS[1:] for question in QUESTIONS]
        found = [self.memory.recall(u, q, agent_id=agent, at=at, learn=False) for u, agent, q in asked]
        return digests, [(each.context, each.hits, each.degraded) for each in found]

    def _any_sent(self, user):
        return self.random.choice([turn for turn in self.sent if turn["user_id"] == user][-8:] or [None])

    def _any_id(self, user):
        return (self._any_sent(user) or {}).get("turn_id")

    def _any_memory(self, user, **filters):
        return self.random.choice(list(self.memory.memories(user, **filters)) or [None])

    def _tick(self):
        self.now += 1
        return self.now
