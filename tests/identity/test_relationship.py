import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbflow import InvalidInput
from hebbflow_agents.fold.relationship import LONGEST_BURST, LONGEST_STEP, STRANGERS, next_moment
from hebbflow_schemas.records import Happened, Record
from hebbflow_schemas.times import DAY
from tests.identity.companion import day

ROUNDING = 1e-7
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
pushes = st.dictionaries(st.sampled_from(list(STRANGERS)), st.sampled_from([-1.0, 1.0]) | st.floats(-1, 1))
histories = st.lists(st.tuples(st.integers(0, 900 * DAY), pushes), max_size=40)


def lived(events, last=None):
    moments = []
    for at, forces in events:
        body = Happened(what="impact", forces=forces)
        record = Record(
            owner="o", agent_id="a", event_id="e", at=at, received_at=999 * DAY, source="", body=body
        )
        moments.append(last := next_moment(last, record, body))
    return moments


@seeded
@given(histories)
def test_one_event_moves_a_side_a_short_step_and_only_the_way_it_pushes(events):
    states = pairwise([STRANGERS, *(moment.after for moment in lived(events))])
    for (before, after), (_, forces) in zip(states, events, strict=True):
        for side in STRANGERS:
            step, force = after[side] - before[side], forces.get(side, 0)
            assert abs(step) <= abs(force) * LONGEST_STEP + ROUNDING
            assert step * force >= 0


@seeded
@given(pushes)
def test_months_of_one_push_never_leave_zero_to_one(forces):
    for moment in lived((n * DAY, forces) for n in range(120)):
        assert all(0 <= value <= 1 for value in moment.after.values())


@seeded
@given(histories, pushes, st.lists(st.integers(-900 * DAY, DAY // 24), min_size=5, max_size=40))
def test_no_burst_swings_it_however_late_its_events_are(events, forces, offsets):
    start = lived([*events, (900 * DAY, {})])[-1]
    for moment in lived([(900 * DAY + offset, forces) for offset in offsets], start):
        for side in STRANGERS:
            assert abs(moment.after[side] - start.after[side]) <= LONGEST_BURST * 25 / 24 + ROUNDING


def test_a_stable_relationship_moves_less():
    steady, shaky = (lived((n * DAY, {"stability": way}) for n in range(20))[-1] for way in (1, -1))
    moved = [lived([(30 * DAY, {"trust": 1})], start)[0].after["trust"] for start in (steady, shaky)]
    assert 0.5 < moved[0] < moved[1]


def test_praise_at_the_ceiling_does_not_use_up_the_days_allowance():
    praise = [(n * DAY, {"trust": 1}) for n in [*range(40), *[40] * 10]]
    assert lived([*praise, (40 * DAY, {"trust": -1})])[-1].after["trust"] < 1


def test_one_wrong_clock_does_not_freeze_the_relationship(memory):
    memory.impact("ana", trust=1, at="2190-01-01")
    for n in range(10):
        bond = memory.impact("ana", trust=1, at=f"2100-01-{n + 1:02}")
    assert bond.trust > 0.5 + 2 * LONGEST_BURST


def test_history_lists_each_shift_once(memory):
    assert memory.relationship("ana").model_dump() == {**STRANGERS, "history": []}
    for _ in range(2):
        memory.impact("ana", trust=-0.5, at=day(0), event_id="complaint")
    memory.approve("ana", "send", approver="sam")
    (shift,) = memory.relationship("ana").history
    assert (shift.at, shift.cause, shift.trust) == (day(0), "impact", 0.485)


def test_a_bad_impact_is_refused_with_its_cause(memory):
    causes = [
        (math.nan, "finite"),
        (-math.inf, "finite"),
        (1.01, "equal to 1"),
        (-2, "-1"),
        ("lots", "number"),
    ]
    for force, cause in causes:
        with pytest.raises(InvalidInput, match=f"respect.*{cause}"):
            memory.impact("ana", trust=1, respect=force)
    assert memory.relationship("ana").history == []
