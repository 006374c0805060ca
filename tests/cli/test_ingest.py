import io
from types import SimpleNamespace

import pytest


def test_ingesting_again_adds_no_duplicates(hebbflow, chat_log):
    assert hebbflow("ingest", chat_log).out == "3 accepted, 0 duplicates, 0 skipped, 0 rejected\n"
    again = hebbflow("ingest", chat_log, "--json")
    assert (again.code, again.json["accepted"], again.json["duplicates"]) == (0, 0, 3)


def test_a_bad_line_is_named_the_rest_are_kept_and_the_exit_code_shows_it(hebbflow, chat_log):
    lines = chat_log.read_text().splitlines()
    lines[1:1] = [
        '{"user_id": "ana", "text": "cut sho',
        '{"text": "No one"}',
        lines[0].replace("t1", "x" * 300),
    ]
    chat_log.write_text("\n".join(lines))
    run = hebbflow("ingest", chat_log, "--json")
    assert (run.code, run.json["accepted"], run.json["rejected"]) == (1, 3, 3)
    for number, cause in ((2, "JSON"), (3, "user"), (4, "limits.id_characters")):
        assert any(f"turns.jsonl line {number}" in line and cause in line for line in run.err.splitlines())


def test_a_missing_file_costs_the_other_files_nothing(hebbflow, chat_log, tmp_path):
    run = hebbflow("ingest", tmp_path / "absent.jsonl", chat_log, "--json")
    assert (run.code, run.json["accepted"]) == (1, 3) and "absent.jsonl" in run.err


def test_a_file_with_nothing_to_remember_is_pointed_out(hebbflow, chat_log, tmp_path):
    (tmp_path / "empty.csv").write_text("user_id,text\n")
    run = hebbflow("ingest", chat_log, tmp_path / "empty.csv")
    assert (run.code, run.err) == (0, f"{tmp_path / 'empty.csv'}: holds no turn with any text\n")


def test_standard_input_and_named_columns_are_read(hebbflow, monkeypatch):
    table = b"said;when\r\nI keep bees.;03/04/2025 10:00\r\n"
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BufferedReader(io.BytesIO(table))))
    options = ["--user", "ana", "--field", "text=said", "--field", "timestamp=when", "--day-first"]
    assert hebbflow("ingest", "-", *options).code == 0
    assert hebbflow("memories", "ana", "--json").json[0]["timestamp"].startswith("2025-04-03")


def test_a_files_name_does_not_decide_whether_it_is_read(hebbflow, chat_log):
    assert hebbflow("ingest", chat_log.rename(chat_log.with_name("caf\udce9\t.jsonl"))).code == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--field", "text"], "FIELD=COLUMN"),
        (["--timezone", "Mars/Olympus"], "Mars/Olympus"),
        (["--format", "xml"], "xml"),
        (["--kafka"], "HEBBFLOW_KAFKA__SERVERS"),
        (["--tenant", " "], '"tenant" is empty'),
    ],
)
def test_a_wrong_option_is_named(hebbflow, chat_log, options, cause):
    run = hebbflow("ingest", chat_log, *options)
    assert run.code == 1 and cause in run.err
