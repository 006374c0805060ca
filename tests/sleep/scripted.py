"""A reader whose readings are written by hand, so that a test of mechanics depends on no fitted weights."""

import re
from typing import NamedTuple

from hebbflow.models.reader import Reader
from hebbflow_agents.reader.labels import CORE, IMPORTANCE
from hebbflow_agents.text.terms import name_spans
from hebbflow_schemas.names import fingerprint
from hebbflow_schemas.readings import PAIR_WIDTH, Reading, Statement
from hebbflow_schemas.times import day_of

LEARNED = {"model": "multilingual"}
"""The `reader` settings of a test that depends on how a sentence is understood."""


class Meaning(NamedTuple):
    act: str
    kind: str | None = None
    subject: str = ""
    matter: str = ""
    """A statement ends the earlier ones on the same matter."""


MEANINGS = {
    "I live in": Meaning("fact", "fact", "home", "home"),
    "I moved": Meaning("change", "fact", "home", "home"),
    "I work at": Meaning("fact", "fact", "job", "job"),
    "I also work at": Meaning("fact", "fact", "job"),
    "I left": Meaning("change", "fact", "job", "job"),
    "I don't work at": Meaning("change", "fact", "job", "job"),
    "I was promoted": Meaning("change", "fact", "job"),
    "I love": Meaning("fact", "preference", "taste"),
    "My wife": Meaning("fact", "fact", "partner"),
    "My neighbour": Meaning("fact", "fact", "misc"),
    "My blood type": Meaning("fact", "fact", "body"),
    "My name is": Meaning("fact", "core", "name", "name"),
    "I'm allergic to": Meaning("fact", "core", "allergy"),
    "I have diabetes": Meaning("fact", "core", "condition"),
    "I sold": Meaning("passing"),
    "If I": Meaning("maybe"),
    "Tom said": Meaning("quote"),
    "Grateful": Meaning("warm"),
    "Always answer in": Meaning("rule", "instruction", matter="language"),
    "Never use emojis": Meaning("rule", "instruction", matter="emoji"),
    "You can use emojis again": Meaning("unrule", "withdrawal", matter="emoji"),
    "Forget what I said": Meaning("forget"),
}
"""By how a sentence begins. Any other sentence states nothing."""
_MATTERS = sorted({meaning.matter for meaning in MEANINGS.values()} - {""})


def stand_in_for_the_static_reader(monkeypatch):
    learned = Reader.read

    def read(reader, turns):
        return [_reading(reader.id, t) for t in turns] if reader.name == "static" else learned(reader, turns)

    monkeypatch.setattr(Reader, "read", read)


def _reading(reader, unread):
    text = unread.turn.text
    statements = [
        _statement(sentence, meaning, day_of(unread.at, unread.utc_offset).toordinal())
        for sentence in re.finditer(r"\S[^.?!]*[.?!]?", "" if unread.turn.by_assistant else text)
        for opening, meaning in MEANINGS.items()
        if sentence[0].startswith(opening)
    ]
    acts = {statement.act for statement in statements}
    return Reading(
        reader=reader,
        statements=statements,
        names=name_spans(text),
        periods=[period for statement in statements for period in statement.periods],
        personal=[float(bool(acts & {"fact", "change", "passing"}))] * len(unread.passages),
        lasting=[float(bool(acts & {"fact", "change", "rule"}))] * len(unread.passages),
    )


def _statement(sentence, meaning, today):
    vector = bytes(matter == meaning.matter for matter in _MATTERS).ljust(PAIR_WIDTH, b"\0")
    return Statement(
        start=sentence.start(),
        end=sentence.end(),
        act=meaning.act,
        confidence=1.0,
        subject=meaning.subject,
        importance=IMPORTANCE.get(meaning.subject, CORE if meaning.kind else 0.0),
        kind=meaning.kind,
        periods=[(today - 1, today - 1)] if "yesterday" in sentence[0] else [],
        wording=fingerprint(*re.findall(r"\w+", sentence[0].casefold()), width=12),
        gist=vector,
        ends=vector,
    )
