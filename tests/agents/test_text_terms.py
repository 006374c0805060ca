from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebbflow_agents.text.terms import is_small_talk, names, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("CAFÉ Zürich Łódź", "cafe zurich lodz"),
        ("Straße", "STRASSE"),
        ("She bought kayaks", "buying a kayak"),
        ("Ana\u2019s dog doesn\u2019t bark", "ana dog bark"),
        ("МОСКВА", "москва"),
        ("l'hôtel", "hotel"),
    ],
)
def test_spellings_of_the_same_words_give_the_same_terms(one: str, other: str) -> None:
    assert terms(one) == terms(other) != []


def test_stop_words_go_and_numbers_stay() -> None:
    assert terms('What is item 42 AND "price":*?') == ["item", "42", "price"]


def test_a_script_without_spaces_gives_characters_and_pairs() -> None:
    assert terms("去东京ok") == ["去", "去东", "东", "东京", "京", "ok"]


@pytest.mark.parametrize(("word", "text"), [("서울", "서울에서 살아요"), ("แมว", "ฉันรักแมวมาก")])
def test_a_word_is_found_inside_a_longer_run(word: str, text: str) -> None:
    assert set(terms(word)) <= set(terms(text))


def test_indic_vowel_signs_stay_in_their_word() -> None:
    assert terms("मेरी बिल्ली") == ["मेरी", "बिल्ली"]


def test_threads_do_not_disturb_each_other() -> None:
    texts = [f"running{n} painted generously " * 50 for n in range(64)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(terms, texts)) == [terms(text) for text in texts]


def test_a_capital_that_only_opens_a_sentence_is_no_name() -> None:
    assert names("Saw Dr. Reyes in Lisbon on Monday. Great news! Ana's coming.") == terms("Reyes Lisbon Ana")


@given(st.text() | st.text("aAB' .é_1东\u2019"))
def test_names_are_terms(text: str) -> None:
    assert set(names(text)) <= set(terms(text))


@pytest.mark.parametrize("text", ["lol", "ok thanks!", "Good morning", "👍🎉", "hahaha", "heyyy :D", ""])
def test_pleasantries_are_small_talk(text: str) -> None:
    assert is_small_talk(text)


@pytest.mark.parametrize("text", ["kayak", "Who am I?", "ok, where?", "morning routine", "42", "猫", "god"])
def test_a_question_or_a_topic_is_not_small_talk(text: str) -> None:
    assert not is_small_talk(text)
