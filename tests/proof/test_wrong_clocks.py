"""A time far ahead comes from a wrong clock, and counts as the time of arrival."""

from datetime import UTC, datetime, timedelta

import pytest

from hebbflow import Memory
from hebbflow_schemas.times import DAY, plausible

FAR_AHEAD = datetime.now(UTC) + timedelta(days=9000)


def test_a_time_is_believed_up_to_a_day_ahead():
    now = 100 * DAY
    assert [plausible(at, now) for at in (0, now + DAY, now + DAY + 1)] == [0, now + DAY, now]


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.recall("ana", "cat Miso vet Elm Street", at=FAR_AHEAD),
        lambda memory: memory.feedback("ana", ["cat", "vet"], at=FAR_AHEAD),
        lambda memory: memory.sleep("ana", at=FAR_AHEAD),
    ],
    ids=["recall", "feedback", "sleep"],
)
def test_a_call_from_the_far_future_does_not_decay_what_was_learned(faults, memory, call):
    def weights():
        memory.digest("ana")  # waits for the recall's record
        return [link.weight for link in memory.neighbourhood("ana").links if link.kind == "association"]

    memory.add("ana", "The cat is called Miso.", turn_id="cat")
    memory.add("ana", "The vet is on Elm Street.", turn_id="vet")
    for _ in range(5):
        memory.feedback("ana", ["cat", "vet"])
    (before,) = weights()
    call(memory)
    assert max(weights(), default=0) > 0.9 * before


def test_a_fact_from_the_far_future_is_replaced_by_one_that_arrives_after_it(faults, folder):
    with Memory(folder, reader={"model": "multilingual"}) as memory:
        memory.add("ana", "I live in Oslo.", turn_id="ahead", timestamp=FAR_AHEAD)
        memory.add("ana", "I moved to Lisbon.", turn_id="today")
        assert [fact.sources for fact in memory.profile("ana").facts] == [["today"]]
