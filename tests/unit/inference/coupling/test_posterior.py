"""The coupling posterior, for one mode and for several."""

import numpy as np
import pytest
from scipy.stats import norm
from support.observations import make_zero_observation

from ringspec import kerr
from ringspec.config import resolve_settings
from ringspec.errors import NoOverlapError
from ringspec.inference.coupling.posterior import compute_coupling_posterior
from ringspec.inference.observed import ObservedLikelihood, combine_start_times
from ringspec.models.sinusoids import fit_sinusoids
from ringspec.simulation.waveforms import Ringdown
from ringspec.spectra import posteriors
from ringspec.spectra.remnant import Region, RemnantPrior
from ringspec.stats.box import Box
from ringspec.stats.density import Density
from ringspec.theories.builtin import build_edgb, load_theory
from ringspec.theories.theory import Theory

EDGB = build_edgb()
BROAD_PRIOR = RemnantPrior(Region((20, 100), (0.01, 0.99)))
REDSHIFT = 0.0856


def compute_grid_sum(p_obs, theory, prior, coupling, sigma=0.03):
    """`coupling` is a function of the source-frame mass."""
    cells = (np.arange(400) + 0.5) / 400
    mass, spin = (
        low + (high - low) * cells for low, high in (prior.region.mass_source, prior.region.spin)
    )
    f, tau = theory.frequencies(coupling(mass[:, None]), mass[:, None] * (1 + REDSHIFT), spin)
    weights = np.exp(p_obs.log_density(f[..., None], tau[..., None])) * theory.weight(spin, sigma)
    return np.sum(
        weights * prior(mass[:, None], spin) * (coupling(mass[:, None]) <= theory.coupling_range[1])
    )


@pytest.fixture(scope="module")
def einstein_observation(analysis):
    return make_zero_observation(analysis, {"H1": "Einstein Telescope"})


def infer_from_two_modes(einstein_observation, zeta):
    f, tau = np.transpose(
        [EDGB.frequencies(zeta, 62.7 * (1 + REDSHIFT), 0.68, m) for m in ("220", "330")]
    )
    signal = Ringdown(f, tau, [1, 0.1]).with_snr(5000, einstein_observation)
    boxes = [Box((0.8 * x, 1.2 * x), (y / 3, 3 * y)) for x, y in zip(f, tau)]
    fit = fit_sinusoids(
        einstein_observation.replace_data(signal.samples(einstein_observation)), boxes, (-24, -17)
    )
    return compute_coupling_posterior(
        ObservedLikelihood((fit,), REDSHIFT, ("220", "330")), EDGB, BROAD_PRIOR
    )


@pytest.mark.parametrize("theory", ["edgb", "kerr-newman"])
@pytest.mark.parametrize("name", ["rd-uniform", "imr-extended", "imr-posterior"])
def test_posterior_matches_grid_sum_and_converges(one_mode_spectrum, theory, name):
    p_obs, theory, prior = (
        combine_start_times(one_mode_spectrum),
        load_theory(theory),
        one_mode_spectrum.remnant.prior(name),
    )
    default_result, refined_result = (
        compute_coupling_posterior(p_obs, theory, prior, resolution=resolution)
        for resolution in (1, 2)
    )
    sums = np.array(
        [compute_grid_sum(p_obs, theory, prior, lambda mass, c=c: c) for c in (0, 0.15, 0.3)]
    )
    assert default_result.density([0.15, 0.3]) / default_result.density(0) == pytest.approx(
        sums[1:] / sums[0], rel=1e-3
    )
    for get_quantiles in (
        lambda p: p.density.quantile(),
        lambda p: p.joint.mass_source,
        lambda p: p.joint.spin,
    ):
        assert np.abs(
            get_quantiles(default_result) - get_quantiles(refined_result)
        ).max() < 0.01 * np.ptp(get_quantiles(refined_result))


def test_gaussian_likelihood_matches_closed_form():
    """With f = f_Kerr (1 + ε) and a known remnant, ε is Gaussian."""
    theory = Theory("scale", lambda e, spin, mode: e * kerr.compute_omega(spin).real, (-0.2, 0.2))
    f, tau = kerr.compute_frequencies(60 * 1.5, 0.5)
    z = norm.ppf([0.05, 0.5, 0.95])
    fit = posteriors.from_quantiles(
        f * (1.02 + 0.01 * z), tau * (1 + 0.05 * z), 0, Box((50, 500), (1, 20))
    )
    p = compute_coupling_posterior(
        ObservedLikelihood((fit,), 0.5), theory, RemnantPrior.fixed(60, 0.5)
    )
    assert p.density.quantile() == pytest.approx(0.02 + 0.01 * z, abs=1e-4)
    assert p.density.compute_hdi() == pytest.approx(p.ci90, abs=3e-4)
    assert p.bayes_factor == pytest.approx(1 / 0.4 / norm.pdf(0, 0.02, 0.01), rel=1e-3)
    assert p.kl == pytest.approx(np.log(0.4) - norm.entropy(0, 0.01), abs=1e-3)


def test_zero_shift_with_partial_domain_gives_unit_bayes_factor(one_mode_spectrum):
    theory = Theory("cut", lambda c, spin, mode: np.where(c < 0.5, 0.0, np.nan) + 0 * spin, (0, 1))
    p = compute_coupling_posterior(combine_start_times(one_mode_spectrum), theory, BROAD_PRIOR)
    assert p.bayes_factor == pytest.approx(1, abs=0.03)
    assert p.constraint.startswith("restates")


def test_prior_without_overlap_raises(one_mode_spectrum):
    for prior in (RemnantPrior(Region((10, 20), (0.1, 0.9))), RemnantPrior.fixed(45, 0.68)):
        with pytest.raises(NoOverlapError):
            compute_coupling_posterior(combine_start_times(one_mode_spectrum), EDGB, prior)


def test_two_loud_modes_measure_coupling(einstein_observation):
    p = infer_from_two_modes(einstein_observation, 0.25)
    densities = p.density, *map(Density.from_samples, p.joint.samples[:, 1:].T)
    for density, truth in zip(densities, (0.25, 62.7, 0.68)):
        low, high = density.compute_hdi()
        assert 0 < low < truth < high
    assert p.constraint == "measurement"


def test_two_loud_kerr_modes_give_upper_limit(einstein_observation):
    p = infer_from_two_modes(einstein_observation, 0)
    assert p.density.compute_hdi()[0] == 0
    assert p.upper90 < 0.15
    assert p.constraint == "upper limit"


def test_spin_above_validity_limit_is_labelled(zero_observation, analysis):
    signal = Ringdown(*kerr.compute_frequencies(68, 0.8)).with_snr(300, zero_observation)
    fit = fit_sinusoids(
        zero_observation.replace_data(signal.samples(zero_observation)),
        [resolve_settings(analysis).box],
        (-23, -18),
    )
    assert (
        compute_coupling_posterior(
            ObservedLikelihood((fit,), REDSHIFT), EDGB, BROAD_PRIOR
        ).constraint
        == "outside the theory's validity"
    )


def test_joint_samples_match_marginal_posterior(one_mode_spectrum):
    p = compute_coupling_posterior(combine_start_times(one_mode_spectrum), EDGB, BROAD_PRIOR)
    assert np.quantile(p.joint.samples[:, 0], [0.05, 0.5, 0.95]) == pytest.approx(
        p.density.quantile(), abs=5e-4
    )
