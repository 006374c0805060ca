from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from hebbflow_agents.text.passages import SHORTEST_PASSAGE, split_passages

PIECES = st.sampled_from(["word ", "An end. ", "\n\n", " " * 300, "x" * 170, "句子。" * 30, "a b " * 40])


def test_a_short_turn_is_one_passage() -> None:
    assert split_passages("word " * 90) == [(0, 450)]


def test_cuts_fall_at_the_ends_of_sentences() -> None:
    text = "I went to see Dr. Reyes about my knee, which still hurts. " * 40
    passages = [text[start:end].strip() for start, end in split_passages(text)]
    assert len(passages) > 5
    assert all(passage.endswith("hurts.") for passage in passages)


def test_passages_grow_evenly_rather_than_pass_the_limit() -> None:
    spans = split_passages("Some words here. " * 15_000, most=100)
    assert len(spans) <= 100
    assert max(end - start for start, end in spans) < 4_000


@given(st.lists(PIECES, max_size=60).map("".join), st.integers(1, 600), st.integers(1, 20))
def test_passages_cover_the_text_and_none_is_a_scrap(text: str, size: int, most: int) -> None:
    spans = split_passages(text, size, most)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(one[1] == other[0] for one, other in pairwise(spans))
    assert len(spans) <= most
    if len(spans) > 1:
        assert all(len(" ".join(text[start:end].split())) >= SHORTEST_PASSAGE for start, end in spans)
