"""What the stores are checked against. None of it uses a projector or a store."""

import os
from collections import defaultdict
from functools import partial

from hebbflow_agents.fold import NotLoaded, Slice, fold, mend_facts
from hebbflow_agents.fold.digest import digest
from hebbflow_schemas.queries import Get, Links
from hebbflow_schemas.rows import Edge


class Turns:
    """Which turns must be present, from the documented rules alone."""

    def __init__(self):
        self.present, self._banned, self._erasures = {}, set(), []

    def add(self, turn):
        key = turn["user_id"], turn["turn_id"]
        if turn.get("replaces"):
            self.forget(turn["user_id"], turn["replaces"])
        erased = any(turn["timestamp"] <= when and reaches(turn) for when, reaches in self._erasures)
        newer = key not in self.present or self.present[key]["revision"] < turn["revision"]
        if newer and not erased and key not in self._banned:
            self.present[key] = turn

    def forget(self, user, turn_id):
        self._banned.add((user, turn_id))
        self.present.pop((user, turn_id), None)

    def forget_conversation(self, user, conversation, when):
        self._erase(when, lambda turn: (turn["user_id"], turn["conversation_id"]) == (user, conversation))

    def erase(self, user, agent, when):
        self._erase(when, lambda t: user in (t["user_id"], t["author_id"]) and agent in (None, t["agent_id"]))

    def texts(self, user):
        return {turn_id: turn["text"] for (owner, turn_id), turn in self.present.items() if owner == user}

    def _erase(self, when, reaches):
        self._erasures.append((when, reaches))
        self.present = {key: turn for key, turn in self.present.items() if not reaches(turn)}


def plain_digest(entries, rules, owner):
    """Fold one record at a time into dictionaries."""
    tables = defaultdict(dict)
    for entry in entries:
        state = Slice()
        for rule in (partial(fold, entry=entry, rules=rules), mend_facts):
            while True:
                try:
                    rule(state)
                    break
                except NotLoaded as lack:
                    state.take_back()
                    state.load(lack.queries, [_answer(tables, query) for query in lack.queries])
            state.keep()
        for write in state.writes:
            tables[type(write.row)][write.row.key] = write.row
            if write.delete:
                del tables[type(write.row)][write.row.key]
    return digest(row for rows in tables.values() for row in rows.values() if row.owner == owner)


def _answer(tables, query):
    if isinstance(query, Links):
        return [e for e in tables[Edge].values() if e.owner == query.owner and query.ref in (e.a, e.b)]
    rows = tables[query.table]
    if isinstance(query, Get):
        return [rows[query.key]] if query.key in rows else []
    return [
        row for row in rows.values() if (at := getattr(row, query.index)) and query.low <= at < query.high
    ]


def bytes_in(folder):
    """All that is written in a folder's files, in lower case. The holes of sparse files are skipped."""
    return b"\n".join(part for path in folder.rglob("*") if path.is_file() for part in _written(path)).lower()


def _written(path):
    with path.open("rb") as file:
        end = 0
        while True:
            try:
                start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            except OSError:
                return
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            yield os.pread(file.fileno(), end - start, start)
