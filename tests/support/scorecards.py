"""A comparison with the paper in which every value agrees."""

import pytest

from ringspec_paper import scorecard
from ringspec_paper.comparison import Comparison


@pytest.fixture(scope="module")
def exact_comparison():
    """The comparison for a reproduction that gave exactly the printed numbers."""
    paper = scorecard.load_paper_values()
    values = {item: number.value for item, number in paper.items()}
    return Comparison(paper, values, dict.fromkeys(paper, -1))
