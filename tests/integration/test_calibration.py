"""P–P tests of the credible intervals."""

import numpy as np
import pytest
from scipy.stats import kstest
from support.observations import make_zero_observation

from ringspec.likelihood.amplitudes import AmplitudePrior
from ringspec.models.sinusoids import fit_sinusoids
from ringspec.stats.box import Box
from ringspec.testing.gaussian_spectra import simulate_coupling_rank
from ringspec.theories.builtin import BUILTIN_THEORIES, load_theory


@pytest.mark.parametrize("name", BUILTIN_THEORIES)
def test_coupling_posterior_passes_pp_test(name):
    """Remnants are fixed, for speed. benchmarks/couplings.py marginalises over them."""
    for count in (1, 5) if load_theory(name).length_power else (1,):
        ranks = [simulate_coupling_rank(name, count, seed, "imr-fixed") for seed in range(40)]
        assert kstest(ranks, "uniform").pvalue > 0.002


def test_pp_test_detects_underestimated_noise():
    ranks = [
        simulate_coupling_rank("cubic", 1, seed, "imr-fixed", noise_scale=2) for seed in range(120)
    ]
    assert np.mean(np.abs(np.subtract(ranks, 0.5)) > 0.45) > 0.2


@pytest.mark.parametrize(
    ("names", "noise_power"), [(["H1"], 1), (["H1", "L1", "V1"], 1), (["H1"], 2)]
)
def test_sinusoid_posterior_is_calibrated_only_with_correct_covariance(
    analysis, names, noise_power
):
    polarisation = "elliptical" if len(names) > 1 else "circular"
    zero_observation = make_zero_observation(
        analysis, dict.fromkeys(names, "O4"), duration=0.05, polarisation=polarisation
    )
    box, amplitudes, ranks = Box((200, 300), (2, 8)), (-21.5, -20), []
    for seed in range(150 if noise_power == 1 else 400):
        rng = np.random.default_rng([1, seed])
        f, tau = rng.uniform(*box.f_hz, (1, 1)), rng.uniform(*box.tau_ms, (1, 1))
        a = AmplitudePrior(amplitudes, zero_observation.dimension).draw(rng)
        noise = (
            np.sqrt(noise_power)
            * zero_observation.replace_data(zero_observation.samples, rng).samples
        )
        fit = fit_sinusoids(
            zero_observation.replace_data(
                zero_observation.waveforms(f, tau, a[None, None])[0] + noise
            ),
            [box],
            amplitudes,
            size=200,
        )
        amplitude_rank = (np.sum(fit.samples.amplitude < np.linalg.norm(a)) + rng.random()) / 201
        ranks.append([fit.f_hz.cdf(f.item()), fit.tau_ms.cdf(tau.item()), amplitude_rank])
    min_p_value = min(kstest(column, "uniform").pvalue for column in np.transpose(ranks))
    assert (min_p_value > 0.001) == (noise_power == 1)
