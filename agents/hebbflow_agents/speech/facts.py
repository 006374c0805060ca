"""What a speaker says is true of themselves now, and which earlier statement that replaces."""

from collections.abc import Iterator

from hebbflow_agents.speech.clauses import Clause, asserted
from hebbflow_agents.speech.frames import frame_of
from hebbflow_agents.speech.limits import may_be_one_more
from hebbflow_agents.speech.reading import cues, sentences, words_of
from hebbflow_agents.speech.rules import belongings, figures, person, places
from hebbflow_agents.speech.rules.rule import Fact, Found, Rule, RuleBook
from hebbflow_agents.speech.slots import NONE
from hebbflow_schemas.rows import Statement

MOST_STATEMENTS = 8

_BOOK = RuleBook((*figures.RULES, *person.RULES, *places.RULES, *belongings.RULES))
_CORE = ("name", "pronouns", "birthday", "allergy", "condition")
_CORE_BOOK = RuleBook(person.CORE_RULES)
_CORE_TOPICS = cues("name names birthday birthdays bday bdays birth dob")
_PREFERENCES = ("likes", "favourite")


def statements_in(text: str) -> list[Statement]:
    """Find what the speaker of a user's turn states of themselves. The last value given for a slot stands."""
    if not _BOOK.cued_by(text):
        return []
    read = list(sentences(text))
    rules = {sentence.start: _BOOK.cued_by(sentence.text) for sentence in read}
    if not any(rules.values()) or (len(read) > 1 and not any(_fits(s.text, rules[s.start]) for s in read)):
        return []
    found: dict[tuple[str, str], Statement] = {}
    for clause, fact in _facts(text, rules):
        statement = _statement(clause, fact)
        key = (fact.slot, "" if statement.exclusive else fact.value)
        if key not in found or _says_more(statement, found[key]):
            found[key] = statement
    if not found or frame_of(text) == "opens":
        return []
    kept = sorted(found.values(), key=lambda statement: not statement.core)[:MOST_STATEMENTS]
    return sorted(kept, key=lambda statement: statement.start)


def core_statements_in(text: str) -> list[Statement]:
    """Find the identity facts alone. Few turns can hold one, and the rest are not parsed."""
    if _CORE_TOPICS.isdisjoint(words_of(text)) and not _CORE_BOOK.cued_by(text):
        return []
    return [statement for statement in statements_in(text) if statement.core]


def supersedes(new: Statement, old: Statement) -> bool:
    """Tell whether `new` makes `old` history. Saying the same thing in fewer words does not."""
    if not new.exclusive or new.slot != old.slot or new.value == old.value:
        return False
    now, before = set(new.value.split()), set(old.value.split())
    if new.value.startswith("not "):
        return "not" not in before and not now.isdisjoint(before)
    return "not" in before or new.slot == "job" or not now <= before


def _fits(sentence: str, rules: list[Rule]) -> bool:
    """Most cued sentences fit no pattern, and then the rest of their turn need not be parsed."""
    return bool(rules) and any(rule.pattern.search(c.text) for c in asserted(sentence) for rule in rules)


def _facts(text: str, rules: dict[int, list[Rule]]) -> Iterator[tuple[Clause, Fact]]:
    clauses = list(asserted(text))
    turn = " | ".join(clause.text for clause in clauses)
    for at, clause in enumerate(clauses):
        following = clauses[at + 1].text if at + 1 < len(clauses) else ""
        for rule in rules[clause.start]:
            if match := rule.pattern.search(clause.text):
                facts = rule.read(Found(match, clause, following, turn))
                yield from ((clause, fact) for fact in facts if fact.value and "_" not in fact.slot)


def _statement(clause: Clause, fact: Fact) -> Statement:
    family = fact.slot.partition(":")[0]
    return Statement(
        kind="preference" if family in _PREFERENCES else "fact",
        slot=fact.slot,
        value=fact.value,
        start=clause.start,
        end=clause.end,
        exclusive=fact.exclusive and not may_be_one_more(clause, fact),
        core=family in _CORE and fact.value != "no",
    )


def _says_more(later: Statement, earlier: Statement) -> bool:
    """ "I'm at Bosch, I left Siemens" names Bosch: an ending never hides what took its place."""
    return not (later.value in (NONE, "another") or later.value.startswith("not "))
