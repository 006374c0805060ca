"""A client and an operator. The client sends each write again until it is acknowledged."""

import json
import re
from contextlib import suppress
from datetime import timedelta

from hebbflow import Memory
from hebbflow.journal.broker import Outbound
from hebbflow.projection.generations import is_outdated
from hebbflow_schemas.errors import Forbidden, InvalidInput
from hebbflow_schemas.times import HOUR, MINUTE, moment_of
from tests.proof.oracles import Turns
from tests.proof.simulation import AGENTS, QUESTIONS, SAYINGS, USERS

ACTS = {"say": 14, "edit": 3, "regenerate": 1, "repeat": 2, "recall": 5, "pin": 2, "sleep": 1}
ACTS |= {"forget": 2, "forget_conversation": 1, "erase": 1}
MOST_TRIES = 200


def words_in(text):
    """Each text that is sent has one word of its own, by which any copy of it is found."""
    return set(re.findall(r"zq\d+k", text.lower()))


class Workload:
    def __init__(self, cluster):
        self.cluster, self.random = cluster, cluster.random
        self.turns, self.sent, self.acts = Turns(), [], 0
        self.gone = set()
        """The words of the turns for whose removal there is a receipt."""

    def act(self):
        if self.cluster.process("replica").frozen or self.cluster.process("replica").busy:
            return
        self.cluster.now += self.random.choice((2000, 2000, 2000, MINUTE, HOUR))
        (act,) = self.random.choices(list(ACTS), list(ACTS.values()))
        user, agent = self.random.choice(USERS), self.random.choice(AGENTS)
        self.cluster.trace.append(f"client: {act} {user} {agent}")
        self.acts += 1
        getattr(self, act)(user, agent)

    def operate(self):
        """Migrate, or else rebuild. What a fault cuts short stays unfinished until the next time."""
        operator = self.cluster.process("operator")
        if not operator.runtime or operator.frozen:
            return
        with self.cluster.inside(operator, "operate"):
            operator.runtime.catalog.refresh()
            migrating = is_outdated(operator.runtime.catalog.generations[0])
            if self.cluster.faults.rate:
                self.cluster.faults.note("migration under load" if migrating else "rebuild under load")
            operator.memory.migrate() if migrating else operator.memory.rebuild()

    def say(self, user, agent, **fields):
        turn = {
            "user_id": user,
            "agent_id": agent,
            "turn_id": f"t{len(self.sent)}",
            "conversation_id": self.random.choice("xy"),
            "role": self.random.choice(("user", "user", "assistant")),
            "author_id": self.random.choice(USERS[:2]) if user == "group" else None,
            "timestamp": moment_of(self.cluster.now) - timedelta(days=self.random.choice((0, 0, 0, 0, 60))),
            "revision": 0,
        }
        self._send(turn | fields | {"text": self.random.choice(SAYINGS).format(f"Zq{len(self.sent)}k")})

    def edit(self, user, agent):
        if old := self._any_sent(user):
            self.say(user, agent, **old | {"revision": len(self.sent), "replaces": None})

    def regenerate(self, user, agent):
        self.say(user, agent, role="assistant", replaces=self._any_id(user))

    def repeat(self, user, agent):
        if turn := self._any_sent(user):
            self._send(turn)

    def recall(self, user, agent):
        found = self._try(Memory.recall, user, self.random.choice(QUESTIONS), agent_id=agent)
        if not found or not found.hits:
            return
        shown = words_in(" ".join([found.context, *(hit.text for hit in found.hits)]))
        assert not shown & self.gone, f"a recall shows what was forgotten: {shown & self.gone}"
        event = {"agent_id": agent, "recall_id": found.recall_id, "event_id": f"f{self.acts}"}
        used = [hit.id for hit in self.random.choices(found.hits, k=2)]
        if self.random.random() < 0.5:
            self._produce("recalls", event | {"user_id": user, "used": used})
        else:
            self._insist(Memory.feedback, user, used, **event)

    def pin(self, user, agent):
        if turn := self._any_sent(user):
            with suppress(Forbidden, InvalidInput):  # the gate, or a turn that is not there
                self._try(Memory.pin, user, memory_id=turn["turn_id"], agent_id=turn["agent_id"])

    def sleep(self, user, agent):
        self._try(Memory.sleep, user)

    def forget(self, user, agent):
        target, before = self._any_id(user) or f"t{len(self.sent)}", dict(self.turns.present)
        self.turns.forget(user, target)
        self._remove(before, "forget", user, turn_id=target)

    def forget_conversation(self, user, agent):
        conversation, before = self.random.choice("xy"), dict(self.turns.present)
        self.turns.forget_conversation(user, conversation, moment_of(self.cluster.now))
        self._remove(before, "forget", user, conversation_id=conversation)

    def erase(self, user, agent):
        agent, before = self.random.choice((None, agent)), dict(self.turns.present)
        self.turns.erase(user, agent, moment_of(self.cluster.now))
        self._remove(before, "erase", user, agent_id=agent)

    def _remove(self, before, command, user, **target):
        if self.random.random() < 0.5:
            self._produce("commands", {"command": command, "user_id": user, **target})
            return
        ids = [target.pop("turn_id")] if "turn_id" in target else []
        if self._insist(getattr(Memory, command), user, *ids, **target).graph:
            removed = (turn["text"] for key, turn in before.items() if key not in self.turns.present)
            self.gone |= words_in(" ".join(removed))

    def _send(self, turn):
        self.sent.append(turn)
        self.turns.add(turn)
        way = self.random.choice(("turns", "turns", "turns", "backfill", "call", "call"))
        if way == "call":
            self._insist(Memory.add_turns, [turn], wait=self.random.random() < 0.2)
        else:
            self._produce(way, turn | {"timestamp": turn["timestamp"].isoformat()})

    def _produce(self, topic, event):
        """To any partition, as a producer that sets no key does."""
        broker = self.cluster.broker
        place = self.random.choice(broker.places(getattr(broker.topics, topic).name))
        broker.send([Outbound(*place, None, json.dumps(event).encode())])

    def _try(self, method, *arguments, **keywords):
        """None if the call was not answered."""
        if not (replica := self.cluster.process("replica")).runtime:
            self.cluster.run(replica, "start")
        if replica.runtime:
            with self.cluster.inside(replica, "call"):
                return method(replica.memory, *arguments, **keywords) or True
        return None

    def _insist(self, method, *arguments, **keywords):
        """Faults can be too dense for a start with a migration ever to end, so they ease off at last."""
        faults, rate = self.cluster.faults, self.cluster.faults.rate
        for tries in range(2 * MOST_TRIES):
            faults.rate = rate if tries < MOST_TRIES else rate / 20
            if answer := self._try(method, *arguments, **keywords):
                faults.rate = rate
                return answer
        raise AssertionError(f"{method.__name__} is never acknowledged")

    def _any_sent(self, user):
        return self.random.choice([turn for turn in self.sent if turn["user_id"] == user][-6:] or [None])

    def _any_id(self, user):
        return (self._any_sent(user) or {}).get("turn_id")
