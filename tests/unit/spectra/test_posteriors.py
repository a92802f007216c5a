"""Likelihoods from samples and from quantiles."""

import numpy as np
import pytest
from support.spectrum_factories import draw_samples

from ringspec.inference.coupling.posterior import compute_coupling_posterior
from ringspec.inference.observed import ObservedLikelihood
from ringspec.spectra import posteriors
from ringspec.theories.builtin import build_edgb


@pytest.mark.parametrize(("flat_in", "power"), [("tau", 0), ("log-tau", 1), ("gamma", 2)])
def test_samples_recover_likelihood_for_each_prior(one_mode_spectrum, flat_in, power):
    exact = one_mode_spectrum.at(14)
    rebuilt = posteriors.from_samples(
        posteriors.make_samples(*draw_samples(exact, 300_000, power)), flat_in=flat_in
    )
    for new, old in zip(rebuilt.likelihood.marginals, exact.likelihood.marginals):
        assert np.abs(new.quantile() - old.quantile()).max() < 0.015 * np.ptp(old.quantile())
    prior = one_mode_spectrum.remnant.prior("rd-uniform")
    new, old = (
        compute_coupling_posterior(
            ObservedLikelihood((fit,), 0.0856), build_edgb(), prior
        ).density.pdf
        for fit in (rebuilt, exact)
    )
    assert np.abs(new / old - 1).max() < 0.002


def test_from_quantiles_round_trips(one_mode_spectrum):
    fit = posteriors.from_quantiles(
        [239, 249, 257], [3.5, 4.5, 5.8], 14, one_mode_spectrum.at(14).boxes[0]
    )
    assert fit.f_hz.quantile() == pytest.approx([239, 249, 257], abs=0.02)
    assert fit.tau_ms.quantile() == pytest.approx([3.5, 4.5, 5.8], abs=0.003)


def test_sampling_prior_is_divided_out_of_each_mode():
    """ln τ is Gaussian under a prior flat in γ, so the likelihood's mean is 2σ² higher."""
    rng = np.random.default_rng(0)
    f, tau = rng.normal([250, 400], 5, (40_000, 2)), rng.lognormal(np.log(4), 0.15, (40_000, 2))
    fit = posteriors.from_samples(posteriors.make_samples(f, tau), flat_in="gamma")
    assert fit.tau_ms.median == pytest.approx(4 * np.exp(2 * 0.15**2), rel=0.005)
