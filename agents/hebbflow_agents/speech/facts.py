"""What a speaker says is true of themselves now."""

from hebbflow_agents.speech.reading import phrase, plain, sentences
from hebbflow_schemas.rows import Statement

_RULES = {
    "home": phrase(r"^(i|we) (live in|moved to) (?P<value>\w+)"),
    "employer": phrase(r"^i (work at|am at) (?P<value>\w+)"),
}
_CHANGE = phrase(r"(i|my) .{0,80}(now|switched|no longer|just moved)")


def statements_in(text: str) -> list[Statement]:
    return [
        Statement("fact", slot, found["value"], start, end, exclusive=True)
        for start, end, sentence in sentences(text)
        for slot, rule in _RULES.items()
        if (found := rule.search(plain(sentence)))
    ][:8]


def supersedes(new: Statement, old: Statement) -> bool:
    return new.exclusive and new.slot == old.slot and new.value != old.value


def announces_change(text: str) -> bool:
    return any(_CHANGE.search(plain(sentence.text)) for sentence in sentences(text))
