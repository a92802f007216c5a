"""The stability scores, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from ringspec import kerr
from ringspec.errors import UnavailableError
from ringspec.spectra import stability
from ringspec.stats.density import Density

X = np.linspace(-12, 12, 4001)
Z = norm.ppf(0.95)


@pytest.mark.parametrize("offset", [0, 0.7, 2.5])
def test_consistency_of_two_gaussians_matches_closed_form(offset):
    p, q = Density(X, norm.pdf(X, offset)), Density(X, norm.pdf(X))
    parts = (
        2 * norm.cdf(-offset / 2),
        norm.cdf(Z - offset) - norm.cdf(-Z - offset),
        np.exp(-(offset**2) / 4),
    )
    actual = (
        stability.compute_overlap(p, q),
        stability.compute_coverage(p, q),
        stability.compute_closeness(p, q),
    )
    assert actual == pytest.approx(parts, abs=1e-4)
    expected = (parts[0] * parts[1] ** 2 * parts[2] ** 4) ** (1 / 7)
    assert stability.compute_consistency(p, q, 1, 2, 4) == pytest.approx(expected, abs=1e-4)


def test_coverage_is_symmetric():
    p, q = Density(X, norm.pdf(X, 0, 2)), Density(X, norm.pdf(X))
    assert stability.compute_coverage(p, q) == pytest.approx(
        norm.cdf(Z / 2) + norm.cdf(2 * Z) - 1, abs=1e-4
    )


def test_roughness_of_parabola():
    t = np.arange(4.0)
    # The slopes of the logarithms are 1, 3, 5 and 2, 2, 2.
    roughness = stability.compute_roughness(t, np.exp(t**2), np.exp(2 * t))
    assert roughness == pytest.approx([5, 9, 21, 29])


def test_start_times_with_same_first_sample_count_once(one_mode_spectrum):
    distinct = {round(fit.first_sample, 6): fit for fit in one_mode_spectrum.fits}.values()
    all_scores, distinct_scores = (
        stability.compute_scores(replace(one_mode_spectrum, fits=tuple(f)))
        for f in (one_mode_spectrum.fits, distinct)
    )
    assert len(distinct_scores.t0) < len(all_scores.t0)
    assert all_scores.s_stab[np.isin(all_scores.t0, distinct_scores.t0)] == pytest.approx(
        distinct_scores.s_stab, abs=0.01
    )


def test_smoothness_penalises_rough_side_more():
    width = 1.4826  # the MAD of (−2, −1, 0, 1, 2) is 1
    scores = stability.compute_smoothness(np.exp([-2.0, -1, 0, 1, 2]), eta=2, kappa=3)
    for score, x in zip(scores, (-2, -1, 0, 1, 2)):
        assert score == pytest.approx(
            np.exp(-(x**2) / (2 * width**2 * (1 + 2 / (1 + np.exp(3 * x / width)))))
        )
    assert scores[0] > scores[-1]


def test_window_is_best_adjacent_pair():
    s = np.array([1.0, 0.1, 0.7, 0.8, 0.2])
    scores = stability.StabilityScores(np.arange(10.0, 15), np.arange(10.0, 15), s, s / 4, s**2)
    assert scores.s_bal == pytest.approx(s / 2)
    assert scores.w == pytest.approx(np.sqrt(s**3 / 2))
    assert scores.window == (12, 13)
    assert replace(scores, first_sample=np.array([10, 11, 13, 13, 14])).window == (10, 11)


def test_stability_rule_applies_only_on_request(one_mode_spectrum):
    free = replace(one_mode_spectrum, adopted_times=None)
    without_imr = replace(free, remnant=replace(one_mode_spectrum.remnant, imr=None))
    assert one_mode_spectrum.adoption[0] == (14, 14.5)
    assert free.adopted == without_imr.adopted == ()
    assert (
        stability.select_stable_times(free)[0] == stability.compute_scores(one_mode_spectrum).window
    )
    assert stability.select_stable_times(without_imr)[0] == tuple(one_mode_spectrum.start_times)
    with pytest.raises(UnavailableError, match="four or more"):
        stability.compute_scores(replace(free, fits=one_mode_spectrum.fits[:3]))


def test_imr_reference_matches_published_quantiles(one_mode_spectrum):
    """By linear propagation: f is ω(χ) / M, and the two are correlated by 0.929."""
    f_hz, _ = one_mode_spectrum.remnant.imr.draw_frequencies()
    from_mass = (68.864 - 67.165) / 68.065
    from_spin = np.log(kerr.compute_omega(0.68622).real / kerr.compute_omega(0.66464).real)
    width = np.sqrt(from_mass**2 + from_spin**2 - 2 * 0.929 * from_mass * from_spin)
    assert np.median(f_hz) == pytest.approx(kerr.compute_frequencies(68.065, 0.67613)[0], abs=0.03)
    assert np.ptp(np.log(np.quantile(f_hz, [0.05, 0.95]))) == pytest.approx(width, rel=0.01)
