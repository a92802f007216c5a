"""Inner products, against dense algebra."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import cho_factor, cho_solve, toeplitz
from support.observations import inject_ringdown, make_zero_observation

from ringspec.strain.psd import PSD


def assert_matches_dense(observed, rng):
    f, tau = rng.uniform(100, 500, (3, 2)), rng.uniform(0.5, 20, (3, 2))
    matrix = vector = 0
    for detector, data, t in zip(observed.detectors, observed.samples, observed.times):
        r = detector.response
        patterns = np.array([r, 1j * r, r.conjugate(), 1j * r.conjugate()])[: observed.dimension]
        waves = np.exp((2j * np.pi * f - 1e3 / tau)[..., None] * t)
        h = (waves[:, :, None] * patterns[:, None]).real.reshape(-1, len(t)).T
        full = toeplitz(detector.noise_psd.autocovariance[: len(t)])
        factor = cho_factor(full)
        solved = cho_solve(factor, h)  # this alone is good to only 1e-8, so refine it once
        solved += cho_solve(factor, (h - full.astype(np.longdouble) @ solved).astype(float))
        h, solved = h.reshape(len(t), 3, -1), solved.reshape(len(t), 3, -1)
        matrix, vector = matrix + np.einsum("tna,tnb->abn", solved, h), vector + solved.T @ data
    actual, norms = observed.overlaps(f, tau), np.sqrt(np.einsum("aan->an", matrix))
    assert np.abs((actual[0] - matrix) / norms / norms[:, None]).max() < 1e-8
    assert np.abs((actual[1] - vector) / norms).max() < 1e-8


def test_overlaps_match_dense_on_real_strain(event):
    assert_matches_dense(event.at(14), np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(8))
def test_overlaps_match_dense_for_random_psd_and_network(analysis, seed):
    rng = np.random.default_rng(seed)
    keys = {
        "duration": rng.uniform(0.01, 0.1),
        "polarisation": ["circular", "elliptical"][seed % 2],
    }
    psds = {
        name: PSD(10 ** rng.uniform(-47, -43, 4097), 4096)
        for name in ["H1", "L1", "V1"][: seed % 3 + 1]
    }
    zero_observation = make_zero_observation(analysis, psds, **keys)
    zero_observation = replace(zero_observation, offsets=rng.random(len(psds)) / 4096)
    assert_matches_dense(inject_ringdown(zero_observation, 10, 250, 4, seed=seed), rng)
