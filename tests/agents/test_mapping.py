import json
import re
import tomllib
from base64 import b64encode
from pathlib import Path

import pytest
from pydantic import ValidationError

from hebbflow_agents.ingest.mapping import map_event, unwrap_cloud_event
from hebbflow_schemas.errors import InvalidInput
from hebbflow_schemas.events import Command, RecallEvent, Turn
from hebbflow_schemas.mapping import TopicMapping
from hebbflow_schemas.names import fingerprint

FIELDS = {"user_id": "from.id", "turn_id": "id", "text": "parts[0].text"}
EVENT = {"type": "created", "id": 41.0, "from": {"id": 7, "bot": True}, "parts": [{"text": "A secret"}]}
TURN = {"user_id": "7", "turn_id": "41", "text": "A secret"}
FORGET = ("command", {"command": "forget", "user_id": "7", "turn_id": "41"})
ENVELOPE = {
    "specversion": "1.0",
    "type": "said",
    "source": "/chat",
    "id": "e1",
    "time": "2025-03-14T09:30:00Z",
}


def mapping(fields=None, **settings):
    return TopicMapping(topic="chat", fields=FIELDS | (fields or {}), **settings)


def test_paths_reach_into_objects_and_lists():
    assert map_event(mapping(), None, EVENT) == ("turn", TURN)
    assert map_event(mapping({"text": '["a.b"][-1]'}), None, EVENT | {"a.b": ["x", "y"]})[1]["text"] == "y"


def test_the_first_path_with_a_value_counts_and_a_constant_is_the_last_resort():
    chat = mapping({"text": ["caption", "parts.0.text"], "agent_id": "bot"}, constants={"agent_id": "mia"})
    assert map_event(chat, None, EVENT)[1] == TURN | {"agent_id": "mia"}
    assert map_event(chat, None, EVENT | {"bot": "leo"})[1]["agent_id"] == "leo"


def test_metadata_is_gathered_without_changing_the_settings():
    chat = mapping({"metadata.type": "type"}, constants={"metadata": {"app": "web"}})
    assert map_event(chat, None, EVENT)[1]["metadata"] == {"app": "web", "type": "created"}
    assert chat.constants == {"metadata": {"app": "web"}}


@pytest.mark.parametrize(
    ("path", "key", "separator"),
    [
        ("$key", b"ana", None),
        ("$key", b'"ana"', None),
        ("$key.u", b'{"u": "ana"}', None),
        ("$key[1]", b"x:ana", ":"),
    ],
)
def test_a_path_can_read_the_key(path, key, separator):
    assert map_event(mapping({"user_id": path}, key_separator=separator), key, EVENT)[1]["user_id"] == "ana"


@pytest.mark.parametrize(
    ("unit", "time"),
    [("auto", 1741944600), ("auto", "1741944600000"), ("microseconds", 1741944600 * 10**6)],
)
def test_epoch_times_are_read_in_their_unit(unit, time):
    _, turn = map_event(mapping({"timestamp": "at"}, epoch_unit=unit), None, EVENT | {"at": time})
    assert turn["timestamp"] == "2025-03-14T09:30:00+00:00"


@pytest.mark.parametrize(("path", "name"), [("type", "CREATED"), ("from.bot", "true"), ("from.id", "7")])
def test_a_role_may_be_a_name_a_flag_or_a_code(path, name):
    assert (
        map_event(mapping({"role": path}, roles={name: "assistant"}), None, EVENT)[1]["role"] == "assistant"
    )


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"type": "created", "from.bot": True}, True),
        ({"type": "created", "from.bot": 1}, False),
        ({"type": ["edited", "created"]}, True),
        ({"type": {"none_of": ["created"]}}, False),
        ({"subtype": {"none_of": ["join"]}}, True),
        ({"subtype": {"exists": True}}, False),
        ({"subtype": {"exists": False}}, True),
    ],
)
def test_a_record_must_meet_every_condition(where, kept):
    assert (map_event(mapping(where=where), None, EVENT) is not None) is kept


def test_a_later_edit_has_a_higher_revision():
    times = [None, 0, 1741944600, "2025-03-14T09:30:00.001Z"]
    found = [Turn(**map_event(mapping(edited_at="e"), None, EVENT | {"e": at})[1]).revision for at in times]
    assert 0 == found[0] == found[1] < found[2] < found[3]


def test_a_delete_forgets_its_turn_and_needs_no_text():
    chat = mapping(where={"type": "created"}, delete_when={"type": "deleted"})
    assert map_event(chat, None, {"type": "deleted", "id": 41, "from": {"id": 7}}) == FORGET
    assert Command(**FORGET[1])


def test_the_delete_of_something_filtered_out_forgets_nothing():
    chat = mapping(where={"table": "messages"}, delete_when={"type": "deleted"})
    assert map_event(chat, None, EVENT | {"type": "deleted", "table": "reactions"}) is None


def test_a_tombstone_forgets_the_turn_that_its_key_names():
    in_key = {"user_id": "$key[0]", "turn_id": "$key[1]"}
    assert map_event(mapping(tombstone=in_key, key_separator=":"), b"7:41", None) == FORGET
    assert map_event(mapping(in_key), b"[7, 41]", None) == FORGET
    with pytest.raises(InvalidInput, match=re.escape('"$key[1]" is missing')):
        map_event(mapping(in_key, key_separator=":"), b"7", None)


def test_a_tombstone_is_skipped_where_keys_name_no_turn():
    assert map_event(mapping({"user_id": "$key"}), b"7", None) is None


def test_feedback_takes_one_id_or_a_list():
    votes = TopicMapping(topic="votes", kind="feedback", fields={"user_id": "u", "used": "a", "shown": "b"})
    kind, event = map_event(votes, None, {"u": 7, "a": 41, "b": [41, "x"]})
    assert (kind, RecallEvent(**event).used, event["shown"]) == ("recall", ["41"], ["41", "x"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": "parts[3].text"}, '"parts[3].text" is missing'),
        ({"text": "parts[0]"}, '"parts[0]" is an object, not text'),
        ({"timestamp": "parts[0].text"}, '"parts[0].text" is not a time'),
        ({"user_id": "parts"}, '"parts" is a list, not an id'),
        ({"tenant": "org"}, '"org" is missing'),
        ({"user_id": "$key.user"}, '"$key" is not JSON'),
    ],
)
def test_an_error_names_the_path_and_never_the_text(fields, message):
    with pytest.raises(InvalidInput, match=re.escape(message)) as raised:
        map_event(mapping(fields), b"secret", EVENT)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"filter": {}},
        {"fields": {"txt": "a"}},
        {"fields": {"text": "a..b"}},
        {"kind": "feedback"},
        {"roles": {"x": "wizard"}},
        {"where": {"type": {}}},
        {"tombstone": {"turn_id": "$key"}},
        {"tombstone": {"turn_id": "$key", "user_id": "from.id"}},
        {"fields": {"tenant": "org"}, "tombstone": {"turn_id": "$key[1]", "user_id": "$key[0]"}},
        {"fields": {"revision": "v"}, "edited_at": "e"},
    ],
)
def test_a_wrong_mapping_is_refused_at_start(settings):
    with pytest.raises(ValidationError):
        mapping(**settings)


def test_a_cloud_event_gives_its_data_with_its_time_and_id_as_defaults():
    expected = TURN | {"timestamp": ENVELOPE["time"], "event_id": fingerprint("/chat", "e1")}
    assert unwrap_cloud_event(ENVELOPE | {"data": TURN}) == expected
    assert (
        unwrap_cloud_event(ENVELOPE | {"data_base64": b64encode(json.dumps(TURN).encode()).decode()})
        == expected
    )
    assert unwrap_cloud_event(ENVELOPE | {"data": TURN | {"timestamp": 5}})["timestamp"] == 5


def test_cloud_events_of_two_sources_may_have_one_id():
    here, there = (unwrap_cloud_event(ENVELOPE | {"source": source, "data": TURN}) for source in ("/a", "/b"))
    assert here["event_id"] != there["event_id"]


@pytest.mark.parametrize("value", [TURN, EVENT, [1], None, TURN | {"data": {}}])
def test_anything_else_is_left_as_it_is(value):
    assert unwrap_cloud_event(value) is value


@pytest.mark.parametrize("rest", [{}, {"data_base64": "%"}, {"data_base64": "bm8="}, {"data_base64": 7}])
def test_a_cloud_event_without_readable_data_is_invalid(rest):
    with pytest.raises(InvalidInput, match="data_base64"):
        unwrap_cloud_event(ENVELOPE | rest)


def test_the_documented_mapping_gives_the_documented_turn():
    page = (Path(__file__).parents[2] / "docs/mapping.md").read_text(encoding="utf-8")
    settings, record, turn = re.findall(r"```(?:toml|json)\n(.*?)```", page, re.DOTALL)
    chat, _ = (TopicMapping(**entry) for entry in tomllib.loads(settings)["mappings"])
    assert map_event(chat, None, json.loads(record)) == ("turn", json.loads(turn))
