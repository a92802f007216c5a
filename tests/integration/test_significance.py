"""Verdicts far from general relativity, against closed forms for Gaussians."""

import numpy as np
import pytest
from scipy.stats import chi2, norm
from support.spectrum_factories import (
    F_ERROR_AT_UNIT_SNR,
    LOG_SHIFT,
    make_spectrum_with_snr,
)

import ringspec as rs
from ringspec.testing.gaussian_spectra import Z_SCORES


def draw_case(seed):
    """Return a shift within ±50%, an SNR from 10 to 1,000, and a kind of input."""
    rng = np.random.default_rng([26, seed])
    snr = 10 ** rng.uniform(1, 3)
    is_near_gr = seed % 4 >= 2
    shift = rng.uniform(-4, 4) * F_ERROR_AT_UNIT_SNR / snr if is_near_gr else rng.uniform(-0.5, 0.5)
    return shift, snr, ("surface", "samples")[seed % 2]


def compute_expected_quantiles(mean, error):
    """Return the quantiles of δ under its flat, truncated prior, given a Gaussian in ln(1 + δ)."""
    centre = mean + error**2
    low, high = norm.cdf(np.log1p([-0.5, 0.6]), centre, error)
    return np.expm1(norm.ppf(low + (high - low) * np.array([0.05, 0.5, 0.95]), centre, error))


@pytest.mark.parametrize("seed", range(32))
def test_deviation_matches_gaussian(seed):
    shift, snr, source = draw_case(seed)
    mass_error = (1e-6, 0.01)[seed // 4 % 2]
    spectrum, error = make_spectrum_with_snr(shift, snr, source, mass_error)
    result = rs.deviation(spectrum, prior="imr-posterior")

    total_error = np.hypot(error, mass_error)
    expected = compute_expected_quantiles(np.log1p(shift), total_error)
    assert result.delta_f == pytest.approx(expected, abs=0.15 * total_error * (1 + shift))
    # An error in the mass moves ln f and ln τ in opposite directions.
    covariance = np.diag([error, 5 * error]) ** 2 + mass_error**2 * np.array([[1, -1], [-1, 1]])
    chi_squared = np.log1p(shift) ** 2 * np.linalg.inv(covariance)[0, 0]
    expected_sigma = norm.isf(chi2.sf(chi_squared, 2) / 2)
    if result.sigma_is_lower_bound:
        assert 3 < result.sigma < expected_sigma + 0.2
        assert "over" in result.conclusion
    else:
        assert result.sigma == pytest.approx(expected_sigma, abs=0.2)


@pytest.mark.parametrize("seed", range(16))
def test_infer_matches_gaussian(seed):
    shift, snr, source = draw_case(seed)
    prior = ("imr-fixed", "imr-posterior")[seed // 4 % 2]
    spectrum, error = make_spectrum_with_snr(shift, snr, source)
    posterior = rs.infer(spectrum, LOG_SHIFT, prior=prior)

    mean = np.log1p(shift)
    assert posterior.ci90 == pytest.approx(mean + error * Z_SCORES[::2], abs=0.2 * error)
    expected_log_bayes = -np.log(1.4) - norm.logpdf(0, mean, error)
    if posterior.sigma_is_lower_bound:
        assert 3 < posterior.sigma < abs(mean) / error + 0.2
        assert np.log(posterior.bayes_factor) < expected_log_bayes + 0.5
    else:
        assert posterior.sigma == pytest.approx(abs(mean) / error, abs=0.2)
        assert np.log(posterior.bayes_factor) == pytest.approx(expected_log_bayes, abs=0.5)
    if abs(mean) > 10 * error:
        assert posterior.constraint == "measurement"


@pytest.mark.parametrize("source", ["surface", "samples"])
@pytest.mark.parametrize(
    "cases",
    [
        [(shift, 15) for shift in (0.01, 0.03, 0.06, 0.09, 0.15, 0.3, 0.5, 0.9, 2)],
        [(-shift, 100) for shift in (0.002, 0.006, 0.012, 0.03, 0.2, 0.5, 0.7)],
        [(0.02, snr) for snr in (10, 20, 40, 60, 100, 300, 1000)],
    ],
    ids=["positive shifts", "negative shifts", "SNRs"],
)
def test_significance_is_monotonic(source, cases):
    spectra = [make_spectrum_with_snr(shift, snr, source)[0] for shift, snr in cases]
    deviations = [rs.deviation(spectrum, prior="imr-fixed") for spectrum in spectra]
    inferences = [rs.infer(spectrum, LOG_SHIFT, prior="imr-fixed") for spectrum in spectra]
    for results in (deviations, inferences):
        sigmas = [result.sigma for result in results]
        assert sigmas == sorted(sigmas)
        assert sigmas[0] < 1 and results[-1].sigma_is_lower_bound


@pytest.mark.parametrize("seed", range(8))
def test_combination_is_weighted_mean_of_discrepant_events(seed):
    rng = np.random.default_rng([27, seed])
    shifts = rng.uniform(-0.3, 0.3, 3)
    snrs = 10 ** rng.uniform(1.3, 3, 3)
    pairs = [make_spectrum_with_snr(*case, index=k) for k, case in enumerate(zip(shifts, snrs))]
    spectra, errors = zip(*pairs)
    expected = np.average(np.log1p(shifts), weights=np.power(errors, -2))

    tolerance = 0.02 * np.ptp(shifts)
    deviation = rs.deviation(spectra, prior="imr-fixed")
    assert np.log1p(deviation.delta_f[1]) == pytest.approx(expected, abs=tolerance)
    assert deviation.hierarchical.spread_found
    assert rs.infer(spectra, LOG_SHIFT, prior="imr-fixed").map == pytest.approx(
        expected, abs=tolerance
    )
