"""The amplitude prior and its marginalisation."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from support.observations import AMPLITUDES

from ringspec.likelihood.amplitudes import AmplitudePrior


@pytest.mark.parametrize("dimension", [2, 4])
def test_amplitude_prior_is_log_uniform(dimension):
    prior, rng = AmplitudePrior(AMPLITUDES, dimension), np.random.default_rng(0)
    sizes = np.log10([np.linalg.norm(prior.draw(rng)) for _ in range(20_000)])
    fractions = np.histogram(sizes, [-22.5, -21.5, -20.5, -19.5])[0] / len(sizes)
    assert fractions == pytest.approx(0.25, abs=0.01)
    assert sizes.mean() == pytest.approx(-21, abs=0.03)


@pytest.mark.parametrize("dimension", [2, 4])
def test_two_mode_marginal_matches_dense_gaussian(dimension):
    """For data d = Ha + unit noise, each pair of widths makes d a dense Gaussian."""
    rng, prior = np.random.default_rng(0), AmplitudePrior((-1, 1), dimension)
    waves, data = rng.standard_normal((12, 2 * dimension)), 3 * rng.standard_normal(12)
    terms = [
        np.log(w1 * w2)
        + multivariate_normal.logpdf(
            data, cov=np.eye(12) + waves * np.repeat([first, second], dimension) @ waves.T
        )
        for first, w1 in zip(*prior.nodes)
        for second, w2 in zip(*prior.nodes)
    ]
    actual = prior.log_marginal((waves.T @ waves)[..., None], (data @ waves)[:, None])[0]
    assert actual == pytest.approx(
        logsumexp(terms) - multivariate_normal.logpdf(data, cov=np.eye(12))
    )
