from base64 import b64encode
from random import Random

import pytest

from tests.identity.companion import day, text_of

pytestmark = pytest.mark.usefixtures("multilingual")

FACT, PROMISE = "I am allergic to penicillin.", "I will remind you about the vet tomorrow."
QUESTION = "Any allergy, or a reminder about the vet?"


def remembered(memory):
    """All that a model could be shown, and all that was made of the turns."""
    memory.sleep("ana", at=day(1))
    shown = [memory.recall("ana", QUESTION).context, text_of(memory.assemble("ana", QUESTION))]
    return " ".join([*shown, *(made.text for made in memory.memories("ana") if made.kind != "turn")])


def test_what_is_said_is_remembered(memory):
    memory.add("ana", FACT, timestamp=day(0))
    memory.add("ana", PROMISE, role="assistant", timestamp=day(0))
    found = remembered(memory)
    assert FACT in found and PROMISE in found


def test_system_prompts_reasoning_and_tool_plumbing_make_no_history_facts_or_promises(memory):
    unsaid = f"{FACT} {PROMISE}"
    turns = [
        ("system", unsaid),
        ("tool", unsaid),
        ("assistant", f"<think>{unsaid}</think>Here is the forecast."),
        ("assistant", f'<tool_call>{{"note": "{unsaid}"}}</tool_call>'),
    ]
    for n, (role, text) in enumerate(turns):
        memory.add("ana", text, role=role, timestamp=day(0, minutes=n))
    found = remembered(memory)
    assert "Here is the forecast." in found and "penicillin" not in found and "tomorrow" not in found
    assert memory.commitments("ana") == []
    assert memory.check("ana", "reply", claims=["you are allergic to penicillin"]).status == "FAIL"


def test_inline_data_is_remembered_by_its_name_alone(memory):
    data = b64encode(Random(0).randbytes(3000)).decode()
    memory.add("ana", f"Here is the vet bill: data:image/png;base64,{data}", timestamp=day(0))
    found = remembered(memory)
    assert "Here is the vet bill: [image]" in found and data[:20] not in found
