import pytest

from hebbflow_agents.recall.searches import settled
from hebbflow_schemas.queries import Match, Search


@pytest.mark.parametrize(
    ("scores", "kept"),
    [
        ([5, 4, 4], [5, 4, 4]),
        ([5, 4, 4, 3], [5, 4, 4]),
        ([5, 4, 3, 3], [5, 4]),
        ([5, 3, 3, 3], [5]),
        ([3, 3, 3, 3], [3, 3, 3]),
    ],
)
def test_a_page_keeps_no_match_that_ties_with_one_left_out_unless_all_do(scores, kept):
    matches = [Match(str(n), score) for n, score in enumerate(scores)]
    assert [match.score for match in settled(matches, Search(scope="ana", limit=3))] == kept
