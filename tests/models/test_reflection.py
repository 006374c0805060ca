import json
from contextlib import suppress

import pytest

from hebbflow import Memory
from hebbflow.models.provider import Provider
from tests.identity.companion import day

pytestmark = pytest.mark.slow

SAID = [
    "I work as a nurse at the children's hospital in Porto.",
    "On weekends I restore old bicycles with my brother Tiago.",
    "I really dislike coriander, and I drink green tea every morning.",
    "I passed my driving test yesterday after three attempts.",
]


def test_what_a_real_model_finds_is_believed_only_as_a_quote_and_outlives_the_model(
    folder, larger, monkeypatch, capsys
):
    offered, complete = [], Provider.complete

    def overheard(*arguments, **options):
        answer = complete(*arguments, **options)
        with suppress(ValueError):
            offered.extend(json.loads(answer)["statements"])
        return answer

    monkeypatch.setattr(Provider, "complete", overheard)
    # The model adds only what the reader has missed, so the reader is set to miss these.
    with Memory(folder, model=larger, reader={"fact": 1}) as memory:
        for n, text in enumerate(SAID):
            memory.add("ana", text, turn_id=f"t{n}", conversation_id=f"c{n}", timestamp=day(n))
        report = memory.sleep("ana", at=day(5))
        digest = memory.digest("ana")
    believed = [change for change in report.changes if "by the model" in change.why]
    with capsys.disabled():
        print(f"\n{larger['model']}: {len(offered)} statements offered, {len(believed)} distinct believed")
    print(offered, believed, sep="\n")
    assert (report.model_calls, report.model_failures) == (len(SAID), 0)
    said = {f"t{n}": text for n, text in enumerate(SAID)}
    assert believed and all(change.text in said[change.ids[1]] for change in believed)

    with Memory(folder) as memory:
        memory.rebuild()
        assert memory.digest("ana") == digest
        derived, source, *_ = believed[0].ids
        memory.forget("ana", source)
        assert derived not in {stored.id for stored in memory.memories("ana")}
