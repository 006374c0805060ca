"""Bad input is named, by field and cause, and costs the records around it nothing."""

import pytest

from hebbflow import InvalidInput, Memory, TooLarge
from hebbflow_schemas.limits import Limits

LIMITS = Limits()


def nested(levels):
    value = {"a": 1}
    for _ in range(levels - 1):
        value = {"a": value}
    return value


def turn(**fields):
    return {"user_id": "ana", "text": "Some words."} | fields


BAD = [
    ({"text": "No one's."}, '"user_id" is missing'),
    ({"user_id": "ana"}, '"text" is missing'),
    (turn(user_id=" "), '"user_id" is empty'),
    (turn(user_id="a\nb"), '"user_id" holds a control character'),
    (turn(text=7.5), '"text" should be a valid string'),
    (turn(text=b"bytes"), '"text" cannot be sent as JSON'),
    (turn(role="narrator"), '"role" should be'),
    (turn(timestamp="2025-02-30T10:00:00Z"), '"timestamp" should be a valid datetime'),
    (turn(timestamp="0001-01-01T00:00:00Z"), "outside the years"),
    (turn(revision=-1), '"revision" should be greater'),
    (turn(turn_id="hebbflow:1"), "kept for derived memories"),
    (turn(turn_id="1", replaces="1"), "names the turn itself"),
    (turn(metadata=[1]), '"metadata" should be a valid dict'),
    (turn(metadata={"x": float("nan")}), '"metadata" is not JSON'),
    (turn(metadata={"x": object()}), '"metadata" cannot be sent as JSON'),
    (turn(metadata=nested(5000)), '"metadata" cannot be sent as JSON: it is nested too deeply'),
    (turn(text="x" * (LIMITS.request_bytes + 1)), "(limits."),
    ("a string", "expected a JSON object"),
    (None, "expected a JSON object"),
]


def test_each_bad_turn_is_named_and_the_good_ones_are_kept(anywhere):
    turns = [each for n, (bad, _) in enumerate(BAD) for each in (turn(turn_id=f"good-{n}"), bad)]
    report = anywhere.add_turns(turns)
    assert [rejection.index for rejection in report.rejected] == list(range(1, len(turns), 2))
    for rejection, (_, cause) in zip(report.rejected, BAD, strict=True):
        assert cause in rejection.reason
    stored = {each.turn_id for each in anywhere.memories("ana") if each.kind == "turn"}
    assert stored == set(report.turn_ids[::2])
    assert report.accepted == len(BAD)


AT_THE_LIMIT = {
    "text_bytes": lambda size: turn(text=("wörd " * size).encode()[:size].decode()),
    "metadata_bytes": lambda size: turn(metadata={"a": "x" * (size - len('{"a":""}'))}),
    "metadata_levels": lambda size: turn(metadata=nested(size)),
    "id_characters": lambda size: turn(turn_id="é" * size),
}


def test_a_turn_at_a_limit_is_kept_and_one_past_it_is_refused_by_the_limits_name(anywhere):
    for limit, of_size in AT_THE_LIMIT.items():
        assert anywhere.add(**of_size(getattr(LIMITS, limit)))
        with pytest.raises(TooLarge, match=f"limits.{limit}"):
            anywhere.add(**of_size(getattr(LIMITS, limit) + 1))


def test_a_question_has_a_limit(anywhere):
    anywhere.add("ana", "Some words.")
    assert anywhere.recall("ana", ("words " * LIMITS.question_bytes)[: LIMITS.question_bytes]).hits
    with pytest.raises(TooLarge, match=r"limits\.question_bytes"):
        anywhere.recall("ana", "x" * (LIMITS.question_bytes + 1))


def test_a_limit_is_a_setting(folder):
    with Memory(folder, limits={"text_bytes": 5}) as memory, pytest.raises(TooLarge, match="limit of 5"):
        memory.add("ana", "Six or more.")


def test_a_client_fits_its_requests_to_a_server_with_lower_limits(server):
    with Memory(server.url, tenant="roomy", limits={"request_turns": 5000}) as memory:
        report = memory.add_turns([turn(text=" ")] * 1500 + [turn()])
    assert (report.accepted, report.skipped, report.rejected) == (1, 1500, [])


def test_a_bad_call_is_a_value_error_that_names_its_argument(anywhere):
    calls = {
        '"user_id" is missing': lambda: anywhere.recall(None, "Where?"),
        '"max_tokens"': lambda: anywhere.recall("ana", "Where?", max_tokens=-1),
        '"as_of"': lambda: anywhere.recall("ana", "Where?", as_of="last week"),
        '"used"': lambda: anywhere.feedback("ana", "one-id"),
        '"unhelpful"': lambda: anywhere.feedback("ana"),
        '"conversation_id"': lambda: anywhere.forget("ana"),
        '"agent_id" is empty': lambda: anywhere.erase("ana", agent_id=""),
        '"tenant" is empty': lambda: anywhere.erase("ana", tenant=""),
        '"layer"': lambda: list(anywhere.memories("ana", layer="deep")),
        "use add for one": lambda: anywhere.add_turns(turn()),
        "list of turns": lambda: anywhere.add_turns(None),
    }
    for cause, call in calls.items():
        with pytest.raises(ValueError, match=cause) as raised:
            call()
        assert isinstance(raised.value, InvalidInput)


def test_an_empty_tenant_is_not_taken_for_the_default_one(folder):
    with Memory(folder, tenant="") as memory, pytest.raises(InvalidInput, match='"tenant" is empty'):
        memory.add("ana", "Whose is this?")


@pytest.mark.parametrize("question", ["", " ", "?", "the", "🙂", '"unclosed OR (', "%_\\"])
def test_any_question_gets_an_answer(memory, question):
    memory.add("ana", "I moved to Lisbon.")
    assert memory.recall("ana", question).tokens <= 1000
    assert memory.recall("nobody", question).hits == []
