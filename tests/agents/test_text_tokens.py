from hypothesis import given
from hypothesis import strategies as st

from hebbflow_agents.text.tokens import estimate_tokens


@given(st.text())
def test_no_text_costs_less_than_a_quarter_of_its_length(text: str) -> None:
    assert estimate_tokens(text) >= len(text) / 4


def test_denser_scripts_cost_more() -> None:
    assert [estimate_tokens(letter * 100) for letter in "aя猫🎉"] == [26, 51, 101, 201]


@given(st.lists(st.text(), min_size=1))
def test_a_budget_spent_line_by_line_holds_for_the_joined_text(lines: list[str]) -> None:
    assert sum(map(estimate_tokens, lines)) >= estimate_tokens("\n".join(lines))
