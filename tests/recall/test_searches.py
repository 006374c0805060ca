import numpy as np
import pytest

from hebbflow_agents.recall.searches import settled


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
    assert settled(np.arange(len(scores)), np.array(scores), 3).scores.tolist() == kept
