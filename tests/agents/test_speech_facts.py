import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebbflow_agents.speech.facts import MOST_STATEMENTS, core_statements_in, statements_in, supersedes
from hebbflow_agents.speech.questions import asks_history, asks_own_present, slots_asked
from hebbflow_agents.speech.updates import Update, update_of


def replaced(old: str, new: str) -> set[str]:
    return {b.slot for a in statements_in(new) for b in statements_in(old) if supersedes(a, b)}


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("I work at Northwind", "I left Northwind, I'm at Contoso now.", "Where do I work?"),
        ("i live in ohio", "relocated to denver for work last month", "Where do I live?"),
        ("I live in Hull", "I used to live in Hull but now I live in York", "Which city do I live in?"),
        ("I'm a nurse", "retrained and I’m working as a midwife", "What do I do for a living?"),
        ("My number is 555-0101", "new phone, new number: 555-0177", "What's my phone number?"),
        ("I drive a Civic", "Traded the Civic in for a RAV4", "What do I drive?"),
        ("My 5k PB is 24:10", "ran 23:41 at parkrun this morning, new PB!", "What is my best 5k time?"),
        ("My favorite color is blue", "green is my favourite colour now", "What's my favourite colour?"),
        ("We have one cat", "got a second cat yesterday", "How many cats do I have?"),
        ("My dentist is Dr. Patel", "Switched dentists, I see Dr. Romero now", "Who is my dentist?"),
        ("I take metformin 500mg", "I'm now on 1000mg of metformin", "What dose of metformin am I on?"),
        ("I have piano lessons on Tuesdays", "piano has moved to Thursdays", "When is my piano lesson?"),
        ("I love jazz", "I don't like jazz anymore", "Do I like jazz?"),
        ("My locker is 212", "I switched my locker to 340", "What's my locker?"),
    ],
)
def test_a_changed_fact_supersedes_the_slot_that_its_question_asks_for(
    old: str, new: str, question: str
) -> None:
    assert replaced(old, new) & set(slots_asked(question))


@pytest.mark.parametrize(
    "text",
    [
        "If I moved to Bristol, I'd cycle",
        "I wish I lived in Bristol",
        "I'm moving to Bristol next month",
        "Do I live in Bristol now?",
        "Let's pretend we are spies. I live in Bristol now.",
        'Ann texted "Big news. I moved to Bristol"',
        "She said, I live in Bristol now",
        "My brother quit his job and moved to Bristol",
        "I used to live in Bristol",
        "We moved to Bristol when I was six",
        "I'm living in Bristol for two weeks",
    ],
)
def test_what_is_not_asserted_of_the_speaker_now_is_no_fact_and_no_change(text: str) -> None:
    assert statements_in(text) == []
    assert update_of("I live in Hull", text, "Where do I live?") is Update.NONE


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I work at Acme", "I also work at Globex"),
        ("I have two cats", "I have three dogs"),
        ("My laptop is a ThinkPad", "my laptop is slow now"),
        ("I have an iPhone 13", "I have an iPhone"),
        ("My number is 555-0101", "my number is 555 0101"),
        ("My number is 555-0101", "my work number is 555-0199"),
        ("I work at Contoso", "I don't work at Northwind anymore"),
        ("I work at Contoso", "I left Northwind"),
        ("I'm allergic to peanuts", "I'm allergic to shellfish"),
        ("I work at Acme", "I work at the food bank on Saturdays"),
        ("I work at Acme", "I got laid off in 2020 and it was awful"),
        ("I drive a Civic", "I drive a forklift at work"),
        ("My number is 555-0101", "While abroad my number is 555-0166"),
        ("My 5k PB is 22:40", "Jen got a new 5k PB, 21:15"),
        ("I have yoga on Mondays", "Yoga moved to Tuesday this week"),
    ],
)
def test_an_addition_or_a_repetition_supersedes_nothing(old: str, new: str) -> None:
    assert statements_in(old)
    assert not replaced(old, new)


def test_only_identity_facts_are_core_and_each_spans_its_sentence() -> None:
    text = "Hello! My name is Ada. I live in Oslo. I'm allergic to peanuts."
    assert [(s.slot, s.core, text[s.start : s.end]) for s in statements_in(text)] == [
        ("name", True, "My name is Ada."),
        ("home", False, "I live in Oslo."),
        ("allergy:peanut", True, "I'm allergic to peanuts."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "I changed my name to Ada",
        "Friends call me Ada",
        "My birthday is 3 May",
        "I was born on May 3rd",
        "I use they/them",
        "I have a peanut allergy and I live in Oslo",
        "I was diagnosed with epilepsy",
    ],
)
def test_the_quick_check_for_core_facts_misses_none(text: str) -> None:
    assert core_statements_in(text) == [s for s in statements_in(text) if s.core] != []


@pytest.mark.parametrize(
    ("later", "update"),
    [
        ("Loving my new Fairphone", Update.LIKELY),
        ("sold the Pixel", Update.LIKELY),
        ("my phone is so slow now", Update.NONE),
        ("Bought my son a Nokia", Update.NONE),
        ("I had a Nokia for years", Update.NONE),
    ],
)
def test_an_update_brings_another_value_or_ends_the_old_one(later: str, update: Update) -> None:
    assert update_of("My phone is a Pixel", later, "What phone do I have?") is update


def test_only_a_question_about_the_speakers_present_looks_for_an_update() -> None:
    assert all(map(asks_own_present, ["Where do I live?", "What's my rent?", "When is choir?"]))
    assert not any(map(asks_own_present, ["Where did I live?", "Where should I live?", "Who is Ana?"]))


def test_a_question_about_a_replaced_value_asks_for_history() -> None:
    assert asks_history("Where did I use to live?")
    assert asks_history("What was my previous job?")
    assert not asks_history("Where do I live?")


WORDS = (
    "i my we is am a new to at in now moved have two cats favourite Rome 5k pb 3 , . \" * ' İ switched left"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=30).map(" ".join) | st.text())
def test_any_text_gives_few_statements_with_spans_inside_it(text: str) -> None:
    found = statements_in(text)
    assert len(found) <= MOST_STATEMENTS
    assert all(0 <= s.start < s.end <= len(text) and s.value and not supersedes(s, s) for s in found)
    slots_asked(text)


@pytest.mark.parametrize("unit", ["my new ", "' ", "1", "i have 2 " * 50 + ". "])
def test_a_huge_turn_is_read_only_at_its_ends(unit: str) -> None:
    filler = unit * (128 * 1024 // len(unit))
    slots = {s.slot for s in statements_in(f"{filler}\nI live in Oslo.\n{filler}\nI work at Acme.")}
    assert "employer" in slots
    assert "home" not in slots
