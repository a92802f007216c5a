"""One-dimensional densities."""

import numpy as np
import pytest
from scipy.stats import norm

from ringspec.stats.density import Density


def test_kl_divergence_of_gaussians():
    x = np.linspace(-10, 10, 4001)
    p, q = Density(x, norm.pdf(x)), Density(x, norm.pdf(x, 0.1))
    assert p.kl(q) == pytest.approx(0.005, rel=1e-4)
