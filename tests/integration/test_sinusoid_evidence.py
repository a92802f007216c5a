"""The evidence of free sinusoids, against brute-force integrals."""

import numpy as np
import pytest
from scipy.special import logsumexp
from support.observations import AMPLITUDES, BOX, inject_ringdown

from ringspec.likelihood.amplitudes import AmplitudePrior
from ringspec.models.sinusoids import compute_log_marginal, fit_sinusoids


def integrate_amplitude(observed, f, tau):
    """Return ln L, averaged over a hard-edged log-uniform amplitude and a uniform phase."""
    values, cells = [], (np.arange(90) + 0.5) / 90
    for matrix, vector in zip(*(x.T for x in observed.overlaps(f[:, None], tau[:, None]))):
        best = np.linalg.solve(matrix, vector)
        snr, centre = np.sqrt(best @ vector), np.log(complex(*best))
        low, high, phase_range = -23 * np.log(10), -19 * np.log(10), 2 * np.pi
        if snr > 12:
            low, high, phase_range = (
                max(low, centre.real - 12 / snr),
                min(high, centre.real + 12 / snr),
                24 / snr,
            )
        a = np.exp(
            low + (high - low) * cells[:, None] + 1j * (centre.imag + phase_range * (cells - 0.5))
        )
        a = a.view(float).reshape(-1, 2)
        fraction = (high - low) / (4 * np.log(10)) * phase_range / (2 * np.pi) / len(a)
        log_l = a @ vector - ((a @ matrix) * a).sum(axis=1) / 2
        values.append(log_l.max() + np.log(fraction * np.exp(log_l - log_l.max()).sum()))
    return np.array(values)


@pytest.mark.parametrize("snr", [0, 4, 10, 30, 100])
def test_evidence_matches_brute_force_integral(zero_observation, snr):
    observed = inject_ringdown(zero_observation, snr, 248, 4.1, 1j, seed=snr)
    fit = fit_sinusoids(observed, [BOX], AMPLITUDES)
    f, tau = np.meshgrid(fit.likelihood.f_hz, fit.likelihood.tau_ms, indexing="ij")
    values = integrate_amplitude(observed, f.ravel(), tau.ravel()).reshape(f.shape)
    inner = np.trapezoid(np.exp(values - values.max()) * tau, np.log(tau[0]))
    expected = values.max() + np.log(np.trapezoid(inner, f[:, 0]) / (400 * 19.5))
    assert fit.log_bayes == pytest.approx(expected, abs=0.02)


def test_two_mode_evidence_matches_monte_carlo(zero_observation):
    observed = inject_ringdown(zero_observation, 5, 248, 4.1, seed=3)
    fit = fit_sinusoids(observed, [BOX, BOX], AMPLITUDES)
    assert fit.log_bayes_error < 0.02
    rng, shape = np.random.default_rng(0), (200_000, 2)
    draws = rng.uniform(*BOX.f_hz, shape), rng.uniform(*BOX.tau_ms, shape)
    log_l = compute_log_marginal(observed, AmplitudePrior(AMPLITUDES, 2), *draws)
    assert fit.log_bayes == pytest.approx(logsumexp(log_l) - np.log(shape[0]), abs=0.05)
