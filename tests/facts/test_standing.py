"""Facts and instructions are memories of their own, which change, repeat and end apart from their turns."""

from hebbflow_agents.recall.summary import MOST_LINES
from tests.sleep.talk import ask, day, say, texts

JOB, WIFE, ENDING = "I work at Northwind.", "My wife is called Priya.", "I don't work at Northwind anymore."
ALLERGY, FRENCH = "I'm allergic to peanuts.", "Always answer in French."
NO_EMOJIS, WITHDRAWAL = "Never use emojis.", "You can use emojis again."


def prompt(memory):
    messages = memory.assemble("ana", "Good morning!", at=day(100)).messages
    return "\n".join(message["content"] for message in messages)


def test_a_change_marks_only_its_fact_and_not_the_others_of_the_same_message(either):
    (both,) = say(either, f"{JOB} {WIFE}")
    say(either, ENDING, on=30)
    known = either.profile("ana")
    assert texts(known.facts) == [WIFE, ENDING]
    assert [(m.text, m.span, m.valid_until) for m in known.history] == [(JOB, (0, len(JOB)), day(30))]

    def marked(question):
        return next(hit.superseded for hit in ask(either, question).hits if hit.id == both)

    assert marked("Do I work at Northwind?") and not marked("What is my wife called?")


def test_a_fact_that_is_changed_back_holds_again(either):
    said = ["I live in Lisbon.", "I moved to Porto.", "I moved back to Lisbon."]
    *_, (back,) = [say(either, text, on=30 * n) for n, text in enumerate(said)]
    known = either.profile("ana")
    assert texts(known.facts) == said[2:]
    assert [(m.text, m.valid_until) for m in known.history] == [(said[0], day(30)), (said[1], day(60))]
    first = ask(either, "Where do I live?").hits[0]
    assert (first.id, first.superseded) == (back, False)


def test_a_fact_that_is_changed_back_in_its_first_words_is_no_mere_repeat(memory):
    said = ["I live in Lisbon.", "I live in Porto.", "I live in Lisbon."]
    *_, back = [say(memory, text, on=30 * n) for n, text in enumerate(said)]
    known = memory.profile("ana")
    assert ([m.sources for m in known.facts], texts(known.history)) == ([back], said[:2])
    assert texts(memory.profile("ana", as_of=day(45)).facts) == said[1:2]


def test_repeats_merge_and_push_nothing_out_of_the_summary(either):
    pin = either.pin("ana", "Ana reads Braille.", at=day(0))
    say(either, "My name is Ana.")
    say(either, *[ALLERGY] * (MOST_LINES + 5), on=1)
    known = either.profile("ana")
    assert (texts(known.summary), known.history) == ([pin.text, ALLERGY, "My name is Ana."], [])
    assert pin.text in prompt(either) and "My name is Ana." in prompt(either)


def test_a_line_that_adds_no_word_to_a_later_one_is_merged_into_it(memory):
    fuller = "I'm allergic to peanuts and shellfish."
    say(memory, ALLERGY, fuller)
    assert texts(memory.profile("ana").summary) == [fuller]


def test_the_summary_is_bounded_and_a_pin_leads_it_however_much_is_said_later(memory):
    pin = memory.pin("ana", "Ana reads Braille.", at=day(0))
    say(memory, *(f"I'm allergic to dye {100 + n}." for n in range(MOST_LINES + 5)), on=1)
    summary = memory.profile("ana").summary
    assert (summary[0].id, len(summary)) == (pin.id, 1 + MOST_LINES)
    assert pin.text in prompt(memory)


def test_a_withdrawn_instruction_ends_and_the_others_stay(either):
    say(either, NO_EMOJIS, FRENCH)
    say(either, WITHDRAWAL, on=30)
    known = either.profile("ana")
    assert texts(known.instructions) == texts(known.summary) == [FRENCH]
    assert [(m.text, m.valid_until) for m in known.history] == [(NO_EMOJIS, day(30))]
    assert texts(either.profile("ana", as_of=day(1)).instructions) == [NO_EMOJIS, FRENCH]


def test_an_instruction_holds_again_once_its_withdrawal_is_forgotten(memory):
    _, withdrawal = say(memory, NO_EMOJIS, WITHDRAWAL)
    memory.forget("ana", withdrawal)
    assert texts(memory.profile("ana").instructions) == [NO_EMOJIS]


def test_an_instruction_can_be_given_again_after_its_withdrawal(memory):
    *_, again = say(memory, NO_EMOJIS, WITHDRAWAL, NO_EMOJIS)
    assert [m.sources for m in memory.profile("ana").instructions] == [[again]]
