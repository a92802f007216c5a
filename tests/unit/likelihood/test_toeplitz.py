"""The Toeplitz solver, against dense algebra."""

import numpy as np
import pytest
from scipy.linalg import toeplitz

from ringspec.likelihood.toeplitz import ToeplitzCovariance
from ringspec.strain.psd import PSD


@pytest.mark.parametrize("size", [2, 40, 257, 258, 700, 1500])
def test_solve_matches_dense_solve(size):
    rng = np.random.default_rng(size)
    lags, data = PSD(10 ** rng.uniform(-3, 3, 2049), 4096).autocovariance[:size], rng.random(size)
    expected = np.linalg.solve(toeplitz(lags), data)
    assert ToeplitzCovariance(lags).solve(data) == pytest.approx(
        expected, abs=1e-9 * np.abs(expected).max()
    )
