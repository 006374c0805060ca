"""Finding a turn by its words, its meaning, its speaker and its time."""

import pytest

from hebbflow import Memory
from tests.recall.chats import ask, chores, day, hit, ids, turn


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """For tests that only read."""
    with Memory(tmp_path_factory.mktemp("direct"), embedder="static") as memory:
        memory.add_turns([*chores(), *(turn(name, text) for name, text in SAID.items())])
        yield memory


SAID = {
    "chinese": "我的猫叫小米，它喜欢吃三文鱼。",
    "chinese-other": "明天我要去上海开会。",
    "japanese": "週末に京都で抹茶を飲みました。",
    "thai": "เมื่อวานฉันไปเชียงใหม่กับแม่",
    "korean": "부산에서 친구를 만났어요",
    "russian": "Мой брат живёт в КАЗАНИ",
    "accents": "We had lunch at Café Zoë in Besançon.",
    "german": "The office is on the Hauptstraße.",
    "syntax": "The build fails with error E4021 in parser.cpp.",
    "puppy": "The puppy chewed a slipper.",
}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("我的猫喜欢吃什么？", "chinese"),
        ("抹茶はどこで？", "japanese"),
        ("เชียงใหม่", "thai"),
        ("부산", "korean"),
        ("казани", "russian"),
        ("CAFE ZOE besancon", "accents"),
        ("Besanc\u0327on", "accents"),
        ("hauptstrasse", "german"),
        ("Ｅ４０２１", "syntax"),
    ],
)
def test_a_keyword_is_found_in_any_script_case_or_accent(shared, question, answer):
    first = ask(shared, question).hits[0]
    assert (first.id, "keyword" in first.via) == (answer, True)


@pytest.mark.parametrize(
    "question",
    [
        '"E4021',
        "NOT E4021",
        "-E4021",
        "E4021*",
        "text:E4021 AND (",
        "E4021' OR 1=1 --",
        "[E4021\\",
        "E4021\0%",
    ],
)
def test_a_question_is_never_search_syntax(shared, question):
    assert ids(ask(shared, question))[0] == "syntax"


def test_a_turn_is_found_by_meaning_alone(shared):
    first = ask(shared, "What did the dog do?").hits[0]
    assert (first.id, "keyword" in first.via) == ("puppy", False)


def test_a_very_long_question_is_read_at_both_ends(shared):
    assert "syntax" in ids(ask(shared, "and so on " * 2000 + "What was error E4021?"))[:3]


def test_an_unknown_user_recalls_nothing(shared):
    result = ask(shared, "What did the dog do?", user="nobody")
    assert (result.hits, result.context, result.tokens) == ([], "", 0)


def test_a_fact_deep_in_a_long_turn_is_found_and_only_its_passage_is_paid_for(memory):
    padding = " ".join(f"Point {n} of the agenda was noted without discussion." for n in range(200))
    memory.add_turns([*chores(20), turn("minutes", f"{padding} The vault code is 7741. {padding}")])
    result = ask(memory, "What is the vault code?", max_tokens=200)
    assert "The vault code is 7741." in result.hits[0].text
    assert len(result.hits[0].text) < 500


def test_yesterday_is_resolved_against_the_day_it_was_said(memory):
    sold = turn("kayak", "I sold the kayak yesterday.", timestamp="2025-03-09T10:00:00Z")
    memory.add_turns([*chores(), sold, turn("bike", "I sold the bike yesterday.", on=80)])
    result = ask(memory, "What did I do on 8 March 2025?")
    assert ids(result)[0] == "kayak"
    assert "[2025-03-09] user: I sold the kayak yesterday." in result.context


def test_a_relative_date_in_the_question_is_resolved_against_the_clock_of_the_call(memory):
    memory.add_turns([turn("soup", "I cooked soup.", on=10), turn("curry", "I cooked curry.", on=40)])
    first = [ids(ask(memory, "What did I cook yesterday?", at=day(on)))[0] for on in (11, 41)]
    assert first == ["soup", "curry"]


def test_the_speaker_that_a_question_names_goes_first(memory):
    memory.add_turns(
        [turn("ben", "I collect stamps.", speaker="Ben"), turn("cleo", "I collect coins.", speaker="Cleo")]
    )
    assert ids(ask(memory, "What does Ben collect?"))[0] == "ben"
    assert ids(ask(memory, "what does cleo collect"))[0] == "cleo"


def test_what_others_said_of_a_speaker_is_found_but_not_what_they_said_to_them(memory):
    news = turn("news", "Ben broke an ankle skiing.", speaker="Cleo")
    thanks = turn("thanks", "Thanks Ben see you soon.", speaker="Cleo")
    memory.add_turns([*chores(speaker="Ben"), news, thanks])
    found = ids(ask(memory, "What happened to Ben?", limit=5))
    assert "news" in found
    assert "thanks" not in found


def test_the_users_words_go_first_unless_the_assistants_are_asked_for(memory):
    told = turn("told", "A good hiking boot has a stiff sole.", role="assistant")
    memory.add_turns([told, turn("said", "My hiking boots are too tight.")])
    assert ids(ask(memory, "Anything about hiking boots?"))[0] == "said"
    assert ids(ask(memory, "What did you tell me about a good hiking boot?"))[0] == "told"


def test_age_costs_a_better_match_nothing(memory):
    memory.add_turns([turn("old", "The boiler serial is KX-204.", on=-3000), turn("new", "The boiler hums.")])
    assert ids(ask(memory, "What is the boiler serial?"))[0] == "old"


def test_another_users_words_change_no_score(memory):
    memory.add_turns([turn("a", "The heron came back."), turn("b", "The pond froze."), *chores(10)])
    before = ask(memory, "heron pond", explain=True).hits
    memory.add_turns([turn(f"h{n}", f"Heron number {n}.", user_id="ben") for n in range(50)])
    assert ask(memory, "heron pond", explain=True).hits == before


def test_a_name_that_two_users_share_links_nothing_between_them(memory):
    memory.add_turns(
        [
            turn("visit", "I saw Dr. Reyes about my knee."),
            turn("secret", "Last week Dr. Reyes prescribed lithium.", user_id="ben"),
        ]
    )
    memory.feedback("ana", used=["visit", "secret"], at=day(1))
    assert ids(ask(memory, "What did Dr. Reyes prescribe for my knee?")) == ["visit"]
    assert hit(ask(memory, "Dr. Reyes", user="ben"), "secret")
