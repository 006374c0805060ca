import pytest

from hebbflow_agents.identity.claims import supports
from hebbflow_schemas.rows import Clause, MemoryRow


def turn(text, act=None):
    """A user's turn, all of which the reader took for `act`."""
    ids = dict.fromkeys(("owner", "ref", "id", "user_id", "agent_id", "version"), "x")
    clauses = [Clause(0, len(text), act, "", 1.0, False, "")] if act else []
    return MemoryRow(**ids, text=text, at=0, received_at=0, role="user", clauses=clauses)


@pytest.mark.parametrize("act", ["joke", "quote", "fiction", "maybe"])
def test_what_was_not_meant_bears_nothing_out(act):
    assert supports("you live in Lisbon", turn("I live in Lisbon.", "fact"), {})
    assert not supports("you live in Lisbon", turn("I live in Lisbon.", act), {})


def test_what_was_read_as_anothers_bears_out_only_a_claim_about_them():
    said = turn("Eva lives in Lisbon.", "other")
    assert supports("Eva lives in Lisbon", said, {})
    assert not supports("you live in Lisbon", said, {})


@pytest.mark.parametrize(
    ("text", "claim", "holds"),
    [
        ("My sister lives in Lisbon.", "you live in Lisbon", False),
        ("My sister lives in Lisbon.", "your sister lives in Lisbon", True),
        ("My older sister Eva lives in Lisbon", "you live in Lisbon", False),
        ("My older sister Eva lives in Lisbon", "Eva lives in Lisbon", True),
        ("My sister lives in Lisbon and I live in Porto.", "you live in Lisbon", False),
        ("My sister lives in Lisbon and I live in Porto.", "you live in Porto", True),
        ("I live in Porto, but my parents live in Lisbon.", "you live in Lisbon", False),
        ("I live in Porto.", "your sister lives in Porto", False),
        ("My sister and I live in Lisbon.", "you live in Lisbon", True),
        ("My sister Eva and I live in Lisbon.", "you live in Lisbon", True),
        ("My sister lives with me in Lisbon.", "you live in Lisbon", True),
        ("I live with my sister in Lisbon.", "you live in Lisbon", True),
    ],
)
def test_a_relatives_fact_is_not_the_users_even_if_it_was_read_so(text, claim, holds):
    assert supports(claim, turn(text, "fact"), {}) == holds
