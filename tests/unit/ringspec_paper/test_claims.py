"""Numerical tests of the paper's qualitative claims."""

import numpy as np

from ringspec_paper import claims


def test_constant_score_has_no_negative_slope():
    times = np.arange(10.0)
    scatter = 0.03 * np.array([0, 1, -1, 1, 0, -1, 1, -1, 0, 0])
    assert not claims.has_negative_slope(times, 0.4 + scatter)  # though it ends below its maximum
    assert claims.has_negative_slope(times, 0.4 + scatter - 0.02 * times)
