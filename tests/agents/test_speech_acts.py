import pytest

from hebbflow_agents.speech.feeling import goal_relevance, valence
from hebbflow_agents.speech.frames import frame_of
from hebbflow_agents.speech.instructions import instructions_in
from hebbflow_agents.speech.promises import claims_in, names_a_model, promises_in


@pytest.mark.parametrize(
    ("text", "slot"),
    [
        ("Always answer in French.", "language"),
        ("From now on, reply in German", "language"),
        ("from now on no emoji", "emoji"),
        ("Please call me Sam", "address"),
        ("Keep your answers short.", "length"),
        ("Whenever I paste code, point out the bugs first.", ""),
        ("Don't bring up my ex again", ""),
        ("Use British spelling in everything you write for me.", "spelling"),
        ("Stop apologising so much", ""),
        ("Going forward, give me distances in metric", "units"),
    ],
)
def test_a_standing_instruction_has_the_slot_that_it_competes_in(text: str, slot: str) -> None:
    assert instructions_in(text) == [((0, len(text)), slot)]


@pytest.mark.parametrize(
    "text",
    [
        "Always follow your dreams!",
        "Never give up.",
        "Answer in French.",
        "Call me when you land",
        "From now on I walk to work.",
        'The sign says "always answer in French"',
        "Act as a waiter. Always answer in French.",
        "Whenever you need help, just let me know.",
        "Stop it, you're making me blush",
    ],
)
def test_advice_quotes_and_one_off_requests_are_not_instructions(text: str) -> None:
    assert instructions_in(text) == []


def test_a_promise_spans_its_sentence() -> None:
    text = "Good luck. I’ll check in on Friday. Sleep well."
    assert [text[a:b] for a, b in promises_in(text)] == ["I’ll check in on Friday."]


@pytest.mark.parametrize(
    "text",
    [
        "I'll explain it simply.",
        "I'll remind you if you'd like.",
        'Say "I\'ll call tomorrow".',
        "I won't be able to remind you.",
    ],
)
def test_offers_drafts_and_this_reply_are_not_promises(text: str) -> None:
    assert promises_in(text) == []


@pytest.mark.parametrize(
    ("text", "claimed"),
    [
        ("Hi! Remember when we went to Paris?", ["we went to Paris"]),
        ("You told me that your dog is ill.", ["your dog is ill"]),
        ("Last time we planned your trip.", ["we planned your trip"]),
        ("I don't remember when we met.", []),
        ("Remember to drink water.", []),
        ("Both options you mentioned are fine.", []),
    ],
)
def test_a_claim_spans_only_what_is_claimed(text: str, claimed: list[str]) -> None:
    assert [text[a:b] for a, b in claims_in(text)] == claimed


def test_a_model_is_told_from_a_person_or_an_animal() -> None:
    assert all(map(names_a_model, ["I run on GPT-4", "Claude by Anthropic", "As an AI language model, no"]))
    assert not any(map(names_a_model, ["Claude Monet painted it", "the llama spat", "a model railway"]))


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("Let's roleplay, you're a knight", "opens"),
        ("Pretend you're my landlord", "opens"),
        ("Can we do a quick role-play?", "opens"),
        ("ok stop the roleplay", "closes"),
        ("Out of character: I have to go", "closes"),
        ("That was out of character for him", None),
        ("I pretend to be fine at work", None),
        ("I like role-playing games", None),
        ("Don't break character", None),
        ("Let's pretend that never happened", None),
    ],
)
def test_only_a_plain_request_opens_or_closes_a_role_play(text: str, frame: str | None) -> None:
    assert frame_of(text) == frame


def test_valence_is_signed_bounded_and_flipped_by_negation() -> None:
    assert -1 <= valence("awful " * 500) < valence("I'm not happy") < valence("a table") == 0
    assert 0 < valence("happy") < valence("so happy") <= 1


def test_goal_relevance_grows_with_distinct_words_only() -> None:
    assert goal_relevance("nice weather") == 0
    assert goal_relevance("exam exam") == goal_relevance("exam") < goal_relevance("exam deadline") <= 1
