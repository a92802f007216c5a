"""The population mean and spread of δf."""

import numpy as np
import pytest
from scipy.stats import norm
from support.spectrum_factories import make_kerr_spectrum

import ringspec as rs


def test_mean_and_spread_match_grid_sum():
    shifts = np.random.default_rng(0).normal(0.03, 0.06, 15)
    result = rs.deviation(
        [make_kerr_spectrum(shift=x, index=k) for k, x in enumerate(shifts)], prior="imr-fixed"
    )
    means, spreads = np.linspace(-0.1, 0.2, 601), np.linspace(0, 0.3, 601)
    widths = np.hypot(spreads, 0.01 * (1 + shifts[:, None]))
    posterior = np.exp(norm.logpdf(shifts[:, None], means[:, None, None], widths).sum(axis=1))
    actual = result.hierarchical.mean_delta_f, result.hierarchical.spread_delta_f
    for nodes, axis, points in zip((means, spreads), (1, 0), actual):
        cdf = np.cumsum(posterior.sum(axis)) / posterior.sum()
        assert points == pytest.approx(np.interp([0.05, 0.5, 0.95], cdf, nodes), abs=0.003)
    assert result.hierarchical.spread_found and "disagree" in result.conclusion
