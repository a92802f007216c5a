"""Fits of free damped sinusoids."""

from functools import partial

import numpy as np
import pytest
from support.observations import AMPLITUDES, BOX, inject_ringdown

from ringspec.likelihood.amplitudes import AmplitudePrior
from ringspec.models.sinusoids import compute_log_marginal, evaluate_surface, fit_sinusoids


@pytest.mark.parametrize(
    ("snr", "f", "tau"), [(0, 250, 4), (7, 320, 18), (10, 248, 4), (100, 130, 1), (1000, 400, 9)]
)
def test_quantiles_converge_with_grid_resolution(zero_observation, snr, f, tau):
    observed = inject_ringdown(zero_observation, snr, f, tau, seed=1)
    default_result = evaluate_surface(
        partial(compute_log_marginal, observed, AmplitudePrior((-23, -18), 2)), BOX
    )
    refined_result = evaluate_surface(
        partial(compute_log_marginal, observed, AmplitudePrior((-23, -18), 2, 0.25)), BOX, 2
    )
    for a, b in zip(default_result.marginals, refined_result.marginals):
        assert np.abs(a.quantile() - b.quantile()).max() < 0.01 * np.ptp(b.quantile())


def test_two_injected_modes_are_recovered(zero_observation):
    f, tau = [200, 330], [6, 3]
    observed = inject_ringdown(zero_observation, 40, f, tau, [1, 0.8j])
    one, two = (fit_sinusoids(observed, [BOX] * count, AMPLITUDES) for count in (1, 2))
    assert two.log_bayes > one.log_bayes + 20
    actual = two.samples
    for samples, truth in ((actual.f_hz, f), (actual.tau_ms, tau), (actual.phase[:, 1], np.pi / 2)):
        assert np.all(np.abs(np.median(samples, axis=0) - truth) < 0.5 * samples.std(axis=0))
    assert np.median(actual.amplitude[:, 1] / actual.amplitude[:, 0]) == pytest.approx(
        0.8, abs=0.05
    )
    assert two.snr == pytest.approx(40, abs=0.5)
    assert np.all(np.diff(actual.sort_by_snr().mode_snr) <= 0)


def test_one_mode_is_preferred_and_fit_is_deterministic(zero_observation):
    observed = inject_ringdown(zero_observation, 40, 248, 4.1, seed=0)
    one, two, repeated = (fit_sinusoids(observed, [BOX] * count, AMPLITUDES) for count in (1, 2, 2))
    assert two.log_bayes < one.log_bayes
    assert np.array_equal(two.samples.amplitude, repeated.samples.amplitude)
