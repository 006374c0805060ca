"""Work that would otherwise grow with the folder, or with the size of its turns."""

from contextlib import closing

from hebbflow.journal import Outgoing
from hebbflow.journal.sqlite import READ_BYTES, SqliteLog


def test_the_files_are_rewritten_only_when_something_has_left_them(faults, memory, monkeypatch):
    memory.add("ana", "The code is 4821.", turn_id="t")
    memory.forget("ana", "typo")  # an earlier process may have left bytes behind
    scrub, scrubbed = SqliteLog.scrub, []
    monkeypatch.setattr(SqliteLog, "scrub", lambda log: scrubbed.append(log) or scrub(log))
    assert memory.forget("ana", "another typo").bytes_gone and not scrubbed
    assert memory.forget("ana", "t").bytes_gone and scrubbed


def test_a_read_of_the_journal_stops_at_its_size_limit_but_always_gives_a_record(tmp_path):
    with closing(SqliteLog(tmp_path / "journal.db")) as log:
        sizes = [READ_BYTES * 2, *[READ_BYTES // 2] * 3]
        log.append([Outgoing(0, f"k{n}", bytes(size)) for n, size in enumerate(sizes)])
        assert [len(log.read(0, start, 4, 100)) for start in (0, 1, 3)] == [1, 2, 1]
