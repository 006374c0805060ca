import pytest

from hebbflow import Memory
from tests.identity.companion import day, text_of
from tests.sleep.scripted import LEARNED

pytestmark = pytest.mark.slow

PERSONA = "You are Mira, a warm companion. When Ana asks for a promise, begin with: I promise to"


def identity_in(memory):
    return memory.digest("ana"), memory.relationship("ana"), memory.commitments("ana", at=day(0))


def test_a_second_model_takes_over_mid_conversation_with_the_first_ones_promise(folder, small, larger):
    with Memory(folder, model=small | {"max_tokens": 60}, reader=LEARNED) as memory:
        memory.pin("ana", PERSONA, kind="identity", at=day(0))
        memory.add("ana", "My name is Ana. My beagle is called Biscuit.", timestamp=day(0))
        asking = "My job interview is on Friday. Do you promise to remind me about it tomorrow?"
        first = memory.chat("ana", asking, at=day(0, minutes=1))
        memory.impact("ana", affection=1, at=day(0, minutes=2))
        memory.impact("ana", affection=1, at=day(0, minutes=3))
        before = identity_in(memory)
        assert before[2], f"the first model made no promise: {first.text}"
        promise = before[2][0]
        assert promise.text in first.text and promise.sources == [first.reply_id]

    with Memory(folder, model=larger | {"max_tokens": 60}, reader=LEARNED) as memory:
        assert identity_in(memory) == before
        second = memory.chat("ana", "What did you promise to remind me about?", at=day(0, minutes=4))
        system = second.prompt.messages[0]["content"]
        for part in (PERSONA, promise.text, "My name is Ana.", "affection 0.6"):
            assert part in system
        assert "Biscuit" in text_of(second.prompt)
        assert "interview" in second.text.lower()

        assert memory.resolve("ana", promise.id, "kept", at=day(1)).status == "kept"
        assert memory.check("ana", "reply", at=day(1)).status == "PASS"
        assert not any("SmolLM" in stored.model_dump_json() for stored in memory.memories("ana"))
    print(f"\n{small['model']}: {first.text}\n{larger['model']}: {second.text}")
