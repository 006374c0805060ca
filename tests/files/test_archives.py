import gzip

import pytest

from hebbflow.ingest.files import ReadOptions, read_turns
from hebbflow_schemas.errors import InvalidInput
from tests.files.reading import Pipe, reads, sample, texts, turns, zipped

LINES = sample("turns.jsonl").encode()


PACKED = {"plain": LINES, "gzip": gzip.compress(LINES), "zip": zipped({"a/t.jsonl": LINES, "a.png": "x"})}


@pytest.mark.parametrize("packing", PACKED)
def test_a_file_and_a_slow_pipe_give_the_same_turns_and_count_every_byte(packing, tmp_path):
    (tmp_path / "turns").write_bytes(PACKED[packing])
    for file in (tmp_path / "turns", Pipe(PACKED[packing], most=1)):
        counts: list[int] = []
        assert [read.turn for read in read_turns(file, ReadOptions(), counts.append)] == turns(LINES)
        assert sum(counts) == len(PACKED[packing])


def test_only_the_conversations_of_an_export_are_read():
    export = {
        "conversations-001.zip": zipped({"conversations.json": sample("claude.json")}),
        "conversations-000.json": sample("chatgpt.json"),
        "shared_conversations.json": "[1]",
        "__MACOSX/conversations.json": "\0",
        "user.json": '{"id": "u"}',
    }
    assert texts(zipped(export)) == texts(sample("chatgpt.json")) + texts(sample("claude.json"))


@pytest.mark.parametrize("rows", [3, 30_000])
@pytest.mark.parametrize(
    ("start", "row"), [("", '{"text": "%d"}\n'), ("[", '{"text": "%d"},'), ("text\n", "%d\n")]
)
def test_a_cut_gzip_gives_its_whole_rows_first(start, row, rows):
    data = gzip.compress((start + "".join(row % n for n in range(rows)) + row[:-3]).encode())[:-8]
    found = []
    with pytest.raises(InvalidInput, match="cut off before the end"):
        for read in read_turns(Pipe(data), ReadOptions(user="ana")):
            found.append(read.turn["text"])
    assert found[:rows] == [str(n) for n in range(rows)]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PACKED["zip"][:-30], {}, "not a whole, readable zip"),
        (PACKED["zip"], {"zip_members": 1}, "more than 1 files"),
        (zipped({"t.jsonl": LINES * 100}), {"unzipped_bytes": 2000}, "unzips to more than"),
        (zipped({"a.png": "x"}), {}, "holds no conversations.json"),
        (zipped({"xl/workbook.xml": ""}), {}, "Save it as CSV"),
        (gzip.compress(gzip.compress(gzip.compress(PACKED["gzip"]))), {}, "Unpack it first"),
    ],
    ids=["cut", "members", "size", "no turns", "spreadsheet", "layers"],
)
def test_an_archive_that_cannot_be_used_says_why(data, options, message):
    with pytest.raises(InvalidInput, match=message):
        reads(data, **options)


def test_a_missing_file_is_invalid_input(tmp_path):
    with pytest.raises(InvalidInput, match="cannot be read"):
        list(read_turns(tmp_path / "absent.csv", ReadOptions()))
