"""What a speaker says is true of themselves now, and which earlier statement that replaces."""

import re
from collections.abc import Iterator

from hebbflow_agents.speech.clauses import Clause, asserted
from hebbflow_agents.speech.frames import frame_of
from hebbflow_agents.speech.reading import any_of, cues, phrase, sentences, words_of
from hebbflow_agents.speech.rules import belongings, figures, person, places
from hebbflow_agents.speech.rules.rule import Fact, Found, Rule, RuleBook
from hebbflow_agents.speech.slots import NONE
from hebbflow_agents.speech.vocabulary import PEOPLE_WORDS
from hebbflow_schemas.rows import Statement

MOST_STATEMENTS = 8

_BOOK = RuleBook((*figures.RULES, *person.RULES, *places.RULES, *belongings.RULES))
_CORE = ("name", "pronouns", "birthday", "allergy", "condition")
_CORE_BOOK = RuleBook(person.CORE_RULES)
_CORE_TOPICS = cues("name names birthday birthdays bday bdays birth dob")
_PREFERENCES = ("likes", "favourite")
_NEVER_ADDED_TO = ("count", "record", "dose", "likes", "habit", "allergy", "condition", "uses", "when", "age")
"""Slots so narrow that "also" introduces the slot, not a second value in it."""
_OFTEN_SEVERAL = ("home", "employer", "job", "school", "gym", "bank", "car", "phone", "laptop", "diet")
_QUALIFIER = phrase(r"""
    (in|on|at|for|from|during|when|whenever|every|till|until)(?! (\w+ ){0,3}(years?|months|ages|living)\b)
        (?P<next>\w+) | sometimes | occasionally
""")

_CHANGE_VERBS = """
    switched changed swapped moved relocated upgraded replaced traded transferred quit promoted upped
    lowered raised sold ditched stopped retired resigned joined became
"""
_CHANGE_CUES = cues(f"{_CHANGE_VERBS} now nowadays days longer anymore started left broke gave officially")
_CHANGE = phrase(rf"""
    ^i (got |was )?{any_of(_CHANGE_VERBS)}(?! (by|on|my mind)\b)
    | ^i (started (at|a|my)|broke up|gave up|left my job)
    | ^my [\w ]{{2,30}} (has |got )?(changed|moved|went (up|down)) | {any_of(_CHANGE_VERBS)} (me|my)
    | ^(i \w+ ([\w ]{{2,20}} )?)?(my|(?<=got )a|(?<=have )a) new | ^new \w+
""")
_SOMETHING_NEW = re.compile(rb"(?:^|my |our |got a |have a )new ")
_TRUE_NOW = phrase(
    r"""
    (?<!right )(?<!for )(?<!just )now(?! (that|i (see|understand|get))) | these days | nowadays | no longer
    | any ?more | officially
    """
)
_OWN_STATE = phrase(
    r"""
    ^(i (?!(see|understand|know|get it|need|want|feel|think|wonder|realis|realiz|can|am (\w+ing|so
        | very))\w*\b)\w+|my)
    """
)
_SOMEONE_ELSES = phrase(rf"^(my )?(\w+ )?{any_of(PEOPLE_WORDS)}('s)?")


def statements_in(text: str) -> list[Statement]:
    """Find what the speaker of a user's turn states of themselves. The last value given for a slot stands."""
    if not _BOOK.cued_by(text):
        return []
    rules = {sentence.start: _BOOK.cued_by(sentence.text) for sentence in sentences(text)}
    if not any(rules.values()):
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


def announces_change(text: str) -> bool:
    """Tell whether the speaker says that something of theirs has changed, whether or not a slot names it."""
    words = words_of(text)
    if _CHANGE_CUES.isdisjoint(words) and not (b"new" in words and _SOMETHING_NEW.search(b" ".join(words))):
        return False
    return any(map(_announces, asserted(text))) and frame_of(text) != "opens"


def _announces(clause: Clause) -> bool:
    if clause.additive or _SOMEONE_ELSES.match(clause.text):
        return False
    return bool(
        _CHANGE.search(clause.text) or (_OWN_STATE.match(clause.text) and _TRUE_NOW.search(clause.sentence))
    )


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
        exclusive=fact.exclusive and (family in _NEVER_ADDED_TO or not _may_be_one_more(clause, fact)),
        core=family in _CORE and fact.value != "no",
    )


def _may_be_one_more(clause: Clause, fact: Fact) -> bool:
    """ "I drive a forklift at work" holds in one setting only, so with no word of change it ends nothing."""
    if clause.additive:
        return True
    limit = fact.slot in _OFTEN_SEVERAL and _QUALIFIER.search(clause.text.partition(fact.value)[2])
    if not limit or (limit["next"] in clause.names and not limit["next"].endswith("days")):
        return False
    return _CHANGE_CUES.isdisjoint(words_of(clause.sentence)) and "new" not in clause.sentence.split()


def _says_more(later: Statement, earlier: Statement) -> bool:
    """ "I'm at Bosch, I left Siemens" names Bosch: an ending never hides what took its place."""
    return not (later.value in (NONE, "another") or later.value.startswith("not "))
