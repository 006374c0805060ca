import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebbflow.ingest.files import ReadOptions, documents, read_turns
from hebbflow.ingest.files.cursor import Cursor
from hebbflow_schemas.errors import InvalidInput, TooLarge
from tests.files.reading import Pipe, reads, sample, texts, turns

LINES = sample("turns.jsonl")
ROWS = [json.loads(line) for line in LINES.splitlines()]
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": [{"type": "text", "text": "Yo"}]}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("around", ["{}", "// March\n{}", "```json\n{}\n```"])
@pytest.mark.parametrize(
    "value", [ROWS, {"Turns": ROWS, "count": 3}, {"log": ROWS}, {"data": {"rows": ROWS}}]
)
def test_an_array_or_an_object_around_one_gives_the_same_turns(value, around, indent):
    assert turns(around.format(json.dumps(value, indent=indent))) == turns(LINES)


def test_numeric_ids_are_text():
    assert turns(LINES.replace('"7"', "7.0").replace('"12"', "12")) == turns(LINES)


@pytest.mark.parametrize(
    "bad", ['{"text": "cut', "7", '{"other": 1}', '{"text": null}', '{"text": {"a": 1}}']
)
def test_a_bad_line_costs_only_itself(bad):
    assert texts(f'{bad}\n{{"text": "a"}}\n\n{bad}\n{{"text": "b"}}') == [None, "a", None, "b"]


def test_a_line_past_the_bound_is_rejected_and_the_rest_is_read():
    lines = "".join(json.dumps({"text": text}) + "\n" for text in ("a", "x" * 100_000, "b"))
    assert texts(lines, record_characters=1000) == ["a", None, "b"]


def test_an_item_past_the_bound_stops_an_array():
    with pytest.raises(TooLarge):
        texts(json.dumps([{"text": "x" * 100_000}]), record_characters=1000)


def test_an_error_in_an_array_names_its_line():
    assert reads('[\n{"text": "a"},\n{"text": null}\n]', user="ana")[1].place == "standard input line 3"


def test_half_a_surrogate_pair_is_left_for_intake_to_mend():
    assert texts(r'[{"text": "a\ude00"}]') == ["a\ude00"]


def test_a_path_reads_nested_fields():
    row = json.dumps({"from": {"id": 7}, "body": {"parts": [{"text": "hi"}]}})
    [turn] = turns(row, fields={"text": "body.parts[0].text", "user_id": "from.id"})
    assert (turn["user_id"], turn["text"]) == ("7", "hi")


def test_a_file_with_no_text_anywhere_is_one_fault():
    with pytest.raises(InvalidInput, match='line 1: has no text among "said"'):
        texts('{"said": "hi"}\n' * 3)


def test_a_message_list_is_read_with_or_without_its_wrapper():
    assert texts(json.dumps(CHAT)) == ["Hi", "Yo"]
    assert turns(json.dumps({"model": "m", "messages": CHAT}), user="ana") == turns(
        json.dumps(CHAT), user="ana"
    )


def test_each_line_of_messages_is_a_conversation():
    lines = [{"messages": CHAT}, {"messages": CHAT[:1]}, {"messages": CHAT, "id": "c3", "user_id": "bo"}]
    found = turns("\n".join(map(json.dumps, lines)), user="ana")
    assert len({turn["conversation_id"] for turn in found}) == 3
    assert len({turn["turn_id"] for turn in found}) == 5
    assert (found[-1]["user_id"], found[-1]["conversation_id"]) == ("bo", "c3")


def test_a_long_wrapper_must_name_its_user_before_its_list(monkeypatch):
    monkeypatch.setattr(documents, "LONGEST_WHOLE_WRAPPER", 10)
    assert turns(json.dumps({"user": "bo", "messages": CHAT}))[0]["user_id"] == "bo"
    with pytest.raises(InvalidInput, match="Move it before the list"):
        texts(json.dumps({"messages": CHAT, "user": "bo"}))


@pytest.mark.parametrize("value", [ROWS, {"turns": ROWS}])
def test_a_cut_document_gives_its_whole_rows_first(value):
    found = read_turns(Pipe(json.dumps(value, indent=1).encode()[:-30]), ReadOptions())
    assert [next(found).turn, next(found).turn] == turns(LINES)[:2]
    with pytest.raises(InvalidInput, match="cut off"):
        next(found)


@given(
    st.lists(st.recursive(st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(), st.lists)),
    st.integers(1, 9),
)
def test_where_chunks_are_cut_changes_nothing(values, size):
    text = json.dumps(values, indent=1)
    cursor = Cursor("f", (text[at : at + size] for at in range(0, len(text), size)))
    assert [cursor.value(10**6) for _ in cursor.members("[]")] == values


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [("", '{"text": "%s"}\n', ""), ("[", '{"text": "%s"},', "]"), ("text\n", '"%s"\n', "")],
)
def test_memory_does_not_grow_with_the_file(start, row, end):
    pipe = Pipe((start + row % ("x" * 4000) * 2500 + end).encode())
    tracemalloc.start()
    count = sum(read.turn is not None for read in read_turns(pipe, ReadOptions(user="ana")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2500
    assert peak < 2_000_000
